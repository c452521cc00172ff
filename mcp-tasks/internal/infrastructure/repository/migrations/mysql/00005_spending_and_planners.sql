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
