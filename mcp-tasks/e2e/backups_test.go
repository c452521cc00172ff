package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// busyProject has the split tasks 1 to 4, of which 1 is completed, and the hand-made tasks 5 and 6,
// of which 6 is completed.
var busyProject = []step{
	ok("split_tasks", `{"isOverwrite":false,"tasks":[{"name":"done","description":"d"},
		{"name":"running","description":"d","dependencies":["done"],
			"notes":"n","verificationCriteria":"v","relatedFiles":[{"path":"a","type":"CREATE"}]},
		{"name":"waiting","description":"d","dependencies":["running"]},{"name":"broken","description":"d"}]}`),
	ok("tasks_status", `{"id":1,"status":"completed","result":"r"}`),
	ok("tasks_assign", `{"id":2,"assignee":"old","assignee_type":"human"}`),
	ok("tasks_assign", `{"id":2,"assignee":"new","assignee_type":"claude","notes":"n","model_name":"m"}`),
	ok("execute_task", `{"taskId":2}`),
	ok("tasks_result", `{"id":2,"response":"half","executor":"e","executor_type":"claude","status":"partial",
		"cost_usd":0.000015,"tokens_input":7}`),
	ok("tasks_status", `{"id":4,"status":"failed","result":"why"}`),
	ok("tasks_create", `{"title":"by hand","parent_task_id":3,"priority":0,"labels":["x"],
		"due_date":"2045-07-01 12:00"}`),
	ok("tasks_create", `{"title":"done part","parent_task_id":2}`),
	ok("tasks_status", `{"id":6,"status":"completed","result":"r"}`),
}

func TestWhateverIsDeletedComesBackExactly(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		s.play(t, client, busyProject...)
		tables := []string{"tasks", "task_assignments", "task_results", "mcp_task_dependencies"}
		before := s.dump(t, tables...)
		for _, c := range []struct {
			deletion      step
			left, restore string
		}{
			{ok("tasks_delete", `{"id":2,"force":true}`, "backup", "1"), "6,5,4,3,1", `{"backup":1}`},
			{ok("delete_task", `{"taskId":3}`, "backup", "2"), "6,5,4,2,1", `{"backup":2}`},
			{ok("clear_all_tasks", `{"confirm":true}`, "backup", "3", "deleted", "4"), "6,1", `{"backup":3}`},
		} {
			s.play(t, client, c.deletion, ok("tasks_list", `{}`, "tasks.*.id", c.left),
				ok("tasks_restore", c.restore, "warnings", ""))
			same(t, "the store after "+c.deletion.tool+" and restore", s.dump(t, tables...), before)
		}
		s.play(t, client,
			ok("tasks_restore", `{"backup":3}`, "restored", "[]", "already_present", "4"),
			ok("split_tasks", `{"isOverwrite":true,"tasks":[{"name":"fresh","description":"d"}]}`, "backup", "4",
				"deleted", "3", "tasks.0.id", "7"),
			ok("tasks_list", `{}`, "tasks.*.id", "7,6,5,1"),
			ok("tasks_restore", `{"backup":4}`, "restored.*.id", "2,3,4"),
			ok("delete_task", `{"taskId":7}`),
		)
		same(t, "the store after overwrite and restore", s.dump(t, tables...), before)

		s.endLeases(t)
		s.play(t, client, ok("tasks_next", `{}`, "task.id", "2", "resumed", "true"),
			ok("tasks_create", `{"title":"new"}`, "task.id", "8"))
	})
}

func TestRestoreWorksFromAnotherClone(t *testing.T) {
	t.Parallel()
	here := serverStore(t)
	client := here.connect(t)
	here.play(t, client, busyProject...)
	before := here.dump(t)
	client.OK(t, "clear_all_tasks", `{"confirm":true}`)
	storeOn(t, here.database).connect(t).OK(t, "tasks_restore", `{"backup":1}`)
	same(t, "the restored store", here.dump(t), before)
}

func TestClearAndOverwriteSkipWhatIsHeldOrNeeded(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		planner, holder, cleaner := s.connect(t), s.connect(t), s.connect(t)
		s.play(t, planner,
			ok("split_tasks", `{"isOverwrite":false,"tasks":[{"name":"held","description":"d"},
				{"name":"needed","description":"d","dependencies":["base"]},
				{"name":"base","description":"d"},{"name":"wanted","description":"d"},
					{"name":"spare","description":"d"}]}`),
			ok("tasks_create", `{"title":"by hand","depends_on":[2]}`),
		)
		planner.Stop()
		holder.OK(t, "execute_task", `{"taskId":1}`)
		s.play(t, cleaner,
			refused("split_tasks", `{"isOverwrite":true,"tasks":[{"name":"ring","description":"d",
				"dependencies":["ring"]}]}`, "cycle"),
			ok("tasks_restore", `{}`, "total", "0"),
		)
		if files, _ := os.ReadDir(filepath.Join(s.dataDir, "backups")); len(files) != 0 {
			t.Errorf("a refused overwrite left the files %v", files)
		}
		s.play(t, cleaner,
			ok("split_tasks", `{"isOverwrite":true,"tasks":[{"name":"new","description":"d",
				"dependencies":["wanted"]}]}`,
				"deleted", "1", "skipped.*.id", "1,4,2,3", "skipped.0.reason", "~held by", "skipped.3.reason",
				"#2 stays and depends on it"),
			ok("clear_all_tasks", `{"confirm":true}`, "deleted", "5", "skipped.*.id", "1"),
			ok("clear_all_tasks", `{"confirm":true}`, "deleted", "0", "backup", "null"),
		)
	})
}

