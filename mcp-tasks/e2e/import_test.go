package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func taskFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tasks.json")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func sampleFile(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs("../internal/archive/taskfiles/testdata/" + name)
	testkit.Must(t, err)
	return path
}

// succeed runs a command that must work, and gives what it printed.
func (s *store) succeed(t *testing.T, arguments ...string) string {
	t.Helper()
	outcome := s.run(t, arguments...)
	if outcome.ExitCode != 0 {
		t.Fatalf("%v: %+v", arguments, outcome)
	}
	return outcome.Stdout
}

func TestImportAddsOnceAndKeepsNewerWork(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		client := s.connect(t)
		client.OK(t, "tasks_list", nil)
		files := []struct{ name, counts string }{
			{"taskmaster.json", "7 tasks, 2 parent links, 5 dependency links, 2 results to"},
			{"shrimp.json", "2 tasks, 1 dependency link, 1 result to"},
			{"beads.jsonl", "3 tasks, 1 parent link, 1 dependency link, 1 result to"},
		}
		for _, file := range files {
			before := s.dump(t)
			holds(t, s.succeed(t, "import", "--dry-run", sampleFile(t, file.name)), "would add "+file.counts)
			same(t, "the store after a dry run", s.dump(t), before)
			holds(t, s.succeed(t, "import", sampleFile(t, file.name)), "Added "+file.counts)
		}
		seven := client.OK(t, "tasks_get", args{"id": 7}).Want(t, "task.title", "Build the catalogue",
			"task.metadata.source.complexity", "8")
		same(t, "the subtasks", each(seven, "subtasks", "title"), "List,Search")
		client.OK(t, "tasks_get", args{"id": "11111111-1111-4111-8111-111111111111"}).Want(t, "task.title", "設計資料表",
			"results.0.response", "Two tables.")

		client.OK(t, "tasks_update", args{"id": 7, "title": "Renamed", "remove_depends_on": []int{1}})
		complete(t, client, "10")
		worked := s.dump(t)
		for _, file := range files {
			holds(t, s.succeed(t, "import", sampleFile(t, file.name)), "Added 0 tasks to", "Already there")
		}
		same(t, "the store after a second import", s.dump(t), worked)
	})
}

func TestImportKnowsTasksThatChangedThere(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		const first = `{"tasks":[{"id":1,"title":"Hen","description":"Lays","subtasks":[{"id":1,"title":"Egg"}]},
			{"id":2,"title":"Fox","description":"Hunts"}]}`
		s.succeed(t, "import", taskFile(t, first))
		client := s.connect(t)
		client.OK(t, "tasks_update", args{"id": 1, "title": "Edited here", "description": "Edited here"})
		before := s.dump(t)
		for name, edits := range map[string][]string{
			"renamed":        {"Hen", "Chicken"},
			"described anew": {"Lays", "Clucks"},
			"renumbered":     {`{"id":1,"title":"Hen"`, `{"id":5,"title":"Hen"`},
			"swapped with its fellow": {`{"id":1,"title":"Hen"`, `{"id":2,"title":"Hen"`, `{"id":2,"title":"Fox"`,
				`{"id":1,"title":"Fox"`},
		} {
			holds(t, s.succeed(t, "import", taskFile(t, strings.NewReplacer(edits...).Replace(first))),
				"Added 0 tasks to", "unchanged: 3 tasks")
			same(t, "the store after a task was "+name, s.dump(t), before)
		}

		// Another task 2 is new, as is a copy beside its original. New tasks link to the renamed one.
		holds(t, s.succeed(t, "import", taskFile(t,
			`{"tasks":[{"id":1,"title":"Chicken","description":"Lays","subtasks":[{"id":2,"title":"Nest"}]},
			{"id":2,"title":"Dog","description":"Guards","dependencies":[1]}]}`)),
			"Added 2 tasks, 1 parent link, 1 dependency link", `"Chicken" is #1`)
		same(t, "the subtasks", each(client.OK(t, "tasks_get", args{"id": 1}), "subtasks", "title"), "Egg,Nest")
		holds(t, s.succeed(t, "import", taskFile(t, `{"tasks":[{"id":9,"title":"Fox","description":"Hunts"},
			{"id":2,"title":"Fox","description":"Hunts"}]}`)),
			"Added 1 task to")
	})
}

