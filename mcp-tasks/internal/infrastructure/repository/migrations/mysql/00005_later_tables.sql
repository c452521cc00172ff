-- +goose NO TRANSACTION
-- +goose Up

-- Migration 4, in foreign/adopt.go, has added columns to the earlier tables.

-- What the results of deleted tasks took. A row counts until a restore brings its result back.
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
