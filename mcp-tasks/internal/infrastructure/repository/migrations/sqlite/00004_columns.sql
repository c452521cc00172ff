-- +goose Up
-- The numbers 2 and 3 are left out, so that a migration has the same number in both stores.
ALTER TABLE tasks ADD COLUMN mcp_defer_until TEXT;
ALTER TABLE tasks ADD COLUMN mcp_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_answer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_discovered_from INTEGER;
ALTER TABLE task_results ADD COLUMN mcp_superseded INTEGER NOT NULL DEFAULT 0;

-- Notices follow the ids of the history, so a clear must not let SQLite use them again.
ALTER TABLE mcp_task_log RENAME TO mcp_task_old_log;
CREATE TABLE mcp_task_log (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    created_at TEXT NOT NULL,
    who        TEXT NOT NULL,
    task_id    INTEGER,
    summary    TEXT NOT NULL,
    replaced   TEXT
);
INSERT INTO mcp_task_log SELECT id, project, created_at, who, task_id, summary, NULL FROM mcp_task_old_log;
DROP TABLE mcp_task_old_log;
CREATE INDEX mcp_log_by_time ON mcp_task_log (project, created_at);
CREATE INDEX mcp_log_by_task ON mcp_task_log (task_id, created_at);

CREATE INDEX mcp_parked ON tasks (mcp_awaiting_review, mcp_awaiting_answer, mcp_defer_until)
    WHERE (mcp_awaiting_review = 1 OR mcp_awaiting_review = 0 AND (
        mcp_awaiting_answer = 1 OR mcp_awaiting_answer = 0 AND mcp_defer_until IS NOT NULL));
CREATE INDEX mcp_types ON tasks (project, type) WHERE type IN ('human_task', 'mixed');
-- It lets the statistics sum the results without sorting them.
CREATE INDEX mcp_spending ON task_results (
    model_name, executor, executor_type, task_id, tokens_input, tokens_output, cost_usd);
