-- A store as the first release left it. Later releases must open it; never regenerate it.
PRAGMA journal_mode = WAL;
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE mcp_task_backup_parts (
    backup_id INTEGER NOT NULL REFERENCES mcp_task_backups (id) ON DELETE CASCADE,
    part      INTEGER NOT NULL,
    content   BLOB NOT NULL,
    PRIMARY KEY (backup_id, part)
);
INSERT INTO "mcp_task_backup_parts" VALUES(1,0,X'7B22666F726D6174223A226D63702D7461736B73222C2276657273696F6E223A312C226F726967696E223A226433653931383165393361643466376331363265336630633536623865323463222C2270726F6A656374223A2264656661756C74222C22637265617465645F6174223A22323032372D30312D30325430383A34353A30322E3438343331375A222C227461736B73223A5B7B226964223A342C2275756964223A2233623962646337662D633237392D343838652D386530312D383434643264663961376437222C227469746C65223A2262726F6B656E222C226465736372697074696F6E223A2264222C2274797065223A2261695F7461736B222C22737461747573223A226661696C6564222C22637265617465645F6279223A226D63702D7461736B73222C22637265617465645F62795F74797065223A226169222C22706172656E745F7461736B5F6964223A6E756C6C2C226475655F64617465223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325430383A34353A30322E3338333932315A222C22757064617465645F6174223A22323032372D30312D30325430383A34353A30322E3434373033315A222C22636F6D706C657465645F6174223A6E756C6C2C226D65746164617461223A7B7D2C227072696F72697479223A322C226C6162656C73223A5B5D2C226E6F746573223A6E756C6C2C22766572696669636174696F6E5F6372697465726961223A6E756C6C2C2272656C617465645F66696C6573223A5B5D2C22646F635F6964223A22706C616E2D32303237303130322D3830646137353066227D5D2C22726573756C7473223A5B7B226964223A332C227461736B5F6964223A342C2261737369676E6D656E745F6964223A6E756C6C2C226578656375746F72223A226D63702D7461736B73222C226578656375746F725F74797065223A22636C61756465222C226D6F64656C5F6E616D65223A6E756C6C2C2272657175657374223A6E756C6C2C22726573706F6E7365223A22776879222C22746F6B656E735F696E707574223A6E756C6C2C22746F6B656E735F6F7574707574223A6E756C6C2C22636F73745F757364223A6E756C6C2C22737461747573223A226572726F72222C226572726F725F6D657373616765223A6E756C6C2C226475726174696F6E5F6D73223A6E756C6C2C22637265617465645F6174223A22323032372D30312D30325430383A34353A30325A227D5D7D');
CREATE TABLE mcp_task_backups (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    project    TEXT NOT NULL,
    created_at TEXT NOT NULL,
    created_by TEXT NOT NULL,
    reason     TEXT NOT NULL,
    tasks      INTEGER NOT NULL
);
INSERT INTO "mcp_task_backups" VALUES(1,'default','2027-01-02 08:45:02.484317','mcp-tasks (testkit on vm, pid 28720)','delete #4 "broken"',1);
CREATE TABLE mcp_task_claims (
    task_id    INTEGER PRIMARY KEY REFERENCES tasks (id) ON DELETE CASCADE,
    project    TEXT NOT NULL,
    process    TEXT NOT NULL,
    holder     TEXT NOT NULL,
    -- Milliseconds since 1970.
    expires_ms INTEGER NOT NULL,
    released   INTEGER NOT NULL
);
INSERT INTO "mcp_task_claims" VALUES(2,'default','a07cc562-f3db-4354-aaf0-d996ced9470d','mcp-tasks (testkit on vm, pid 28720)',1,1);
CREATE TABLE mcp_task_dependencies (
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    depends_on_id INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    PRIMARY KEY (task_id, depends_on_id)
) WITHOUT ROWID;
INSERT INTO "mcp_task_dependencies" VALUES(2,1);
INSERT INTO "mcp_task_dependencies" VALUES(3,2);
CREATE TABLE mcp_task_documents (
    project    TEXT NOT NULL,
    doc_id     TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    content    TEXT NOT NULL,
    PRIMARY KEY (project, doc_id)
);
INSERT INTO "mcp_task_documents" VALUES('default','plan-20270102-80da750f','mcp-tasks','2027-01-02 08:45:02.383921','2027-01-02 08:45:02.383921','# Plan: done

## Tasks

- #1 done
- #2 running
- #3 waiting
- #4 broken
');
CREATE TABLE mcp_task_log (
    id         INTEGER PRIMARY KEY,
    project    TEXT NOT NULL,
    created_at TEXT NOT NULL,
    who        TEXT NOT NULL,
    task_id    INTEGER,
    summary    TEXT NOT NULL
);
INSERT INTO "mcp_task_log" VALUES(1,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',NULL,'Started plan plan-20270102-80da750f: done');
INSERT INTO "mcp_task_log" VALUES(2,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',1,'Created "done"');
INSERT INTO "mcp_task_log" VALUES(3,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',2,'Created "running"');
INSERT INTO "mcp_task_log" VALUES(4,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',3,'Created "waiting"');
INSERT INTO "mcp_task_log" VALUES(5,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',4,'Created "broken"');
INSERT INTO "mcp_task_log" VALUES(6,'default','2027-01-02 08:45:02.383921','mcp-tasks (testkit on vm, pid 28720)',NULL,'Split plan plan-20270102-80da750f into 4 tasks');
INSERT INTO "mcp_task_log" VALUES(7,'default','2027-01-02 08:45:02.395524','mcp-tasks (testkit on vm, pid 28720)',1,'Moved "done" from pending to completed: r');
INSERT INTO "mcp_task_log" VALUES(8,'default','2027-01-02 08:45:02.408584','mcp-tasks (testkit on vm, pid 28720)',2,'Assigned "running" to old (human)');
INSERT INTO "mcp_task_log" VALUES(9,'default','2027-01-02 08:45:02.419048','mcp-tasks (testkit on vm, pid 28720)',2,'Assigned "running" to new (claude)');
INSERT INTO "mcp_task_log" VALUES(10,'default','2027-01-02 08:45:02.424657','mcp-tasks (testkit on vm, pid 28720)',2,'Moved "running" from pending to in_progress');
INSERT INTO "mcp_task_log" VALUES(11,'default','2027-01-02 08:45:02.441839','mcp-tasks (testkit on vm, pid 28720)',2,'Stored a result (partial) by e: half');
INSERT INTO "mcp_task_log" VALUES(12,'default','2027-01-02 08:45:02.447031','mcp-tasks (testkit on vm, pid 28720)',4,'Moved "broken" from pending to failed: why');
INSERT INTO "mcp_task_log" VALUES(13,'default','2027-01-02 08:45:02.456116','mcp-tasks (testkit on vm, pid 28720)',5,'Created "by hand"');
INSERT INTO "mcp_task_log" VALUES(14,'default','2027-01-02 08:45:02.468546','mcp-tasks (testkit on vm, pid 28720)',6,'Created "done part"');
INSERT INTO "mcp_task_log" VALUES(15,'default','2027-01-02 08:45:02.474941','mcp-tasks (testkit on vm, pid 28720)',6,'Moved "done part" from pending to completed: r');
INSERT INTO "mcp_task_log" VALUES(16,'default','2027-01-02 08:45:02.484317','mcp-tasks (testkit on vm, pid 28720)',4,'Deleted "broken"; it is in backup 1');
CREATE TABLE mcp_task_store (
    id     INTEGER PRIMARY KEY,
    origin TEXT NOT NULL
);
INSERT INTO "mcp_task_store" VALUES(1,'d3e9181e93ad4f7c162e3f0c56b8e24c');
CREATE TABLE mcp_task_versions (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "mcp_task_versions" VALUES(1,0,1,'2027-01-02 08:45:02');
INSERT INTO "mcp_task_versions" VALUES(2,1,1,'2027-01-02 08:45:02');
CREATE TABLE task_assignments (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id          INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    assignee         TEXT NOT NULL,
    assignee_type    TEXT NOT NULL,
    model_name       TEXT,
    assigned_by      TEXT NOT NULL,
    assigned_by_type TEXT NOT NULL DEFAULT 'ai',
    status           TEXT NOT NULL DEFAULT 'pending',
    assigned_at      TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    accepted_at      TEXT,
    completed_at     TEXT,
    notes            TEXT
);
INSERT INTO "task_assignments" VALUES(1,2,'old','human',NULL,'mcp-tasks','ai','rejected','2027-01-02 08:45:02.000000',NULL,NULL,NULL);
INSERT INTO "task_assignments" VALUES(2,2,'new','claude','m','mcp-tasks','ai','in_progress','2027-01-02 08:45:02.000000','2027-01-02 08:45:02.000000',NULL,'n');
CREATE TABLE task_results (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    task_id       INTEGER NOT NULL REFERENCES tasks (id) ON DELETE CASCADE,
    assignment_id INTEGER REFERENCES task_assignments (id) ON DELETE SET NULL,
    executor      TEXT NOT NULL,
    executor_type TEXT NOT NULL,
    model_name    TEXT,
    tokens_input  INTEGER,
    tokens_output INTEGER,
    -- Text, because a float would not hold a decimal exactly.
    cost_usd      TEXT,
    status        TEXT NOT NULL DEFAULT 'success',
    duration_ms   INTEGER,
    created_at    TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    error_message TEXT,
    response      TEXT,
    request       TEXT
);
INSERT INTO "task_results" VALUES(1,1,NULL,'mcp-tasks','claude',NULL,NULL,NULL,NULL,'success',NULL,'2027-01-02 08:45:02.000000',NULL,'r',NULL);
INSERT INTO "task_results" VALUES(2,2,2,'e','claude',NULL,7,NULL,'0.000015','partial',NULL,'2027-01-02 08:45:02.000000',NULL,'half',NULL);
INSERT INTO "task_results" VALUES(4,6,NULL,'mcp-tasks','claude',NULL,NULL,NULL,NULL,'success',NULL,'2027-01-02 08:45:02.000000',NULL,'r',NULL);
CREATE TABLE tasks (
    id                    INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid                  TEXT NOT NULL UNIQUE COLLATE NOCASE,
    title                 TEXT NOT NULL,
    description           TEXT,
    type                  TEXT NOT NULL DEFAULT 'ai_task' CHECK (type = 'human_task' OR type = 'ai_task' OR type = 'mixed'),
    status                TEXT NOT NULL DEFAULT 'pending' CHECK (
        status = 'pending' OR status = 'in_progress' OR status = 'completed' OR status = 'failed' OR status = 'cancelled'),
    created_by            TEXT NOT NULL,
    created_by_type       TEXT NOT NULL DEFAULT 'ai',
    parent_task_id        INTEGER REFERENCES tasks (id) ON DELETE SET NULL,
    due_date              TEXT,
    created_at            TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    updated_at            TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000')),
    completed_at          TEXT,
    metadata              TEXT,
    project               TEXT NOT NULL DEFAULT 'default',
    priority              INTEGER NOT NULL DEFAULT 2,
    labels                TEXT,
    notes                 TEXT,
    verification_criteria TEXT,
    related_files         TEXT,
    doc_id                TEXT,
    waits_on              INTEGER REFERENCES tasks (id) ON DELETE SET NULL,
    awaited               INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "tasks" VALUES(1,'f1ae9141-1552-434a-b977-c22e434c0245','done','d','ai_task','completed','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:45:02.383921','2027-01-02 08:45:02.395524','2027-01-02 08:45:02.395524','{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-80da750f',NULL,0);
INSERT INTO "tasks" VALUES(2,'f7a7aa12-a1ee-4dd8-94a5-ef93dcdc4d82','running','d','ai_task','in_progress','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:45:02.383921','2027-01-02 08:45:02.424657',NULL,'{}','default',2,NULL,'n','v','[{"path":"a","type":"CREATE"}]','plan-20270102-80da750f',NULL,1);
INSERT INTO "tasks" VALUES(3,'0e5a2d49-461f-4b5d-a089-2be365e7ee40','waiting','d','ai_task','pending','mcp-tasks','ai',NULL,NULL,'2027-01-02 08:45:02.383921','2027-01-02 08:45:02.383921',NULL,'{}','default',2,NULL,NULL,NULL,NULL,'plan-20270102-80da750f',2,0);
INSERT INTO "tasks" VALUES(5,'7c2cf2e4-e35d-4b57-8325-2169bd9b59d0','by hand',NULL,'ai_task','pending','mcp-tasks','ai',3,'2045-07-01 12:00:00.000000','2027-01-02 08:45:02.456116','2027-01-02 08:45:02.456116',NULL,'{}','default',0,'["x"]',NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "tasks" VALUES(6,'195ccf22-00d1-4e7b-825c-bf9944d371d2','done part',NULL,'ai_task','completed','mcp-tasks','ai',2,NULL,'2027-01-02 08:45:02.468546','2027-01-02 08:45:02.474941','2027-01-02 08:45:02.474941','{}','default',2,NULL,NULL,NULL,NULL,NULL,NULL,0);
CREATE INDEX mcp_newest ON tasks (project, created_at);
CREATE INDEX mcp_queue ON tasks (project, status, waits_on, priority, due_date);
CREATE INDEX mcp_awaited ON tasks (project, status) WHERE awaited = 1;
CREATE INDEX mcp_waits_on ON tasks (waits_on) WHERE waits_on IS NOT NULL;
CREATE INDEX mcp_subtasks ON tasks (parent_task_id) WHERE parent_task_id IS NOT NULL;
CREATE INDEX mcp_assignments_of_task ON task_assignments (task_id);
CREATE INDEX mcp_results_of_task ON task_results (task_id);
CREATE INDEX mcp_results_of_assignment ON task_results (assignment_id) WHERE assignment_id IS NOT NULL;
CREATE INDEX mcp_dependents ON mcp_task_dependencies (depends_on_id, task_id);
CREATE INDEX mcp_claims_by_expiry ON mcp_task_claims (project, expires_ms);
CREATE TRIGGER mcp_task_deleted AFTER DELETE ON tasks BEGIN
    UPDATE tasks SET waits_on = NULL WHERE waits_on = old.id;
    UPDATE tasks SET parent_task_id = NULL WHERE parent_task_id = old.id;
    DELETE FROM mcp_task_dependencies WHERE task_id = old.id OR depends_on_id = old.id;
    DELETE FROM mcp_task_claims WHERE task_id = old.id;
    DELETE FROM task_results WHERE task_id = old.id;
    DELETE FROM task_assignments WHERE task_id = old.id;
END;
CREATE INDEX mcp_log_by_time ON mcp_task_log (project, created_at);
CREATE INDEX mcp_log_by_task ON mcp_task_log (task_id, created_at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('mcp_task_versions',2);
INSERT INTO "sqlite_sequence" VALUES('tasks',6);
INSERT INTO "sqlite_sequence" VALUES('task_results',4);
INSERT INTO "sqlite_sequence" VALUES('task_assignments',2);
INSERT INTO "sqlite_sequence" VALUES('mcp_task_backups',1);
COMMIT;
