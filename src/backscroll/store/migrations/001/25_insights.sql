-- What was noticed in each piece of a message. It is derived, and goes when its unit does.
CREATE TABLE insights (
    shelf BIGINT NOT NULL,
    unit BIGINT NOT NULL,
    sentiment SMALLINT NOT NULL,  -- from -100 to 100
    keywords TEXT NOT NULL,  -- separated by spaces
    entities TEXT NOT NULL,  -- `kind:value`, one a line
    PRIMARY KEY (shelf, unit),
    FOREIGN KEY (shelf, unit) REFERENCES units ON DELETE CASCADE
) /* clustered */;
