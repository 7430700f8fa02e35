-- What search reads. All of it is derived, and can be rebuilt.

-- A piece of a message or a chunk of a document. Units are written and removed, never changed.
CREATE TABLE units (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    id BIGINT NOT NULL,  -- the revision that wrote it
    item BIGINT NOT NULL,  -- the message's seq or the document's key
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    sent_at BIGINT NOT NULL,
    sender TEXT,
    name TEXT,
    thread TEXT,
    role TEXT,
    traits BIGINT NOT NULL,
    digest BIGINT NOT NULL,  -- of the text, so that it is embedded once
    terms BYTEA NOT NULL,  -- uint32 term ids
    text TEXT,  -- a chunk's; a piece of a message is read from the log
    PRIMARY KEY (shelf, id)
) /* clustered */;

-- Ranges of removed units, so that a stale cache fetches only its changes.
CREATE TABLE removals (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    first BIGINT NOT NULL,
    last BIGINT NOT NULL,
    PRIMARY KEY (shelf, revision)
) /* clustered */;

CREATE TABLE models (
    key BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE vectors (
    shelf BIGINT NOT NULL,
    unit BIGINT NOT NULL,
    model BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    vector BYTEA,  -- int8; NULL where the text is blank or the embedder rejected it
    PRIMARY KEY (shelf, unit, model),
    FOREIGN KEY (shelf, unit) REFERENCES units ON DELETE CASCADE
);
CREATE INDEX vectors_by_revision ON vectors (shelf, model, revision);
CREATE INDEX vectors_by_digest ON vectors (digest);

-- Units that wait for a model's vector. A worker leases its share.
CREATE TABLE backlog (
    shelf BIGINT NOT NULL,
    unit BIGINT NOT NULL,
    model BIGINT NOT NULL,
    sent_at BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    leased_until BIGINT NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,  -- after one, leased_until is the time of the next try
    PRIMARY KEY (shelf, unit, model),
    FOREIGN KEY (shelf, unit) REFERENCES units ON DELETE CASCADE
) /* clustered */;
CREATE INDEX backlog_by_time ON backlog (model, sent_at);
CREATE INDEX backlog_leased ON backlog (leased_until) WHERE leased_until > 0;

-- How far each shelf has been put on each model's backlog. Writers need not know the models.
CREATE TABLE queued (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    model BIGINT NOT NULL,
    last_unit BIGINT NOT NULL,
    PRIMARY KEY (shelf, model)
) /* clustered */;
