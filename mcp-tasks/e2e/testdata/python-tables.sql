-- Tables with the Python server's columns, and rows. They are as narrow as an installation
-- may have them: TEXT columns, old character sets, a required request, a missing foreign key.
CREATE TABLE tasks (
    id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    uuid VARCHAR(36) NOT NULL UNIQUE,
    title VARCHAR(255) NOT NULL COMMENT 'Short, one line',
    description TEXT,
    type ENUM('human_task', 'ai_task', 'mixed') NOT NULL DEFAULT 'human_task',
    status ENUM('pending', 'in_progress', 'completed', 'failed', 'cancelled') DEFAULT 'pending',
    created_by VARCHAR(100) NOT NULL,
    created_by_type ENUM('human', 'ai') NOT NULL,
    parent_task_id BIGINT UNSIGNED NULL,
    due_date DATETIME NULL,
    created_at DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6),
    updated_at DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
    completed_at DATETIME(6) NULL,
    metadata JSON,
    INDEX idx_status (status),
    FOREIGN KEY (parent_task_id) REFERENCES tasks (id) ON DELETE SET NULL
) DEFAULT CHARSET = utf8mb3;

CREATE TABLE task_assignments (
    id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    task_id BIGINT UNSIGNED NOT NULL,
    assignee VARCHAR(100) NOT NULL,
    assignee_type ENUM('human', 'ollama', 'claude', 'anthropic_api') NOT NULL,
    model_name VARCHAR(100),
    assigned_by VARCHAR(100) NOT NULL,
    assigned_by_type ENUM('human', 'ai') NOT NULL,
    status ENUM('pending', 'accepted', 'rejected', 'in_progress', 'completed') DEFAULT 'pending',
    assigned_at DATETIME DEFAULT CURRENT_TIMESTAMP,
    accepted_at DATETIME,
    completed_at DATETIME,
    notes TEXT
) DEFAULT CHARSET = latin1;

CREATE TABLE task_results (
    id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    task_id BIGINT UNSIGNED NOT NULL,
    assignment_id BIGINT UNSIGNED,
    executor VARCHAR(100) NOT NULL,
    executor_type ENUM('human', 'ollama', 'claude', 'anthropic_api') NOT NULL,
    model_name VARCHAR(100),
    request TEXT NOT NULL,
    response LONGTEXT,
    response_size INT UNSIGNED DEFAULT 0,
    tokens_input INT UNSIGNED DEFAULT 0,
    tokens_output INT UNSIGNED DEFAULT 0,
    tokens_total INT UNSIGNED GENERATED ALWAYS AS (tokens_input + tokens_output) STORED,
    cost_usd DECIMAL(10, 6) DEFAULT 0,
    status ENUM('success', 'error', 'partial') NOT NULL,
    error_message TEXT,
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE,
    FOREIGN KEY (assignment_id) REFERENCES task_assignments (id) ON DELETE SET NULL
) DEFAULT CHARSET = utf8mb4;

CREATE TABLE task_comments (
    id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    task_id BIGINT UNSIGNED NOT NULL,
    content TEXT NOT NULL,
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) DEFAULT CHARSET = utf8mb4;

INSERT INTO tasks (id, uuid, title, description, type, status, created_by, created_by_type, parent_task_id, due_date, created_at, updated_at, completed_at, metadata) VALUES
    (3, '11111111-1111-4111-8111-111111111111', 'Übersicht prüfen', 'Größe und Maße', 'ai_task', 'completed', 'root', 'human', NULL, NULL,
        '2025-12-20 09:00:00.123456', '2025-12-21 10:00:00', '2025-12-21 10:00:00', '{"source": "chat"}'),
    (7, '22222222-2222-4222-8222-222222222222', 'Running', NULL, 'ai_task', 'in_progress', 'mcp-tasks', 'ai', 3, '2026-07-01 12:00:00',
        '2025-12-22 09:00:00', '2025-12-22 09:00:00', NULL, NULL),
    (8, '33333333-3333-4333-8333-333333333333', 'Waiting', '', 'mixed', 'pending', 'mcp-tasks', 'ai', NULL, NULL,
        '2025-12-23 09:00:00', '2025-12-23 09:00:00', NULL, '[1, 2]');
INSERT INTO task_assignments (id, task_id, assignee, assignee_type, assigned_by, assigned_by_type, status, assigned_at, notes) VALUES
    (4, 3, 'Jürgen', 'human', 'root', 'human', 'completed', '2025-12-20 09:05:00', 'Bitte zügig'),
    (5, 7, 'ollama', 'ollama', 'root', 'human', 'accepted', '2025-12-22 09:05:00', NULL);
INSERT INTO task_results (id, task_id, assignment_id, executor, executor_type, model_name, request, response, response_size, tokens_input, tokens_output, cost_usd, status)
    VALUES (2, 3, 4, 'ollama', 'ollama', 'mistral', 'Prüfe', 'Geprüft', 8, 10, 20, 0.001250, 'success');
INSERT INTO task_comments (task_id, content) VALUES (3, 'Danke!');
