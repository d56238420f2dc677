-- What to keep from agents, as JSON that holds only hashes. Most runs share one.
CREATE TABLE masks (
    id   INTEGER PRIMARY KEY,
    mask TEXT NOT NULL UNIQUE
) STRICT;
ALTER TABLE runs ADD COLUMN mask INTEGER;
ALTER TABLE runs ADD COLUMN origin TEXT; -- what tells its daemons, as JSON

-- The key of each prompt that was ever stored, also of one that has been withdrawn since.
CREATE TABLE prompt_keys (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    key        TEXT NOT NULL,
    PRIMARY KEY (session_id, key)
) STRICT, WITHOUT ROWID;

-- The version before left what it deleted readable in the file.
INSERT INTO settings SELECT 'has_remnants', '' FROM sqlite_sequence WHERE name = 'messages';
