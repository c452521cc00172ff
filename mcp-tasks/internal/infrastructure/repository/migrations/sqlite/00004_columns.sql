-- +goose Up
-- The numbers 2 and 3 are left out, so that a migration has the same number in both stores.
ALTER TABLE tasks ADD COLUMN mcp_defer_until TEXT;
ALTER TABLE tasks ADD COLUMN mcp_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_review INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_awaiting_answer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN mcp_discovered_from INTEGER;
ALTER TABLE task_results ADD COLUMN mcp_superseded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE mcp_task_log ADD COLUMN replaced TEXT;

CREATE INDEX mcp_parked ON tasks (mcp_awaiting_review, mcp_awaiting_answer, mcp_defer_until)
    WHERE (mcp_awaiting_review = 1 OR mcp_awaiting_review = 0 AND (
        mcp_awaiting_answer = 1 OR mcp_awaiting_answer = 0 AND mcp_defer_until IS NOT NULL));
CREATE INDEX mcp_types ON tasks (project, type) WHERE type IN ('human_task', 'mixed');
-- It lets the statistics sum the results without sorting them.
CREATE INDEX mcp_spending ON task_results (
    model_name, executor, executor_type, task_id, tokens_input, tokens_output, cost_usd);
