package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/dev/testkit"
)

const policySchema = `
	CREATE TABLE notes (id INT PRIMARY KEY, n INT); INSERT INTO notes VALUES (1, 1), (2, 2), (3, 3);
	CREATE TABLE salaries (id INT PRIMARY KEY, n INT); INSERT INTO salaries VALUES (1, 9000)`

// connectWithPolicy returns a client, and a function that rewrites its policy file. In a policy, DB is the database.
func connectWithPolicy(t *testing.T, db *testkit.Database) (client *testkit.Client, edit func(policy string)) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.json")
	edit = func(policy string) {
		testkit.Must(t, os.WriteFile(path, []byte(strings.ReplaceAll(policy, "DB", db.Name)), 0o600))
	}
	edit("{}")
	return connect(t, db, "MCP_DB_CONFIG="+path), edit
}

type toolCall struct {
	tool string
	args testkit.Args
}

var (
	firstRow      = testkit.Args{"id": 1}
	readsOfSalary = []toolCall{
		{"db_select", testkit.Args{"query": "SELECT * FROM salaries"}},
		{"db_explain", testkit.Args{"query": "SELECT * FROM salaries"}},
		{"db_describe", testkit.Args{"table": "salaries"}},
		{"db_describe", testkit.Args{"table": "salaries", "show_create": true}},
		{"db_insert", testkit.Args{
			"table": "notes", "select": "SELECT id + 9 AS id, n FROM salaries", "dry_run": true,
		}},
		{
			"db_update",
			testkit.Args{
				"table":       "notes",
				"where":       firstRow,
				"expressions": testkit.Args{"n": "(SELECT n FROM salaries)"},
				"dry_run":     true,
			},
		},
		{"db_execute", testkit.Args{"statement": "CREATE VIEW door AS SELECT * FROM salaries", "dry_run": true}},
	}
	writesOfSalary = []toolCall{
		{"db_insert", testkit.Args{"table": "salaries", "data": testkit.Args{"id": 2}, "confirm": true}},
		{"db_update", testkit.Args{
			"table": "salaries", "where": firstRow, "data": testkit.Args{"n": 0}, "confirm": true,
		}},
		{"db_delete", testkit.Args{"table": "salaries", "where": firstRow, "confirm": true}},
		{"db_execute", testkit.Args{"statement": "TRUNCATE salaries", "confirm": true}},
		{"db_apply", testkit.Args{"sql": "UPDATE salaries SET n = 0", "confirm": true}},
	}
)

func refusesAll(t *testing.T, client *testkit.Client, calls []toolCall, reason string) {
	t.Helper()
	for _, call := range calls {
		client.Refused(t, call.tool, call.args, reason).Want(t, "status", "denied")
	}
}

func TestADeniedTableGetsTheNearestAllowedNames(t *testing.T) {
	client, edit := connectWithPolicy(
		t,
		newDatabase(t, policySchema+"; CREATE TABLE salary_bands (id INT); CREATE TABLE salaries2 (id INT)"),
	)
	edit(`{"allowed_tables": {"DB": ["notes", "salary_*"]}}`)
	const nearest = `nearest names: notes, salary_bands"`
	refusesAll(t, client, readsOfSalary, "nearest names: ")
	refusesAll(t, client, writesOfSalary, "nearest names: ")
	denial := client.Refused(t, "db_select", query("SELECT * FROM ntoes"), "allowed_tables").Text
	if !strings.Contains(denial, nearest) {
		t.Errorf("want %s in %s", nearest, denial)
	}
}

