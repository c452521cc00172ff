-- +goose Up
-- The runs of agents under `mcp-tasks work`. Model, tokens and cost are in the result.
CREATE TABLE mcp_task_attempts (
    id         INTEGER PRIMARY KEY,
    task_id    INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    result_id  INTEGER,
    agent      TEXT NOT NULL,
    branch     TEXT NOT NULL,
    stage      TEXT NOT NULL,
    commit_id  TEXT NOT NULL,
    started_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    output     TEXT NOT NULL,
    transcript TEXT NOT NULL
);
CREATE INDEX mcp_attempts_of_task ON mcp_task_attempts (task_id);
CREATE INDEX mcp_attempts_by_stage ON mcp_task_attempts (stage);
