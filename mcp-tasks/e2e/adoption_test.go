package e2e

import (
	"os"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

var adoptedRows = []step{
	ok("tasks_list", `{}`, "tasks.*.id", "8,7,3"),
	ok("tasks_get", `{"id":3}`, "task.title", "Übersicht prüfen", "task.description", "Größe und Maße",
		"task.metadata", `{"source":"chat"}`,
		"task.created_at", "~2025-12-20T09:00:00.123456", "task.updated_at", "~2025-12-21T10:00:00", "task.priority",
		"2", "subtasks.*.id", "7",
		"assignments.0.assignee", "Jürgen", "assignments.0.notes", "Bitte zügig", "results.0.cost_usd", "0.00125",
		"results.0.created_at", "null"),
	ok("tasks_get", `{"id":7}`, "task.metadata", "{}", "task.description", "null", "claim", "null"),
	ok("tasks_next", `{"claim":false,"assignee":"ollama"}`, "task", "null"),
	ok("tasks_next", `{"claim":false}`, "task.id", "8"),
}

func TestThePythonServersTablesAreAdopted(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	s.loadPythonTables(t)
	client := s.connect(t)
	s.play(t, client, adoptedRows...)
	holds(t, s.schema(t), "Short, one line", "DEFAULT 'human_task'", "idx_status")

	tables := []string{"tasks", "task_assignments", "task_results", "task_comments"}
	before := s.dump(t, tables...)
	s.play(t, client,
		ok("tasks_delete", `{"id":3,"force":true}`), ok("tasks_restore", `{"backup":1}`, "warnings", ""),
		ok("clear_all_tasks", `{"confirm":true}`), ok("tasks_restore", `{"backup":2}`, "warnings", ""),
	)
	same(t, "the restored rows", s.dump(t, tables...), before)

	s.play(t, client,
		ok("tasks_create", `{"title":"😀","description":"`+strings.Repeat("😀", 50_000)+`"}`, "task.id", "9"),
		ok("tasks_get", `{"id":9,"part":"description"}`, "total_chars", "50000"),
		ok("tasks_assign", `{"id":9,"assignee":"李","assignee_type":"human","notes":"😀"}`),
		ok("tasks_status", `{"id":9,"status":"completed","result":"😀"}`),
		ok("tasks_get", `{"id":9}`, "task.title", "😀", "assignments.0.assignee", "李", "results.0.response", "😀"),
	)
}

func TestOtherShapesOfThoseTablesAreAdopted(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"columns that demand a value": "ALTER TABLE task_results ADD `Asked At` DATETIME NOT NULL, ADD size INT NOT " +
			"NULL COMMENT 'no DEFAULT'",
		"a required duration": "ALTER TABLE task_results ADD duration_ms DECIMAL(10, 2) NOT NULL DEFAULT 1.5",
		"a required time": "UPDATE task_assignments SET accepted_at = NOW(); ALTER TABLE " +
			"task_assignments MODIFY accepted_at DATETIME NOT NULL",
		"short names":                "ALTER TABLE task_assignments MODIFY assignee VARCHAR(50) NOT NULL",
		"an old row format":          "ALTER TABLE tasks ROW_FORMAT = COMPACT, ADD KEY (title)",
		"a trigger that makes uuids": "CREATE TRIGGER made BEFORE INSERT ON tasks FOR EACH ROW SET NEW.uuid = UUID()",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serverStore(t)
			s.loadPythonTables(t)
			s.exec(t, "SET sql_mode = ''; "+change)
			s.play(t, s.connect(t),
				ok("tasks_delete", `{"id":3,"force":true}`), ok("tasks_restore", `{"backup":1}`, "warnings", ""),
				ok("clear_all_tasks", `{"confirm":true}`), ok("tasks_restore", `{"backup":2}`, "restored.*.id", "7,8"),
				ok("tasks_get", `{"id":3}`, "subtasks.*.id", "7", "assignments.0.assignee", "Jürgen",
					"results.0.response", "Geprüft"),
				ok("tasks_create", `{"title":"😀"}`, "task.id", "9"),
				ok("tasks_assign", `{"id":9,"assignee":"`+strings.Repeat("李", 100)+`","assignee_type":"claude"}`),
				ok("tasks_status", `{"id":9,"status":"completed","result":"done"}`),
			)
		})
	}
}

