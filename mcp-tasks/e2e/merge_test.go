package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/dev/testkit"
)

func TestATeammatesExport(t *testing.T) {
	onBothStores(t, func(t *testing.T, mine *store) {
		theirs := embeddedStore(t)
		me, mate := mine.connect(t), theirs.connect(t)
		for _, title := range []string{"Done there", "Edited here", "Same", "Held here", "Linked there"} {
			create(t, me, title, args{"description": "first"})
		}
		me.OK(t, "tasks_update", args{"id": 3, "add_depends_on": []int{1}})
		me.OK(t, "create_document", args{"doc_id": "spec", "content": "first"})
		_, file := exported(t, mine)
		theirs.succeed(t, "import", file)
		me.OK(t, "execute_task", args{"taskId": 4})
		mate.OK(t, "tasks_update", args{"id": 1, "description": "second"})
		for _, id := range []string{"1", "2", "4"} {
			complete(t, mate, id)
		}
		mate.OK(t, "tasks_update", args{"id": 5, "add_depends_on": []int{3}})
		mate.OK(t, "edit_document", args{"doc_id": "spec", "old_string": "first", "new_string": "second"})
		me.OK(t, "tasks_update", args{"id": 2, "description": "mine"})
		_, file = exported(t, theirs)
		history := func(id int) string { return me.OK(t, "list_conversation_log", args{"taskId": id}).Text }

		before, untold := mine.dump(t), history(1)+history(2)
		holds(t, mine.succeed(t, "import", file), "unchanged: 5 tasks", `kept the project's document "spec"`,
			`Differs: #1 "Done there" (pending here, completed in the file); the file's is newer, and --update`,
			`#2 "Edited here" (pending here, completed in the file); it was changed here last`, `#5 "Linked there";`)
		holds(t, mine.succeed(t, "import", "--update", "--dry-run", file), "Would update: #1")
		same(t, "the store", mine.dump(t), before)
		same(t, "the history", history(1)+history(2), untold)

		report := mine.succeed(t, "import", "--update", file)
		holds(t, report, "Updated: #1", "Differs: #2", "is held by", "Updated: #5", "backup 1")
		me.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "completed", "results.0.response", "done 1")
		me.OK(t, "tasks_get", args{"id": 2}).Want(t, "task.status", "pending", "task.description", "mine")
		me.OK(t, "tasks_get", args{"id": 5}).Want(t, "depends_on.0.id", "3")
		same(t, "what is ready", each(me.OK(t, "tasks_list", args{"ready": true}), "tasks", "id"), "3,2")
		holds(t, history(1), "from pending to completed", "Updated")
		holds(t, me.OK(t, "read_doc_contents", args{"doc_id": "spec"}).Text, "second")
		if again := mine.succeed(t, "import", "--update", file); strings.Contains(again, "Updated") {
			t.Errorf("a second update changes more: %s", again)
		}

		same(t, "what is back", each(me.OK(t, "tasks_restore", args{"backup": 1}), "restored", "id"), "1,5")
		me.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.status", "pending", "task.description", "first")
		same(t, "what is ready", each(me.OK(t, "tasks_list", args{"ready": true}), "tasks", "id"), "5,2,1")
		holds(t, me.OK(t, "read_doc_contents", args{"doc_id": "spec"}).Text, "first")
	})
}

func TestUpdateFromAChecklistKeepsWorkDoneHere(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	s.succeed(t, "import", taskFile(t, "- [ ] Ticked there\n- [ ] Done here\n"))
	client := s.connect(t)
	complete(t, client, "2")
	holds(t, s.succeed(t, "import", "--update",
		taskFile(t, "- [ ] Done here\n- [ ] New\n## Done\n- [x] Ticked there\n")),
		"Added 1 task", "Updated: #1", "Differs: #2")
	same(t, "the statuses", each(client.OK(t, "tasks_list", nil), "tasks", "status"), "pending,completed,completed")
}

// parkedFile has, as the first release stored them, tasks 1 to 3 that are parked, and 4 and 5 that are not.
const parkedFile = `{"format":"mcp-tasks","version":1,"origin":"elsewhere","tasks":[
	{"id":1,"labels":["deferred"],%[1]s{}}}, {"id":2,"labels":["blocked"],%[1]s{}}},
	{"id":3,%[1]s{"defer_until":"2036-01-02T03:04:05Z"}}}, {"id":4,"labels":["blocked"],%[1]s{}}}, {"id":5,%[1]s{}}}],
	"dependencies":[{"task_id":4,"depends_on_id":5}]}`

