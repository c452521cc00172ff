-- +goose NO TRANSACTION
-- +goose Up
-- One row for each period of work on a task. The claim adds it, and the completion fills in the rest.
CREATE TABLE IF NOT EXISTS mcp_task_evidence (
    id            BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id       BIGINT UNSIGNED NOT NULL,
    created_at    DATETIME(6) NOT NULL,
    -- Set on the latest row of an open task, so that the queue finds half-done work without reading finished work.
    unfinished    BOOLEAN NOT NULL,
    reopened      BOOLEAN NOT NULL,
    work_tree     TEXT NOT NULL,
    branch        TEXT NOT NULL,
    base_commit   VARCHAR(64) NOT NULL,
    base_tree     VARCHAR(64) NOT NULL,
    end_commit    VARCHAR(64) NOT NULL,
    end_tree      VARCHAR(64) NOT NULL,
    verdict       VARCHAR(20) NOT NULL,
    files_changed INT NOT NULL,
    lines_added   BIGINT NOT NULL,
    lines_removed BIGINT NOT NULL,
    files         MEDIUMTEXT,
    checks        MEDIUMTEXT,
    completed_by  VARCHAR(255) NOT NULL,
    KEY mcp_evidence_of_task (task_id, created_at),
    KEY mcp_evidence_unfinished (unfinished),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
