-- The message log, and who may read it. Times are microseconds since 1970.

-- A conversation or a collection. Every write to one raises its revision under this row's lock.
CREATE TABLE shelves (
    key BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,  -- never reused, so caches can trust it
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT,
    owner TEXT,  -- of a private conversation
    parent BIGINT REFERENCES shelves ON DELETE CASCADE,  -- the chat that a file was sent in
    parent_item BIGINT,  -- and the message that carried it
    analyser INTEGER NOT NULL,  -- the version that made its units
    revision BIGINT NOT NULL DEFAULT 0,
    last_unit BIGINT NOT NULL DEFAULT 0,
    last_live BIGINT NOT NULL DEFAULT 0,  -- seq of the latest message that was not imported
    last_restored BIGINT NOT NULL DEFAULT 0,  -- up to this seq all came from a backup: do not react
    UNIQUE (kind, id)
);
CREATE INDEX shelves_by_parent ON shelves (parent, parent_item) WHERE parent IS NOT NULL;

CREATE TABLE messages (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    seq BIGINT NOT NULL,  -- the revision that first wrote it
    id TEXT NOT NULL,
    sender TEXT NOT NULL,
    name TEXT,
    role TEXT NOT NULL,
    sent_at BIGINT NOT NULL,
    edited_at BIGINT,
    reply_to TEXT,
    thread TEXT,
    imported BOOLEAN NOT NULL,
    first_unit BIGINT NOT NULL,
    last_unit BIGINT NOT NULL,
    extra TEXT,  -- JSON: mentions, metadata, sources
    text TEXT NOT NULL,
    PRIMARY KEY (shelf, seq),
    UNIQUE (shelf, id)
);
CREATE INDEX messages_by_time ON messages (shelf, sent_at, seq);
CREATE INDEX messages_by_thread ON messages (shelf, thread, sent_at, seq) WHERE thread IS NOT NULL;
CREATE INDEX messages_answering ON messages (shelf, reply_to)
    WHERE role = 'assistant' AND reply_to IS NOT NULL;

CREATE TABLE people (
    id TEXT PRIMARY KEY
) /* clustered */;

CREATE TABLE members (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    name TEXT,
    since BIGINT NOT NULL,  -- reads what was sent from then on
    active BOOLEAN NOT NULL,  -- the row outlives leaving, so that an import cannot readmit
    PRIMARY KEY (shelf, person)
) /* clustered */;
CREATE INDEX members_by_person ON members (person);

CREATE TABLE aliases (
    kind TEXT NOT NULL,  -- person or conversation
    alias TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (kind, alias)
) /* clustered */;

-- What was erased, as digests of ids: nothing here comes from a message's text.
CREATE TABLE tombstones (
    subject BIGINT NOT NULL,  -- a conversation or a person
    message BIGINT NOT NULL,  -- 0 for all that the subject had until erased_at
    erased_at BIGINT NOT NULL,
    PRIMARY KEY (subject, message)
) /* clustered */;

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
) /* clustered */;