func TestImportKeepsDeletionsButStartsOverAfterAClear(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		const list = `{"tasks":[{"id":1,"title":"Hen","description":"Lays"},{"id":2,"title":"Fox"}]}`
		s.succeed(t, "import", taskFile(t, list))
		_, exportFile := exported(t, s)
		client := s.connect(t)
		client.OK(t, "tasks_delete", args{"id": 1})
		for _, text := range []string{list, strings.Replace(list, "Hen", "Chicken", 1)} {
			holds(t, s.succeed(t, "import", taskFile(t, text)), "Added 0 tasks to",
				"Deleted here, and not added again: 1 task.")
		}
		client.OK(t, "clear_all_tasks", args{"confirm": true})
		holds(t, s.succeed(t, "import", taskFile(t, list)), "Added 1 task to")
		holds(t, s.succeed(t, "import", exportFile), "Added 1 task to")
		client.OK(t, "tasks_get", args{"id": 1}).Want(t, "task.title", "Hen")
	})
}

func TestImportDropsLinksThatCannotHold(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		report := s.succeed(t, "import", taskFile(t, `{"tasks":[
			{"id":1,"title":"Hen","dependencies":[2]}, {"id":2,"title":"Egg","dependencies":[1, 99]},
			{"id":3,"title":"Whole \ud83d","x":"\udc00","dependencies":["3.1", 3],
				"subtasks":[{"id":1,"title":"Part"}]}]}`))
		holds(t, report, "Added 4 tasks, 1 parent link, 1 dependency link to", `link to "99", which is not in the file`,
			`"Hen" depends on "Egg"`)
		same(t, "the number of cycles", fmt.Sprint(strings.Count(report, "closes a cycle")), "3")
		s.connect(t).OK(t, "tasks_list", args{"ready": true}).Want(t, "total", "2")
	})
}

func TestImportIsAllOrNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		create(t, s.connect(t), "Mine", nil)
		before := s.dump(t)
		refused := s.run(t, "import", taskFile(t, `{"id":"a","title":"Fine"}`+"\n{oops}"))
		holds(t, fmt.Sprint(refused.ExitCode, " ", refused.Stderr), "2 mcp-tasks: ", "line 2 is not valid JSON")

		// Results are stored after the tasks and their links.
		trigger := "CREATE TRIGGER full BEFORE INSERT ON task_results BEGIN SELECT RAISE(ABORT, 'no room'); END"
		if s.database != nil {
			trigger = "CREATE TRIGGER no_room BEFORE INSERT ON task_results FOR EACH ROW " +
				"SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no room'"
		}
		s.exec(t, trigger)
		holds(t, s.run(t, "import", sampleFile(t, "taskmaster.json")).Stderr, "no room")
		same(t, "the store", s.dump(t), before)
	})
}

// workedProject has something in every part of an export.
func workedProject(t *testing.T, s *store) {
	t.Helper()
	s.succeed(t, "import", sampleFile(t, "shrimp.json"))
	client := s.connect(t)
	gap := create(t, client, "Leaves a gap", nil)
	client.OK(t, "tasks_result", args{"id": gap, "response": "r", "executor": "e", "executor_type": "agent",
		"cost_usd": 2})
	client.OK(t, "tasks_delete", args{"id": gap})
	parent := create(t, client, "親 \"quoted\" 🧾", args{"description": "a\r\n\\ <b>\t",
		"due_date": "2031-07-01T12:00:00+05:45", "labels": []string{"é"}, "priority": 0})
	child := create(t, client, "Child", args{"parent_task_id": parent, "depends_on": []int{1}, "type": "mixed"})
	client.OK(t, "tasks_assign", args{"id": child, "assignee": "first", "assignee_type": "human"})
	client.OK(t, "tasks_assign", args{"id": child, "assignee": "second", "assignee_type": "claude", "notes": "why"})
	client.OK(t, "tasks_result", args{"id": child, "response": "r", "executor": "second", "executor_type": "claude",
		"tokens_input": 7, "cost_usd": 1234.000001})
	client.OK(t, "tasks_comment", args{"id": child, "text": "A remark"})
	complete(t, client, child)
	client.OK(t, "tasks_update", args{"id": parent, "description": "b\r\n\\ <b>\t", "defer_until": "later"})
	client.OK(t, "create_document", args{"doc_id": "spec", "content": "# 仕様\n"})
}

