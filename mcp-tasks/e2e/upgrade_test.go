package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// The files in testdata/released were written by the released binary. Later releases must open them whole, so never
// regenerate them.
func releasedFile(t *testing.T, name string) (path, content string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", "released", name))
	testkit.Must(t, err)
	text, err := os.ReadFile(filepath.Clean(path))
	testkit.Must(t, err)
	return path, string(text)
}

var zoneOfTime = regexp.MustCompile(`(T\d\d:\d\d:\d\d[.\d]*)(Z|[+-]\d\d:\d\d)`)

// wantReleasedReplies repeats the reads that the released binary answered. Each value that it gave must still be there.
func wantReleasedReplies(t *testing.T, client *testkit.Client, store string, tools ...string) {
	t.Helper()
	_, lines := releasedFile(t, store+"-replies.jsonl")
	for line := range strings.Lines(zoneOfTime.ReplaceAllString(lines, "$1")) {
		var read struct {
			Tool  string
			Args  json.RawMessage
			Reply any
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &read))
		if len(tools) > 0 && !strings.Contains(strings.Join(tools, " "), read.Tool) {
			continue
		}
		var got any
		text := client.OK(t, read.Tool, string(read.Args)).Text
		testkit.Must(t, json.Unmarshal([]byte(zoneOfTime.ReplaceAllString(text, "$1")), &got))
		wantWithin(t, read.Tool+" "+string(read.Args), read.Reply, got)
	}
}

func wantWithin(t *testing.T, path string, want, got any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			wantWithin(t, path+"."+key, value, object[key])
		}
	case []any:
		list, _ := got.([]any)
		same(t, "the length of "+path, fmt.Sprint(len(list)), fmt.Sprint(len(want)))
		for i := range min(len(want), len(list)) {
			wantWithin(t, fmt.Sprint(path, ".", i), want[i], list[i])
		}
	default:
		same(t, path, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// loadReleased fills the store as the released binary left it, and names its kind.
func (s *store) loadReleased(t *testing.T) (kind string) {
	t.Helper()
	if s.database != nil {
		_, dump := releasedFile(t, "mariadb.sql")
		s.exec(t, dump)
		return "mariadb"
	}
	_, file := releasedFile(t, "tasks.db")
	testkit.Must(t, os.MkdirAll(s.dataDir, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(s.dataDir, "tasks.db"), []byte(file), 0o600))
	return "embedded"
}

func TestAReleasedStoreOpensWholeAndStillRestores(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		kind := s.loadReleased(t)
		const countReleasedCalls = "SELECT COUNT(*) FROM mcp_log WHERE request LIKE 'clear_all_tasks%'"
		client := s.connect(t, "TZ=UTC")
		wantReleasedReplies(t, client, kind)
		same(t, "the released log's rows", testkit.Value[string](t, s.sql(t), countReleasedCalls), "1")
		s.play(t, client,
			ok("tasks_statistics", `{}`, "total", "6", "cost_usd", "1.500015"),
			ok("tasks_restore", `{"backup":1}`, "restored.*.title", "Doomed"),
			ok("tasks_get", `{"id":6}`, "results.0.cost_usd", "1.5", "depends_on.*.id", "1"),
			ok("tasks_statistics", `{}`, "total", "7", "cost_usd", "1.500015"),
			ok("tasks_create", `{"title":"new"}`, "task.id", "8"),
			ok("tasks_delete", `{"id":3}`),
			ok("tasks_restore", `{"backup":2}`, "restored.*.title", "Refunds"),
			ok("tasks_status", `{"id":5,"status":"completed","result":"after the upgrade"}`),
			ok("tasks_delete", `{"id":6,"force":true}`),
			ok("tasks_statistics", `{}`, "cost_usd", "1.500015"),
		)
	})
}

func TestAReleasedStoreKeepsItsClaimsAndCountsEachCostOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		s.loadReleased(t)
		s.exec(t, "INSERT INTO mcp_task_claims VALUES (5, 'default', 'a process', 'an agent', 1, 1)")
		// Task 6 was deleted twice here, and once in another project. The last backup is damaged.
		for id, project := range map[int]string{3: "default", 4: "other", 5: "default"} {
			s.exec(t, "INSERT INTO mcp_task_backups VALUES (?, ?, '2027-01-02 13:00:00', 'a', 'clear', 1)", id, project)
			s.exec(t, `INSERT INTO mcp_task_backup_parts
				SELECT ?, 0, SUBSTR(content, ?) FROM mcp_task_backup_parts WHERE backup_id = 1`, id, 1+id/5)
		}
		// This one holds a name that no column of a server can.
		s.exec(t, "INSERT INTO mcp_task_backups VALUES (6, 'third', '2027-01-02 13:00:00', 'a', 'clear', 1)")
		s.exec(t, "INSERT INTO mcp_task_backup_parts VALUES (6, 0, ?)",
			`{"tasks":[{"id":9,"uuid":"u"}],"results":[{"task_id":9,"executor":"`+strings.Repeat("x", 300)+`"}]}`)
		s.play(t, s.connect(t),
			ok("tasks_statistics", `{}`, "cost_usd", "1.500015", "results", "3"),
			ok("tasks_next", `{}`, "task.id", "5", "resumed", "true", "plan.content", "~#2 Checkout"),
			refused("tasks_restore", `{"backup":5}`, "damaged"),
		)
		s.connect(t, "MCP_TASKS_PROJECT=other").OK(t, "tasks_statistics", nil).Want(t, "total", "0", "cost_usd", "1.5")
	})
}

func TestAReleasedExportAndBackupFileImportWhole(t *testing.T) {
	imports := func(t *testing.T, s *store, name string) *testkit.Client {
		path, _ := releasedFile(t, name)
		options := s.options("TZ=UTC")
		options.Args = []string{"import", path}
		if outcome := testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options); outcome.ExitCode != 0 {
			t.Fatalf("importing %s: %+v", name, outcome)
		}
		return s.connect(t, "TZ=UTC")
	}
	t.Run("export", func(t *testing.T) {
		client := imports(t, embeddedStore(t), "export.json")
		wantReleasedReplies(t, client, "embedded", "tasks_get", "tasks_list", "read_doc_contents")
	})
	t.Run("backup", func(t *testing.T) {
		s := serverStore(t)
		s.play(t, imports(t, s, "backup.json"),
			ok("tasks_list", `{}`, "tasks.*.id", "7,5,4,3,2"),
			ok("tasks_get", `{"id":2}`, "task.description", "Take a code", "blocks.*.id", "3", "subtasks.*.id", "5"),
			ok("tasks_get", `{"id":4}`, "task.labels", `["design","a, b"]`, "task.priority", "0"),
		)
	})
}
