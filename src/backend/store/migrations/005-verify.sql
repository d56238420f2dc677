ALTER TABLE sessions ADD COLUMN auto_verify INTEGER NOT NULL DEFAULT 0;

-- From this version on, a message's role may be `changes`, `verdict` or `verification`, and a run
-- may have been started by the `app`.
