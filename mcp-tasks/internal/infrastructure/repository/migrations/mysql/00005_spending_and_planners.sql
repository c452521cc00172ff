-- +goose NO TRANSACTION
-- +goose Up
-- Migration 4, in foreign/columns.go, has added columns to the earlier tables.

-- What the results of deleted tasks took. A row counts while no task of its project has its task_uuid.
CREATE TABLE IF NOT EXISTS mcp_task_spent (
    id              BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    project         VARCHAR(100) NOT NULL,
    task_uuid       VARCHAR(64) NOT NULL,
    executor        VARCHAR(255) NOT NULL,
    executor_type   VARCHAR(255) NOT NULL,
    model_name      VARCHAR(255),
    tokens_input    BIGINT,
    tokens_output   BIGINT,
    cost_millionths BIGINT,
    created_at      DATETIME(6),
    KEY mcp_spent_on_task (project, task_uuid)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The processes that have split a plan and are still alive. An overwrite by another one leaves that plan's tasks.
CREATE TABLE IF NOT EXISTS mcp_task_planners (
    project    VARCHAR(100) NOT NULL,
    process    VARCHAR(36) NOT NULL,
    doc_id     VARCHAR(255) NOT NULL,
    holder     VARCHAR(255) NOT NULL,
    expires_ms BIGINT NOT NULL,
    PRIMARY KEY (project, process, doc_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The first schema marked no result as superseded, and stored the note of a move as a partial result. Only the
-- history tells when an unfinished task was reopened or started with a note.
UPDATE task_results SET mcp_superseded = 1 WHERE EXISTS (
    SELECT 1 FROM mcp_task_log l JOIN tasks t ON t.id = l.task_id
    WHERE l.task_id = task_results.task_id AND t.status <> 'completed' AND l.created_at >= task_results.created_at AND (
        l.summary LIKE 'Moved %" from completed to pending%' OR l.summary LIKE 'Moved %" from cancelled to pending%'
        OR l.summary LIKE 'Moved %" from failed to pending%' OR l.summary LIKE 'Moved %" from failed to in_progress%'
        OR task_results.status = 'partial' AND SUBSTR(l.created_at, 1, 19) = SUBSTR(task_results.created_at, 1, 19)
            AND (l.summary LIKE 'Moved %" from % to pending: %' OR l.summary LIKE 'Moved %" from % to in_progress: %')));
