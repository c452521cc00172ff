-- +goose Up
-- What the results of deleted tasks took. A row counts while no task of its project has its task_uuid.
CREATE TABLE mcp_task_spent (
    id              INTEGER PRIMARY KEY,
    project         TEXT NOT NULL,
    task_uuid       TEXT NOT NULL COLLATE NOCASE,
    executor        TEXT NOT NULL,
    executor_type   TEXT NOT NULL,
    model_name      TEXT,
    tokens_input    INTEGER,
    tokens_output   INTEGER,
    cost_millionths INTEGER,
    created_at      TEXT
);
CREATE INDEX mcp_spent_on_task ON mcp_task_spent (project, task_uuid);

-- The processes that have split a plan and are still alive. An overwrite by another one leaves that plan's tasks.
CREATE TABLE mcp_task_planners (
    project    TEXT NOT NULL,
    process    TEXT NOT NULL,
    doc_id     TEXT NOT NULL,
    holder     TEXT NOT NULL,
    expires_ms INTEGER NOT NULL,
    PRIMARY KEY (project, process, doc_id)
);
