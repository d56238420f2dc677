-- What to keep from agents, as JSON that holds only hashes. Most runs share one.
CREATE TABLE masks (
    id   INTEGER PRIMARY KEY,
    mask TEXT NOT NULL UNIQUE
) STRICT;
ALTER TABLE runs ADD COLUMN mask INTEGER;
ALTER TABLE runs ADD COLUMN origin TEXT; -- what tells its daemons, as JSON

-- The `key` in a prompt's body.
ALTER TABLE messages ADD COLUMN key TEXT;
CREATE INDEX messages_by_key ON messages (session_id, key) WHERE key NOT NULL;

-- The version before left what it deleted readable in the file.
INSERT INTO settings SELECT 'has_remnants', '' FROM sqlite_sequence WHERE name = 'messages';
