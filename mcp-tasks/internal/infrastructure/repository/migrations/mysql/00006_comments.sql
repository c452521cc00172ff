-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS mcp_task_comments (
    id          BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id     BIGINT UNSIGNED NOT NULL,
    kind        VARCHAR(20) NOT NULL,
    author      VARCHAR(255) NOT NULL,
    author_type VARCHAR(10) NOT NULL,
    created_at  DATETIME(6) NOT NULL,
    body        MEDIUMTEXT NOT NULL,
    KEY mcp_comments_of_task (task_id, created_at),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
