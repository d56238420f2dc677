CREATE TABLE settings (
    key   TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    project_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    named_by   INTEGER NOT NULL, -- Namer
    created_at TEXT NOT NULL,
    used_at    INTEGER NOT NULL,
    agent      TEXT NOT NULL DEFAULT '{}' -- AgentMemory, as JSON
) STRICT;
CREATE INDEX sessions_by_use ON sessions (used_at);

-- `record` is the whole Run, as JSON. The columns before it repeat the fields that are searched on.
CREATE TABLE runs (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    project_id  TEXT NOT NULL,
    session_id  TEXT REFERENCES sessions ON DELETE CASCADE,
    action_id   TEXT NOT NULL,
    status      TEXT NOT NULL,
    duration_ms INTEGER NOT NULL DEFAULT 0,
    unseen      INTEGER NOT NULL,           -- 1 while the agent is to be told of it, 2 if urgently
    log_bytes   INTEGER NOT NULL DEFAULT 0, -- the size of its file in logs/, or 0 with no file
    seen_bytes  INTEGER NOT NULL DEFAULT 0, -- how much of its output the agent has been told of
    message_id  INTEGER,
    process     TEXT,
    record      TEXT NOT NULL,
    digest      TEXT,
    card        BLOB NOT NULL DEFAULT x'' -- the start and the end of its output, as log frames
) STRICT;
CREATE INDEX runs_by_action ON runs (action_id, project_id);
CREATE INDEX runs_by_project ON runs (project_id);
CREATE INDEX runs_by_session ON runs (session_id);
CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX runs_unseen ON runs (session_id) WHERE unseen;
CREATE INDEX runs_with_log ON runs (number, log_bytes) WHERE log_bytes > 0;

-- A message has a body, as JSON, or it is the card of a run.
CREATE TABLE messages (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    timestamp  INTEGER NOT NULL,
    waiting    INTEGER NOT NULL DEFAULT 0, -- a queued prompt, an open question or an offer to retry
    run        INTEGER,
    body       TEXT,
    CHECK ((run IS NULL) <> (body IS NULL))
) STRICT;
CREATE INDEX messages_by_session ON messages (session_id);
CREATE INDEX messages_waiting ON messages (session_id) WHERE waiting;
