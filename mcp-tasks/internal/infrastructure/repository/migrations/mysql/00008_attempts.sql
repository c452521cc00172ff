-- +goose NO TRANSACTION
-- +goose Up
-- The runs of agents under `mcp-tasks work`. Model, tokens and cost are in the result.
CREATE TABLE IF NOT EXISTS mcp_task_attempts (
    id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id    BIGINT UNSIGNED NOT NULL,
    result_id  BIGINT UNSIGNED,
    agent      VARCHAR(100) NOT NULL,
    branch     VARCHAR(100) NOT NULL,
    stage      VARCHAR(20) NOT NULL,
    commit_id  VARCHAR(64) NOT NULL,
    started_at DATETIME(6) NOT NULL,
    updated_at DATETIME(6) NOT NULL,
    output     TEXT NOT NULL,
    transcript MEDIUMTEXT NOT NULL,
    KEY mcp_attempts_of_task (task_id),
    KEY mcp_attempts_by_stage (stage),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
