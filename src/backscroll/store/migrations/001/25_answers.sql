-- The answer cache. Its keys are digests; any change to documents, and any erasure, empties it.
CREATE TABLE answers (
    audience TEXT NOT NULL,  -- a persona's name and collections
    question TEXT NOT NULL,
    version TEXT NOT NULL,  -- the rest of the persona, the model and the collections' revisions
    saved_at BIGINT NOT NULL,
    words TEXT NOT NULL,
    sources TEXT NOT NULL,  -- JSON
    PRIMARY KEY (audience, question)
);