func TestRestoreReportsLinksThatNoLongerFit(t *testing.T) {
	scenario(t,
		ok("tasks_create", `{"title":"first"}`),
		ok("tasks_create", `{"title":"gone"}`),
		ok("tasks_create", `{"title":"middle","depends_on":[1,2]}`),
		ok("tasks_create", `{"title":"last","depends_on":[3]}`),
		ok("tasks_create", `{"title":"part","parent_task_id":3}`),
		ok("tasks_delete", `{"id":3,"force":true}`),
		ok("tasks_delete", `{"id":2}`),
		ok("tasks_update", `{"id":1,"add_depends_on":[4]}`),
		ok("tasks_update", `{"id":5,"parent_task_id":1}`),
		ok("tasks_restore", `{"backup":1}`, "restored.*.id", "3", "warnings.#", "3",
			"warnings.0", "~depends on #2: one of its tasks is not in this project", "warnings.1", "~another parent",
			"warnings.2", "~closes a cycle"),
		ok("tasks_get", `{"id":5}`, "task.parent_task_id", "1"),
		ok("tasks_list", `{"ready":true}`, "total", "1"),
	)
}

func TestOtherProgramsRowsAreBackedUpToo(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		s.play(t, client, busyProject...)
		reference := map[bool]string{true: "INTEGER", false: "BIGINT UNSIGNED"}[s.database == nil]
		s.exec(t, `ALTER TABLE task_results ADD COLUMN rating FLOAT;
			ALTER TABLE task_results ADD COLUMN twice INT AS (tokens_input * 2) VIRTUAL;
			UPDATE task_results SET rating = 1.2345678;
			CREATE TABLE task_comments (id INT PRIMARY KEY, task_id `+reference+`, reply_to INT, body TEXT,
				picture BLOB, at DATETIME, price DECIMAL(12, 4),
				FOREIGN KEY (task_id) REFERENCES tasks (id) ON DELETE CASCADE,
					FOREIGN KEY (reply_to) REFERENCES task_comments (id) ON DELETE CASCADE);
			CREATE TABLE likes (comment_id INT,
				FOREIGN KEY (comment_id) REFERENCES task_comments (id) ON DELETE CASCADE);
			CREATE TABLE tickets (code VARCHAR(9) PRIMARY KEY, result_id `+reference+`,
				FOREIGN KEY (result_id) REFERENCES task_results (id) ON DELETE SET NULL);
			CREATE TABLE invoices (task_id `+reference+`, FOREIGN KEY (task_id) REFERENCES tasks (id));
			INSERT INTO task_comments VALUES (9, 2, NULL, '評論 😀', X'00FF80', '2026-03-29 02:30:00', 12.5),
				(1, 2, 9, '', X'', NULL, NULL),
				(5, 1, 1, 'reply on another task', NULL, NULL, NULL), (6, 1, NULL, 'stays', NULL, NULL, NULL);
			INSERT INTO likes VALUES (5), (5), (6);
			INSERT INTO tickets VALUES ('T-1', 2);
			INSERT INTO invoices VALUES (4)`)
		tables := []string{"tasks", "task_results", "task_comments", "likes", "tickets"}
		before := s.dump(t, tables...)
		s.play(t, client,
			refused("clear_all_tasks", `{"confirm":true}`, "another program's table", "cancel the task"),
			ok("tasks_restore", `{}`, "total", "0"),
		)
		backup := client.OK(t, "tasks_delete", `{"id":2,"force":true}`).Get("backup")
		same(t, "the comments left", testkit.Value[string](t, s.sql(t), "SELECT COUNT(*) FROM task_comments"), "1")
		for range 2 {
			client.OK(t, "tasks_restore", args{"backup": backup}).Want(t, "warnings", "")
			same(t, "the restored store", s.dump(t, tables...), before)
		}
	})
}

func TestNoBackupNoDeletion(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		create(t, client, "a", nil)
		testkit.Must(t, os.MkdirAll(s.dataDir, 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(s.dataDir, "backups"), nil, 0o600))
		s.play(t, client, refused("clear_all_tasks", `{"confirm":true}`, "cannot write to the data folder",
			"nothing was changed"))
		s.exec(t, "DROP TABLE mcp_task_backup_parts")
		s.play(t, client, refused("tasks_delete", `{"id":1}`, "mcp_task_backup_parts"))
	})
}

func TestTheDataFolderIsPrivate(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		create(t, client, "a secret", nil)
		content, err := os.ReadFile(client.OK(t, "clear_all_tasks", `{"confirm":true}`).Get("backup_file"))
		testkit.Must(t, err)
		testkit.Reply{Text: string(content)}.Want(t, "format", "mcp-tasks", "version", "2", "tasks.0.title", "a secret")
		testkit.Must(t, filepath.Walk(s.dataDir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %s", path, info.Mode())
			}
			return err
		}))
	})
}
