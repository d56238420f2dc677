-- From this version on, a log frame may be a terminal's, and may hold bytes that are not text.

CREATE INDEX one_offs ON runs (project_id) WHERE action_id = '' AND session_id NOT NULL;
