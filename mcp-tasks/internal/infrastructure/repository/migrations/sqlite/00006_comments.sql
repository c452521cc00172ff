-- +goose Up
CREATE TABLE mcp_task_comments (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id     INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    kind        TEXT NOT NULL,
    author      TEXT NOT NULL,
    author_type TEXT NOT NULL,
    created_at  TEXT NOT NULL,
    body        TEXT NOT NULL
);
CREATE INDEX mcp_comments_of_task ON mcp_task_comments (task_id, created_at);

-- For a deletion by a program that leaves foreign keys off.
-- +goose StatementBegin
CREATE TRIGGER mcp_task_deleted_comments AFTER DELETE ON tasks BEGIN
    DELETE FROM mcp_task_comments WHERE task_id = old.id;
END;
-- +goose StatementEnd

CREATE INDEX mcp_titles ON tasks (title COLLATE NOCASE);
