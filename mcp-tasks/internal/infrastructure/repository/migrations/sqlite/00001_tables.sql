-- +goose Up
-- Times are UTC text, 'YYYY-MM-DD HH:MM:SS.ffffff'. AUTOINCREMENT keeps ids from being reused.
CREATE TABLE tasks (
    id                    INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid                  TEXT NOT NULL UNIQUE COLLATE NOCASE,
    title                 TEXT NOT NULL,
    description           TEXT,
    type                  TEXT NOT NULL DEFAULT 'ai_task' CHECK (type = 'human_task' OR type = 'ai_task' OR type = 'mixed'),
    status                TEXT NOT NULL DEFAULT 'pending' CHECK (
        status = 'pending' OR status = 'in_progress' OR status = 'completed' OR status = 'failed' OR status = 'cancelled'),
    created_by            TEXT NOT NULL,
    created_by_type       TEXT NOT NULL DEFAULT 'ai',
    parent_task_id        INTEGER REFERENCES tasks (id) ON DELETE SET NULL,
    due_date              TEXT,
    created_at            TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    updated_at            TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    completed_at          TEXT,
    metadata              TEXT,
    project               TEXT NOT NULL DEFAULT 'default',
    priority              INTEGER NOT NULL DEFAULT 2,
    labels                TEXT,
    notes                 TEXT,
    verification_criteria TEXT,
    related_files         TEXT,
    doc_id                TEXT,
    waits_on              INTEGER REFERENCES tasks (id) ON DELETE SET NULL,
    awaited               INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX mcp_newest ON tasks (project, created_at);
CREATE INDEX mcp_queue ON tasks (project, status, waits_on, priority, due_date);
CREATE INDEX mcp_awaited ON tasks (project, status) WHERE awaited = 1;
CREATE INDEX mcp_waits_on ON tasks (waits_on) WHERE waits_on IS NOT NULL;
CREATE INDEX mcp_subtasks ON tasks (parent_task_id) WHERE parent_task_id IS NOT NULL;

CREATE TABLE task_assignments (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id          INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    assignee         TEXT NOT NULL,
    assignee_type    TEXT NOT NULL,
    model_name       TEXT,
    assigned_by      TEXT NOT NULL,
    assigned_by_type TEXT NOT NULL DEFAULT 'ai',
    status           TEXT NOT NULL DEFAULT 'pending',
    assigned_at      TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    accepted_at      TEXT,
    completed_at     TEXT,
    notes            TEXT
);
CREATE INDEX mcp_assignments_of_task ON task_assignments (task_id);

CREATE TABLE task_results (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    assignment_id INTEGER REFERENCES task_assignments (id) ON DELETE SET NULL,
    executor      TEXT NOT NULL,
    executor_type TEXT NOT NULL,
    model_name    TEXT,
    tokens_input  INTEGER,
    tokens_output INTEGER,
    -- Text, because a float would not hold a decimal exactly.
    cost_usd      TEXT,
    status        TEXT NOT NULL DEFAULT 'success',
    duration_ms   INTEGER,
    created_at    TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    error_message TEXT,
    response      TEXT,
    request       TEXT
);
CREATE INDEX mcp_results_of_task ON task_results (task_id);
CREATE INDEX mcp_results_of_assignment ON task_results (assignment_id) WHERE assignment_id IS NOT NULL;

CREATE TABLE mcp_task_dependencies (
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    depends_on_id INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    PRIMARY KEY (task_id, depends_on_id)
) WITHOUT ROWID;
CREATE INDEX mcp_dependents ON mcp_task_dependencies (depends_on_id, task_id);

CREATE TABLE mcp_task_claims (
    task_id    INTEGER PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    project    TEXT NOT NULL,
    process    TEXT NOT NULL,
    holder     TEXT NOT NULL,
    -- Milliseconds since 1970.
    expires_ms INTEGER NOT NULL,
    released   INTEGER NOT NULL
);
CREATE INDEX mcp_claims_by_expiry ON mcp_task_claims (project, expires_ms);

-- The sqlite3 shell and most libraries leave foreign keys off. This does their work for a deletion by such a program.
-- +goose StatementBegin
CREATE TRIGGER mcp_task_deleted AFTER DELETE ON tasks BEGIN
    UPDATE tasks SET waits_on = NULL WHERE waits_on = old.id;
    UPDATE tasks SET parent_task_id = NULL WHERE parent_task_id = old.id;
    DELETE FROM mcp_task_dependencies WHERE task_id = old.id OR depends_on_id = old.id;
    DELETE FROM mcp_task_claims WHERE task_id = old.id;
    DELETE FROM task_results WHERE task_id = old.id;
    DELETE FROM task_assignments WHERE task_id = old.id;
END;
-- +goose StatementEnd

CREATE TABLE mcp_task_documents (
    project    TEXT NOT NULL,
    doc_id     TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    content    TEXT NOT NULL,
    PRIMARY KEY (project, doc_id)
);

-- task_id has no foreign key: the history of a task outlives it.
CREATE TABLE mcp_task_log (
    id         INTEGER PRIMARY KEY,
    project    TEXT NOT NULL,
    created_at TEXT NOT NULL,
    who        TEXT NOT NULL,
    task_id    INTEGER,
    summary    TEXT NOT NULL
);
CREATE INDEX mcp_log_by_time ON mcp_task_log (project, created_at);
CREATE INDEX mcp_log_by_task ON mcp_task_log (task_id, created_at);

CREATE TABLE mcp_task_backups (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    created_at TEXT NOT NULL,
    created_by TEXT NOT NULL,
    reason     TEXT NOT NULL,
    tasks      INTEGER NOT NULL
);

CREATE TABLE mcp_task_backup_parts (
    backup_id INTEGER NOT NULL REFERENCES mcp_task_backups (id) ON DELETE CASCADE,
    part      INTEGER NOT NULL,
    content   BLOB NOT NULL,
    PRIMARY KEY (backup_id, part)
);

CREATE TABLE mcp_task_store (
    id     INTEGER PRIMARY KEY,
    origin TEXT NOT NULL
);
INSERT INTO mcp_task_store (id, origin) VALUES (1, lower(hex(randomblob(16))));
