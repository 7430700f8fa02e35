-- Documents, kept whole: their chunks are units, and can be rebuilt from these rows.

CREATE TABLE documents (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    key BIGINT NOT NULL,  -- the `item` of its units
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL,  -- JSON
    dated BIGINT,
    origin TEXT,  -- JSON: the file it was read from
    digest BIGINT NOT NULL,  -- of all that its units are made from
    sections INTEGER NOT NULL,
    first_unit BIGINT NOT NULL,
    chunks INTEGER NOT NULL,
    PRIMARY KEY (shelf, key),
    UNIQUE (shelf, id)
);

CREATE TABLE sections (
    shelf BIGINT NOT NULL,
    document BIGINT NOT NULL,
    id TEXT NOT NULL,  -- the `thread` of its units
    ordinal INTEGER NOT NULL,
    heading TEXT,
    page INTEGER,
    text TEXT NOT NULL,
    PRIMARY KEY (shelf, document, id),
    FOREIGN KEY (shelf, document) REFERENCES documents ON DELETE CASCADE
);

CREATE TABLE tagged (
    shelf BIGINT NOT NULL,
    document BIGINT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (shelf, document, tag),
    FOREIGN KEY (shelf, document) REFERENCES documents ON DELETE CASCADE
) /* clustered */;
CREATE INDEX tagged_by_tag ON tagged (shelf, tag);