func TestValuesOfALaxSQLModeComeBackAsTheyWere(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	s.loadPythonTables(t)
	client := s.connect(t)
	client.OK(t, "tasks_list", nil)
	s.exec(t, `SET sql_mode = 'ALLOW_INVALID_DATES';
		ALTER TABLE tasks ADD size ENUM('S', 'L'), ADD seen DATE;
		ALTER TABLE task_comments ADD mood ENUM('good') NOT NULL, ADD at DATETIME NOT NULL;
		UPDATE task_comments SET mood = 'bad';
		UPDATE tasks SET due_date = '0000-00-00', completed_at = '2025-00-10', seen = '2025-02-30' WHERE id = 3;
		UPDATE tasks SET type = 'bug', status = 'open', created_by_type = 'cron', size = 'M', created_at = NULL,
			updated_at = '0000-00-00', due_date = '2025-02-30' WHERE id = 7;
		UPDATE task_assignments SET assignee_type = 'gpt', assigned_by_type = 'cron', status = NULL, assigned_at = 0;
		UPDATE task_results SET executor_type = 'gpt', status = 'ok'`)
	tables := []string{"tasks", "task_assignments", "task_results", "task_comments"}
	before := s.dump(t, tables...)
	s.play(t, client,
		ok("tasks_delete", `{"id":3,"force":true}`), ok("tasks_restore", `{"backup":1}`, "warnings", ""),
		ok("clear_all_tasks", `{"confirm":true}`), ok("tasks_restore", `{"backup":2}`, "warnings", ""),
	)
	same(t, "the restored rows", s.dump(t, tables...), before)

	file := taskFile(t, s.succeed(t, "export"))
	for _, other := range []*store{embeddedStore(t), serverStore(t)} {
		holds(t, other.typed(t, "import", file), `status "unknown"`)
		other.connect(t).OK(t, "tasks_get", `{"id":7}`).Want(t, "task.defer_until", "later", "task.due_date", "null")
	}
}

func TestAZeroDueDateIsNoneInTheQueue(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	client := s.connect(t)
	create(t, client, "zero", nil)
	create(t, client, "due", args{"due_date": "2099-01-01"})
	s.exec(t, "SET sql_mode = ''; UPDATE tasks SET due_date = '0000-00-00' WHERE id = 1")
	s.play(t, client, ok("tasks_next", `{}`, "task.id", "2"),
		ok("tasks_next", `{}`, "task.id", "1", "task.due_date", "null"))
}

func TestADependencyDeletedWithoutForeignKeysBlocksNothing(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	client := s.connect(t)
	create(t, client, "stays", args{"type": "human_task"})
	create(t, client, "goes", nil)
	create(t, client, "still waits", args{"depends_on": []int{1, 2}})
	create(t, client, "free", args{"depends_on": 2})
	s.exec(t, "SET foreign_key_checks = 0; DELETE FROM tasks WHERE id = 2; SET foreign_key_checks = 1")
	s.play(t, client, ok("tasks_list", `{"ready":true}`, "tasks.*.id", "4,1"), ok("tasks_next", `{}`, "task.id", "4"),
		ok("tasks_next", `{}`, "task", "null"))
}

func TestATaskWithoutAStatusIsListedAsUnknown(t *testing.T) {
	t.Parallel()
	s := serverStore(t)
	s.loadPythonTables(t)
	client := s.connect(t)
	create(t, client, "waits", args{"depends_on": 8})
	s.exec(t, "SET sql_mode = ''; UPDATE tasks SET status = IF(id = 8, NULL, '') WHERE id IN (7, 8)")
	s.play(t, client,
		ok("list_tasks", `{}`, "tasks.unknown.*.id", "7,8", "counts.unknown", "2", "total", "4",
			"tasks.pending.0.blocked_by", "[8]"),
		ok("tasks_statistics", `{}`, "by_status.unknown", "2", "total", "4"),
		ok("tasks_update", `{"id":8,"title":"edited"}`, "task.status", "unknown"),
		ok("tasks_next", `{}`, "task", "null"),
		ok("tasks_status", `{"id":8,"status":"pending"}`), ok("tasks_next", `{}`, "task.id", "8"),
	)
}

