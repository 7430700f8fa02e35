-- Marks the database as Backscroll's, and holds its format version.
CREATE TABLE backscroll (
    version INTEGER NOT NULL
);
INSERT INTO backscroll VALUES (0);
