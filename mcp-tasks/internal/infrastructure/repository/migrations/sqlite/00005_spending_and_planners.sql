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

-- The first schema marked no result as superseded, and stored the note of a move as a partial result. Only the
-- history tells when an unfinished task was reopened or started with a note.
UPDATE task_results SET mcp_superseded = 1 WHERE EXISTS (
    SELECT 1 FROM mcp_task_log l JOIN tasks t ON t.id = l.task_id
    WHERE l.task_id = task_results.task_id AND t.status <> 'completed' AND l.created_at >= task_results.created_at AND (
        l.summary LIKE 'Moved %" from completed to pending%' OR l.summary LIKE 'Moved %" from cancelled to pending%'
        OR l.summary LIKE 'Moved %" from failed to pending%' OR l.summary LIKE 'Moved %" from failed to in_progress%'
        OR task_results.status = 'partial' AND SUBSTR(l.created_at, 1, 19) = SUBSTR(task_results.created_at, 1, 19)
            AND (l.summary LIKE 'Moved %" from % to pending: %' OR l.summary LIKE 'Moved %" from % to in_progress: %')));