func TestTasksImportedEarlierAreParkedToo(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		file := taskFile(t, fmt.Sprintf(parkedFile, `"title":"t","type":"ai_task","status":"pending",
			"created_by_type":"ai","metadata":{"imported_from":"beads","source":`))
		wantParked := func() {
			t.Helper()
			client := s.connect(t, "TZ=UTC")
			for id, until := range []string{"later", "later", "2036-01-02T03:04:05Z", "", ""} {
				client.OK(t, "tasks_get", args{"id": id + 1}).Want(t, "task.defer_until", until)
			}
		}
		s.succeed(t, "import", file)
		wantParked()
		if again := s.succeed(t, "import", file); strings.Contains(again, "Differs") {
			t.Errorf("the file differs from its own tasks: %s", again)
		}
		s.exec(t, "UPDATE tasks SET mcp_defer_until = NULL; DELETE FROM mcp_task_versions WHERE version_id = 9")
		wantParked()
	})
}

func TestWhateverOtherProgramsWroteCanBeImported(t *testing.T) {
	t.Parallel()
	source := embeddedStore(t)
	client := source.connect(t)
	create(t, client, "late", args{"due_date": "9998-12-31T23:59:59Z"})
	create(t, client, "early", args{"due_date": "1001-01-01T00:00:00Z"})
	complete(t, client, create(t, client, "odd", nil))
	source.exec(t, `UPDATE tasks SET priority = 9, due_date = '9999-12-31 23:59:59', title = ?,
		labels = '[""]' WHERE id = 3;
		UPDATE task_results SET tokens_input = -1, executor_type = 'robot'`, strings.Repeat("x", 300))
	options := source.options("TZ=Europe/Berlin")
	options.Args = []string{"export"}
	file := taskFile(t, testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options).Stdout)
	for _, target := range []*store{embeddedStore(t), serverStore(t)} {
		holds(t, target.succeed(t, "import", file), "Added 3 tasks", "title was cut", `priority "9"`, `"robot"`)
		listed := target.connect(t, "TZ=UTC").OK(t, "tasks_list", args{"compact": false})
		same(t, "the due dates", each(listed, "tasks", "due_date"),
			"9999-12-31T23:59:59Z,1001-01-01T00:00:00Z,9998-12-31T23:59:59Z")
	}
}

func TestAnExportWithSortedKeys(t *testing.T) {
	t.Parallel()
	first, second := embeddedStore(t), embeddedStore(t)
	workedProject(t, first)
	original, _ := exported(t, first)
	var keys map[string]json.RawMessage
	testkit.Must(t, json.Unmarshal([]byte(first.succeed(t, "export")), &keys))
	sorted, err := json.MarshalIndent(keys, "", " ")
	testkit.Must(t, err)
	second.succeed(t, "import", taskFile(t, string(sorted)))
	copied, _ := exported(t, second)
	sameContent(t, original, copied)
}

func TestEveryTableIsExportedOrLeftOutOnPurpose(t *testing.T) {
	t.Parallel()
	s := embeddedStore(t)
	create(t, s.connect(t), "a", nil)
	known := strings.Fields("dependencies claims documents log " + // These have sections of their own.
		"backups backup_parts planners store versions") // These belong to the store.
	for _, kind := range repository.Records() {
		known = append(known, kind.Name)
	}
	var tables []string
	testkit.Must(t, s.sql(t).Select(&tables,
		"SELECT SUBSTR(name, 10) FROM sqlite_schema WHERE type = 'table' AND name LIKE 'mcp_task_%'"))
	for _, table := range tables {
		if !slices.Contains(known, table) {
			t.Errorf("backups would lose mcp_task_%s; add it to repository.Records", table)
		}
	}
}

func TestLargeTextsPassInLittleMemory(t *testing.T) {
	t.Parallel()
	const tasks, bytesEach = 100, 1_000_000
	s := embeddedStore(t)
	client := s.connect(t)
	for range tasks {
		create(t, client, "large", nil)
	}
	s.exec(t, "UPDATE tasks SET description = HEX(ZEROBLOB(?))", bytesEach/2)
	before, err := client.PeakMemory()
	testkit.Must(t, err)
	client.OK(t, "clear_all_tasks", args{"confirm": true})
	client.OK(t, "tasks_restore", args{"backup": 1}).Want(t, "total", fmt.Sprint(tasks))
	after, err := client.PeakMemory()
	if err != nil || after-before > 2*tasks*bytesEach {
		t.Errorf("the peak grew by %d MB: %v", (after-before)>>20, err)
	}
}
