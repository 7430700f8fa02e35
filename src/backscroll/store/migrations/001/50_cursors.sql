-- How far each reader of a loop has got in a conversation, as a message's seq.
CREATE TABLE cursors (
    shelf BIGINT NOT NULL REFERENCES shelves (key) ON DELETE CASCADE,
    loop TEXT NOT NULL,
    reader TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (shelf, loop, reader)
) /* clustered */;

-- Who is running a loop in a conversation, and when it asked to run again.
CREATE TABLE leases (
    shelf BIGINT NOT NULL REFERENCES shelves (key) ON DELETE CASCADE,
    loop TEXT NOT NULL,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    wake_at BIGINT,
    PRIMARY KEY (shelf, loop)
) /* clustered */;
