-- +goose NO TRANSACTION
-- +goose Up
-- Each statement commits by itself and can be repeated, so an interrupted run resumes.

-- A write transaction locks its project's row first, which puts a project's writers in a line.
CREATE TABLE IF NOT EXISTS mcp_task_projects (
    project VARCHAR(100) NOT NULL PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS mcp_task_dependencies (
    task_id       BIGINT UNSIGNED NOT NULL,
    depends_on_id BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (task_id, depends_on_id),
    KEY mcp_dependents (depends_on_id, task_id),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE,
    FOREIGN KEY (depends_on_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS mcp_task_claims (
    task_id    BIGINT UNSIGNED NOT NULL PRIMARY KEY,
    project    VARCHAR(100) NOT NULL,
    process    VARCHAR(36) NOT NULL,
    holder     VARCHAR(255) NOT NULL,
    -- Milliseconds since 1970 by the server's clock. Local time would jump twice a year.
    expires_ms BIGINT NOT NULL,
    released   BOOLEAN NOT NULL,
    KEY mcp_claims_by_expiry (project, expires_ms),
    FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS mcp_task_documents (
    project    VARCHAR(100) NOT NULL,
    doc_id     VARCHAR(255) NOT NULL,
    created_by VARCHAR(100) NOT NULL,
    created_at DATETIME(6) NOT NULL,
    updated_at DATETIME(6) NOT NULL,
    content    MEDIUMTEXT NOT NULL,
    PRIMARY KEY (project, doc_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- task_id has no foreign key: the history of a task outlives it.
CREATE TABLE IF NOT EXISTS mcp_task_log (
    id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    project    VARCHAR(100) NOT NULL,
    created_at DATETIME(6) NOT NULL,
    who        VARCHAR(255) NOT NULL,
    task_id    BIGINT UNSIGNED,
    summary    TEXT NOT NULL,
    KEY mcp_log_by_time (project, created_at),
    KEY mcp_log_by_task (task_id, created_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS mcp_task_backups (
    id         BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    project    VARCHAR(100) NOT NULL,
    created_at DATETIME(6) NOT NULL,
    created_by VARCHAR(255) NOT NULL,
    reason     TEXT NOT NULL,
    tasks      INT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A backup is kept in parts, because a whole one can exceed max_allowed_packet.
CREATE TABLE IF NOT EXISTS mcp_task_backup_parts (
    backup_id BIGINT UNSIGNED NOT NULL,
    part      INT NOT NULL,
    content   MEDIUMBLOB NOT NULL,
    PRIMARY KEY (backup_id, part),
    FOREIGN KEY (backup_id) REFERENCES mcp_task_backups (id) ON DELETE CASCADE
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS mcp_task_store (
    id     INT NOT NULL PRIMARY KEY,
    origin CHAR(32) NOT NULL
) ENGINE = InnoDB;
INSERT IGNORE INTO mcp_task_store (id, origin) VALUES (1, REPLACE(UUID(), '-', ''));
