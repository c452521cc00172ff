-- +goose Up

-- What the results of deleted tasks took. A row counts until a restore brings its result back.
CREATE TABLE mcp_task_spent (
    id              INTEGER PRIMARY KEY,
    project         TEXT NOT NULL,
    task_uuid       TEXT NOT NULL COLLATE NOCASE,
    executor        TEXT NOT NULL,
    executor_type   TEXT NOT NULL,
    model_name      TEXT,
    tokens_input    INTEGER,
    tokens_output   INTEGER,
    cost_millionths INTEGER,
    created_at      TEXT
);
CREATE INDEX mcp_spent_on_task ON mcp_task_spent (project, task_uuid);

-- The processes that have split a plan and are still alive. An overwrite by another one leaves that plan's tasks.
CREATE TABLE mcp_task_planners (
    project    TEXT NOT NULL,
    process    TEXT NOT NULL,
    doc_id     TEXT NOT NULL,
    holder     TEXT NOT NULL,
    expires_ms INTEGER NOT NULL,
    PRIMARY KEY (project, process, doc_id)
);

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

-- One row for each period of work on a task. The claim adds it, and the completion fills in the rest.
CREATE TABLE mcp_task_evidence (
    id            INTEGER PRIMARY KEY,
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    created_at    TEXT NOT NULL,
    -- Set on the latest row of an open task, so that the queue finds half-done work without reading finished work.
    unfinished    INTEGER NOT NULL,
    reopened      INTEGER NOT NULL,
    work_tree     TEXT NOT NULL,
    branch        TEXT NOT NULL,
    base_commit   TEXT NOT NULL,
    base_tree     TEXT NOT NULL,
    end_commit    TEXT NOT NULL,
    end_tree      TEXT NOT NULL,
    verdict       TEXT NOT NULL,
    files_changed INTEGER NOT NULL,
    lines_added   INTEGER NOT NULL,
    lines_removed INTEGER NOT NULL,
    files         TEXT,
    checks        TEXT,
    completed_by  TEXT NOT NULL
);
CREATE INDEX mcp_evidence_of_task ON mcp_task_evidence (task_id, created_at);
CREATE INDEX mcp_evidence_unfinished ON mcp_task_evidence (unfinished);

-- The runs of agents under `mcp-tasks work`. Model, tokens and cost are in the result.
CREATE TABLE mcp_task_attempts (
    id         INTEGER PRIMARY KEY,
    task_id    INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    result_id  INTEGER,
    agent      TEXT NOT NULL,
    branch     TEXT NOT NULL,
    stage      TEXT NOT NULL,
    commit_id  TEXT NOT NULL,
    started_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    output     TEXT NOT NULL,
    transcript TEXT NOT NULL
);
CREATE INDEX mcp_attempts_of_task ON mcp_task_attempts (task_id);
CREATE INDEX mcp_attempts_by_stage ON mcp_task_attempts (stage);
