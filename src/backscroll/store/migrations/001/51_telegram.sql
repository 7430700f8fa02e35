-- The chats that the bot has been in.
CREATE TABLE telegram_chats (
    shelf BIGINT PRIMARY KEY REFERENCES shelves ON DELETE CASCADE,
    chat BIGINT NOT NULL,  -- its id now, which changes when a group becomes a supergroup
    recall BOOLEAN NOT NULL DEFAULT TRUE
);

-- Telegram does not say whom an @mention means.
CREATE TABLE telegram_usernames (
    username TEXT PRIMARY KEY,
    person TEXT NOT NULL UNIQUE REFERENCES people ON DELETE CASCADE
);
