-- A prompt's text names each as `[image NUMBER]`.
CREATE TABLE images (
    session_id TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    bytes      BLOB NOT NULL,
    UNIQUE (session_id, number)
) STRICT;

-- From this version on, an unfinished tool call is `waiting`, and is stopped when its agent ends.
UPDATE messages SET body = json_set(body, '$.call.status', 'stopped')
WHERE body ->> '$.call.status' IN ('pending', 'in_progress');
