-- +goose NO TRANSACTION
-- +goose Up
-- The tables that other programs read and write too. Where they exist already they are
-- adopted; migration 2, in foreign/adopt.go, brings both kinds to the same shape.
CREATE TABLE IF NOT EXISTS tasks (
    id              BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    uuid            VARCHAR(36) NOT NULL UNIQUE,
    title           VARCHAR(255) NOT NULL,
    description     MEDIUMTEXT,
    type            ENUM('human_task', 'ai_task', 'mixed') NOT NULL DEFAULT 'ai_task',
    status          ENUM('pending', 'in_progress', 'completed', 'failed', 'cancelled') NOT NULL DEFAULT 'pending',
    created_by      VARCHAR(100) NOT NULL,
    created_by_type ENUM('human', 'ai') NOT NULL DEFAULT 'ai',
    parent_task_id  BIGINT UNSIGNED,
    due_date        DATETIME,
    created_at      DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6),
    updated_at      DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
    completed_at    DATETIME(6),
    metadata        JSON,
    KEY mcp_subtasks (parent_task_id),
    FOREIGN KEY (parent_task_id) REFERENCES tasks (id) ON DELETE SET NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_unicode_ci;

CREATE TABLE IF NOT EXISTS task_assignments (
    id               BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id          BIGINT UNSIGNED NOT NULL,
    assignee         VARCHAR(100) NOT NULL,
    assignee_type    ENUM('human', 'ollama', 'claude', 'anthropic_api') NOT NULL,
    model_name       VARCHAR(100),
    assigned_by      VARCHAR(100) NOT NULL,
    assigned_by_type ENUM('human', 'ai') NOT NULL DEFAULT 'ai',
    status           ENUM('pending', 'accepted', 'rejected', 'in_progress', 'completed') NOT NULL DEFAULT 'pending',
    assigned_at      DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6),
    accepted_at      DATETIME(6),
    completed_at     DATETIME(6),
    notes            MEDIUMTEXT,
    KEY mcp_assignments_of_task (task_id),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_unicode_ci;

-- The foreign key of assignment_id is left out: an adopted task_assignments may have another type of id.
CREATE TABLE IF NOT EXISTS task_results (
    id            BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    task_id       BIGINT UNSIGNED NOT NULL,
    assignment_id BIGINT UNSIGNED,
    executor      VARCHAR(100) NOT NULL,
    executor_type ENUM('human', 'ollama', 'claude', 'anthropic_api') NOT NULL,
    model_name    VARCHAR(100),
    request       MEDIUMTEXT,
    response      MEDIUMTEXT,
    tokens_input  INT UNSIGNED,
    tokens_output INT UNSIGNED,
    cost_usd      DECIMAL(10, 6),
    status        ENUM('success', 'error', 'partial') NOT NULL DEFAULT 'success',
    error_message MEDIUMTEXT,
    duration_ms   INT UNSIGNED,
    created_at    DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6),
    KEY mcp_results_of_task (task_id),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_unicode_ci;