func TestRowsThatOtherProgramsWriteBehave(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		create(t, client, "first", args{"type": "human_task"})
		create(t, client, "second", args{"depends_on": 1, "priority": 0})
		next := func(statements, want string) {
			t.Helper()
			s.exec(t, statements)
			client.OK(t, "tasks_next", `{"claim":false}`).Want(t, "task.id", want)
		}
		next("INSERT INTO tasks (uuid, title, created_by) VALUES ('44444444-4444-4444-8444-444444444444', 'theirs', "+
			"'cron')", "3")
		next("UPDATE tasks SET status = 'completed' WHERE id = 1", "2")
		next("UPDATE tasks SET status = 'pending' WHERE id = 1", "3")
		next("UPDATE tasks SET status = 'completed' WHERE id = 1", "2")
		client.OK(t, "tasks_status", `{"id":1,"status":"pending"}`)
		next("DELETE FROM tasks WHERE id = 1", "2")
		next("UPDATE tasks SET parent_task_id = 2 WHERE id = 3", "3")
		next("INSERT INTO task_assignments (task_id, assignee, assignee_type, assigned_by) VALUES (3, 'Ann', "+
			"'human', 'cron')", "")
		next("UPDATE task_assignments SET status = 'rejected'", "3")
		next("UPDATE tasks SET labels = 'not json', related_files = '7'", "3")
		client.OK(t, "tasks_list", `{"label":"x"}`).Want(t, "total", "0")

		s.connect(t).OK(t, "tasks_next", `{}`).Want(t, "task.id", "3")
		next("UPDATE tasks SET status = 'pending' WHERE id = 3", "3")
		s.exec(t, "INSERT INTO task_results (task_id, executor, executor_type, response) VALUES (3, 'cron', "+
			"'human', 'done')")
		client.OK(t, "tasks_status", `{"id":3,"status":"completed"}`)

		// Parents tied into a ring must not send a walk round for ever.
		next("UPDATE tasks SET parent_task_id = 3 WHERE id = 2", "2")
		s.play(t, client, ok("execute_task", `{"taskId":2}`), ok("tasks_statistics", `{}`, "total", "2"),
			ok("list_tasks", `{}`, "total", "2"))
	})
}

func TestAnUnrelatedTableIsRefusedUntouched(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		testkit.Must(t, os.MkdirAll(s.dataDir, 0o700))
		s.exec(t, "CREATE TABLE tasks (id INT PRIMARY KEY, chore TEXT); INSERT INTO tasks VALUES (1, 'dishes')")
		before := s.schema(t) + s.dump(t, "tasks")
		s.connect(t).Refused(t, "tasks_create", `{"title":"a"}`, "unrelated", "tasks")
		same(t, "the database", s.schema(t)+s.dump(t, "tasks"), before)
	})
}

func TestTablesThatCannotBeAdoptedAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	for change, reason := range map[string]string{
		"ALTER TABLE tasks ADD priority ENUM('low', 'high')":                        "column priority of its own",
		"DROP TABLE task_results; ALTER TABLE task_assignments ENGINE = MyISAM":     "not an InnoDB table",
		"DROP TABLE task_results; CREATE TABLE task_results (id INT, score DOUBLE)": "task_results",
	} {
		s := serverStore(t)
		s.loadPythonTables(t)
		s.exec(t, change)
		before := s.schema(t)
		s.connect(t).Refused(t, "tasks_list", `{}`, reason, "Nothing was changed")
		same(t, "the database", s.schema(t), before)
	}
}