type export struct {
	Tasks       []domain.ArchivedTask
	Assignments []domain.ArchivedAssignment
	Results     []domain.ArchivedResult
	Documents   []domain.Document
	Log         []domain.LogEntry

	Dependencies, Comments, Evidence, Attempts, Spent []map[string]any
}

func exported(t *testing.T, s *store) (*export, string) {
	t.Helper()
	text := s.succeed(t, "export")
	archive := &export{}
	testkit.Must(t, json.Unmarshal([]byte(text), archive))
	return archive, taskFile(t, text)
}

// sameContent compares exports. Only an import adds to the log.
func sameContent(t *testing.T, want, got *export, options ...cmp.Option) {
	t.Helper()
	options = append(options,
		cmpopts.IgnoreSliceElements(func(entry domain.LogEntry) bool {
			return strings.HasPrefix(entry.Summary, "Imported")
		}),
		cmp.Transformer("parsed", func(text json.RawMessage) (value any) {
			testkit.Must(t, json.Unmarshal(text, &value))
			return value
		}))
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Error(diff)
	}
}

func TestExportAndImportAreLosslessBetweenStores(t *testing.T) {
	t.Parallel()
	first := embeddedStore(t)
	workedProject(t, first)
	original, file := exported(t, first)
	same(t, "the export's size", fmt.Sprint(len(original.Tasks), len(original.Assignments), len(original.Results),
		len(original.Documents)), "4 2 3 1")
	for _, next := range []*store{serverStore(t), embeddedStore(t)} {
		next.succeed(t, "import", file)
		var copied *export
		copied, file = exported(t, next)
		sameContent(t, original, copied)
	}
}

func TestImportOfAnExportBesideOtherTasks(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		source := embeddedStore(t)
		workedProject(t, source)
		original, file := exported(t, source)
		client := s.connect(t)
		complete(t, client, create(t, client, "Here before", nil))
		mine := client.OK(t, "tasks_get", args{"id": 1}).Text

		holds(t, s.succeed(t, "import", file), "Added 4 tasks", "the tasks get new ones")
		holds(t, s.succeed(t, "import", file), "Added 0 tasks to")
		same(t, "the task that was there", client.OK(t, "tasks_get", args{"id": 1}).Text, mine)
		child := client.OK(t, "tasks_get", args{"id": original.Tasks[3].UUID})
		child.Want(t, "depends_on.0.title", "設計資料表", "results.1.cost_usd", "1234.000001", "results.1.assignment_id",
			child.Get("assignments.0.id"))
		client.OK(t, "tasks_get", args{"id": child.Get("task.parent_task_id")}).Want(t, "task.uuid",
			original.Tasks[2].UUID)
		holds(t, client.OK(t, "list_conversation_log", args{"taskId": child.Get("task.id")}).Text, `Created \"Child\"`)

		merged, _ := exported(t, s)
		sameContent(t, &export{Tasks: original.Tasks, Documents: original.Documents},
			&export{Tasks: merged.Tasks[1:], Documents: merged.Documents},
			cmpopts.IgnoreFields(contracts.Task{}, "ID", "ParentTaskID"))
	})
}

func TestImportIntoTwoProjects(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		s.succeed(t, "import", sampleFile(t, "shrimp.json"))
		options := s.options("MCP_TASKS_PROJECT=other")
		options.Args = []string{"import", sampleFile(t, "shrimp.json")}
		for _, want := range []string{"Added 2 tasks, 1 dependency link", "Added 0 tasks"} {
			holds(t, testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options).Stdout, want)
		}
		s.connect(t).OK(t, "tasks_list", nil).Want(t, "total", "2")
	})
}

func TestExportFileIsPrivateAndReplacesNone(t *testing.T) {
	t.Parallel()
	s, path := embeddedStore(t), filepath.Join(t.TempDir(), "export.json")
	s.succeed(t, "export", path)
	info, err := os.Stat(path)
	testkit.Must(t, err)
	same(t, "the mode", info.Mode().String(), "-rw-------")

	s.succeed(t, "import", sampleFile(t, "shrimp.json"))
	holds(t, s.run(t, "export", path).Stderr, "file exists", "name a new file")
	holds(t, s.succeed(t, "import", path), "Read 0 tasks")
}
