-- +goose Up
-- The numbers 2 and 3 are left out, so that a migration has the same number in both stores.
ALTER TABLE tasks ADD COLUMN mcp_defer_until TEXT;
ALTER TABLE tasks ADD COLUMN mcp_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_answer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_discovered_from INTEGER;
ALTER TABLE task_results ADD COLUMN mcp_superseded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mcp_task_log ADD COLUMN replaced TEXT;
