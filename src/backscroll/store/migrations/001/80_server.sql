CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,  -- the key itself is shown once and never stored
    name TEXT,
    person TEXT REFERENCES people ON DELETE CASCADE,  -- NULL for a service key
    collections TEXT NOT NULL,  -- JSON
    created_at BIGINT NOT NULL
);

-- The shape of each chat that a client resends. An erased turn leaves its row, which holds only
-- its place: nothing here comes from a message's text.
CREATE TABLE chat_turns (
    chat BIGINT NOT NULL,  -- digest of the conversation's id, which outlives the conversation
    id TEXT NOT NULL,
    parent TEXT,
    shelf BIGINT,
    seq BIGINT,
    PRIMARY KEY (chat, id),
    FOREIGN KEY (shelf, seq) REFERENCES messages ON DELETE SET NULL
) /* clustered */;
CREATE INDEX chat_turns_by_message ON chat_turns (shelf, seq);
CREATE INDEX chat_turns_erased ON chat_turns (chat, seq) WHERE seq IS NULL;
