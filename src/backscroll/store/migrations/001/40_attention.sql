-- What people have read, and what they are told. No table here holds a message's words.

CREATE INDEX messages_by_sender ON messages (sender, sent_at);
CREATE INDEX messages_live ON messages (shelf, seq, sent_at, sender) WHERE NOT imported;

CREATE TABLE preferences (
    person TEXT PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    chosen TEXT NOT NULL  -- JSON of only what they set, so the rest follows the operator's defaults
);

CREATE TABLE markers (
    shelf BIGINT NOT NULL,
    person TEXT NOT NULL,
    seq BIGINT NOT NULL,  -- they have read all that arrived up to here
    PRIMARY KEY (shelf, person),
    FOREIGN KEY (shelf, person) REFERENCES members ON DELETE CASCADE
) /* clustered */;

-- Messages that wait for a pause or a count. Members with the same thresholds share a pile.
CREATE TABLE piles (
    shelf BIGINT NOT NULL REFERENCES shelves ON DELETE CASCADE,
    pause BIGINT NOT NULL,
    most INTEGER NOT NULL,
    first BIGINT NOT NULL,  -- seq
    size INTEGER NOT NULL,
    grown_at BIGINT NOT NULL,
    PRIMARY KEY (shelf, pause, most)
) /* clustered */;

CREATE TABLE notifications (
    id TEXT PRIMARY KEY,
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    digest BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX notifications_by_person ON notifications (person, created_at);
CREATE INDEX notifications_by_age ON notifications (created_at);

-- One message that may matter to one person. The key keeps them from being told of it twice.
CREATE TABLE notices (
    shelf BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    person TEXT NOT NULL,
    cause TEXT NOT NULL,
    priority TEXT NOT NULL,
    state TEXT NOT NULL,  -- unclear, ready, held or done
    due_at BIGINT NOT NULL,
    notification TEXT REFERENCES notifications ON DELETE SET NULL,
    PRIMARY KEY (shelf, seq, person),
    FOREIGN KEY (shelf, seq) REFERENCES messages ON DELETE CASCADE,
    FOREIGN KEY (shelf, person) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX notices_due ON notices (state, due_at);
CREATE INDEX notices_by_person ON notices (person, state, shelf);
CREATE INDEX notices_by_notification ON notices (notification);

CREATE TABLE channels (
    name TEXT PRIMARY KEY
);

-- The outbox. A row goes once its channel has taken the notification.
CREATE TABLE deliveries (
    notification TEXT NOT NULL REFERENCES notifications ON DELETE CASCADE,
    channel TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at BIGINT NOT NULL,
    leased BOOLEAN NOT NULL DEFAULT FALSE,  -- an attempt is under way, and is over by due_at
    PRIMARY KEY (notification, channel)
);
CREATE INDEX deliveries_due ON deliveries (channel, due_at);

-- The past hour's calls to the chat model.
CREATE TABLE analyses (
    person TEXT REFERENCES people ON DELETE SET NULL,
    made_at BIGINT NOT NULL
);

-- Whoever spends the allowance holds this one row.
CREATE TABLE allowance (
    lock INTEGER NOT NULL
);
INSERT INTO allowance VALUES (0);