func TestPolicyEditsBindEveryToolAtTheNextCall(t *testing.T) {
	db := newDatabase(t, policySchema)
	client, edit := connectWithPolicy(t, db)
	change := client.OK(
		t,
		"db_update",
		testkit.Args{"table": "salaries", "where": firstRow, "data": testkit.Args{"n": 9001}},
	)
	writes := append([]toolCall{{"db_undo", testkit.Args{"undo_id": change.Get("undo_id")}}}, writesOfSalary...)

	edit(`{"allowed_tables": {"DB": ["notes"]}}`)
	refusesAll(t, client, readsOfSalary, "allowed_tables")
	refusesAll(t, client, writes[1:], "allowed_tables")
	for _, call := range []toolCall{
		{"db_tables", nil}, {"db_schema", nil}, {"db_health", nil}, {"db_undo", nil}, writes[0],
		{"db_select", testkit.Args{"query": "SHOW TABLE STATUS"}},
		{"db_describe", testkit.Args{"table": "salarie"}},
	} {
		reply, err := client.Call(t.Context(), call.tool, call.args)
		testkit.Must(t, err)
		if call.args["undo_id"] == nil && strings.Contains(reply.Text, "salaries") ||
			strings.Contains(reply.Text, "9000") {
			t.Errorf("%s shows the hidden table: %s", call.tool, reply.Text)
		}
	}

	edit(`{"read_only_tables": {"DB": ["sal*"]}}`)
	refusesAll(t, client, writes, "read_only_tables")
	for _, call := range readsOfSalary {
		client.OK(t, call.tool, call.args)
	}

	edit(`{"allowed_databases": []}`)
	refusesAll(t, client, writesOfSalary, "not allowed")
	refusesAll(t, client, readsOfSalary, "as the parameter database")
	client.OK(t, "db_databases", nil).Want(t, "databases", "[]")

	if rows := testkit.Value[string](t, db.DB, "SELECT GROUP_CONCAT(id, ':', n) FROM salaries"); rows != "1:9001" {
		t.Errorf("the refused calls left salaries as %s", rows)
	}
}

func TestABrokenPolicyDeniesEveryTool(t *testing.T) {
	client, edit := connectWithPolicy(t, newDatabase(t, policySchema))
	args := map[string]testkit.Args{}
	for _, call := range append(readsOfSalary[:3:3], writesOfSalary...) {
		args[call.tool] = call.args
	}
	list, err := client.MCP.ListTools(t.Context(), mcp.ListToolsRequest{})
	testkit.Must(t, err)
	client.OK(t, "db_select", args["db_select"])

	edit("{\n\"limits\": {},\n\"allowed_tabels\": {}\n}")
	for _, tool := range list.Tools {
		client.Refused(t, tool.Name, args[tool.Name], "policy.json", "line 3", "allowed_tabels").Want(t,
			"status", "denied")
	}
	edit("{}")
	client.OK(t, "db_select", args["db_select"]).Want(t, "data.0.n", "9000")
}

func TestPolicyLimitsAndKeywords(t *testing.T) {
	client, edit := connectWithPolicy(t, newDatabase(t, policySchema))
	edit(`{"blocked_keywords": ["MD5", "DROP"], "limits": {"max_rows": 2, "max_query_length": 40}}`)
	client.OK(t, "db_select", testkit.Args{"query": "SELECT 'md5' FROM notes", "max_rows": 50}).
		Want(t, "row_count", "2", "truncated", "true")
	client.Refused(t, "db_select", testkit.Args{"query": "SELECT md5(n) FROM notes"}, "blocked_keywords")
	client.Refused(t, "db_select", testkit.Args{"query": "SELECT 1" + strings.Repeat("+1", 20)}, "max_query_length")
	client.OK(t, "db_execute", testkit.Args{"statement": "DROP TABLE notes", "confirm": true})
}

func TestPolicyOnAServerThatIgnoresLetterCase(t *testing.T) {
	db := testkit.NewServer(t, "--lower-case-table-names=1").NewDatabase(t)
	db.Exec(t, policySchema)
	client, edit := connectWithPolicy(t, db)
	edit(`{"allowed_tables": {"DB": ["Notes", "mcp_*"]}}`)
	upper := strings.ToUpper(db.Name)
	client.OK(t, "db_select", testkit.Args{"query": "SELECT * FROM " + upper + ".NOTES"}).Want(t, "row_count", "3")
	client.Refused(t, "db_select", testkit.Args{"query": "SELECT * FROM " + upper + ".SALARIES"}, "allowed_tables")
	client.Refused(
		t,
		"db_execute",
		testkit.Args{"statement": "DROP TABLE " + upper + ".MCP_LOG", "confirm": true},
		"protected",
	)
}
