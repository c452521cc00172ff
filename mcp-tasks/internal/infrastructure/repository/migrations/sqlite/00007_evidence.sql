-- +goose Up
-- One row for each period of work on a task. The claim adds it, and the completion fills in the rest.
CREATE TABLE mcp_task_evidence (
    id            INTEGER PRIMARY KEY,
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    created_at    TEXT NOT NULL,
    -- Set on the latest row of an open task, so that the queue finds half-done work without reading finished work.
    unfinished    INTEGER NOT NULL,
    reopened      INTEGER NOT NULL,
    work_tree     TEXT NOT NULL,
    branch        TEXT NOT NULL,
    base_commit   TEXT NOT NULL,
    base_tree     TEXT NOT NULL,
    end_commit    TEXT NOT NULL,
    end_tree      TEXT NOT NULL,
    verdict       TEXT NOT NULL,
    files_changed INTEGER NOT NULL,
    lines_added   INTEGER NOT NULL,
    lines_removed INTEGER NOT NULL,
    files         TEXT,
    checks        TEXT,
    completed_by  TEXT NOT NULL
);
CREATE INDEX mcp_evidence_of_task ON mcp_task_evidence (task_id, created_at);
CREATE INDEX mcp_evidence_unfinished ON mcp_task_evidence (unfinished);
