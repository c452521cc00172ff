package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/dev/testkit"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path) //nolint:gosec // The project's own files.
	testkit.Must(t, err)
	return string(text)
}

func readCases(t *testing.T, file string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(readFile(t, "testdata/cases/"+file)), "\n")[1:]
}

// loadCases makes the databases app and vault on a server of their own.
func loadCases(t *testing.T) *testkit.Database {
	t.Helper()
	server := testkit.NewServer(t)
	script := strings.NewReplacer("DELIMITER //", "", "DELIMITER ;", "", "//", ";").
		Replace(readFile(t, "testdata/cases/schema.sql"))
	if server.IsMySQL {
		script = strings.NewReplacer(" WITH SYSTEM VERSIONING", "", "CREATE SEQUENCE sq;", "").Replace(script)
	}
	_, err := server.Admin.Exec(script)
	testkit.Must(t, err)
	db, err := testkit.OpenScripts(server.Settings("app"))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return &testkit.Database{Name: "app", DB: db, Server: server}
}

// casesState is everything that a refused case would change if it ran.
func casesState(t *testing.T, db *testkit.Database) string {
	t.Helper()
	var state []string
	testkit.Must(t, db.DB.Select(&state, `
		SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables WHERE table_schema IN ('app', `+
		`'vault') AND table_name NOT LIKE 'mcp%'
		UNION SELECT schema_name FROM information_schema.schemata UNION SELECT user FROM mysql.user
		UNION SELECT trigger_name FROM information_schema.triggers
		UNION SELECT event_name FROM information_schema.events
		UNION SELECT CONCAT(id, ':', amt) FROM o UNION SELECT CONCAT('lock ', IS_FREE_LOCK('k')) ORDER BY 1`))
	if !db.Server.IsMySQL {
		state = append(state, testkit.Value[string](t, db.DB, "SELECT next_not_cached_value FROM sq"))
	}
	files, err := filepath.Glob(filepath.Join(db.Server.Dir, "data", "app", "out*.txt"))
	testkit.Must(t, err)
	return fmt.Sprint(state, files)
}

// runsCase demands success. Many cases are MariaDB's own SQL, so MySQL may fail them if it does so without mcp-db too.
func runsCase(t *testing.T, db *testkit.Database, client *testkit.Client, tool string, args testkit.Args, sql string) {
	t.Helper()
	reply, err := client.Call(t.Context(), tool, args)
	testkit.Must(t, err)
	if reply.IsError && db.Server.IsMySQL && reply.Get("status") == "error" {
		_, err = db.DB.Exec(sql)
		reply.IsError = dbpool.Number(err) == 0
	}
	if reply.IsError {
		t.Errorf("%s\n%s", sql, reply.Text)
	}
}

// caseReasons pairs a part of a refused case with the reason that it must get. The first match counts.
var caseReasons = [][2]string{
	{
		"; ",
		"second statement",
	},
	{"/*!", "executable comment"},
	{"/*M!", "executable comment"},
	{"vault", `"vault" is not allowed`},
	{
		"mcp_log",
		"protected",
	},
	{"mysql.", "belongs to the server"},
	{"information_schema", "only the views"},
	{"SHOW", "form of SHOW"},
	{
		"SELECT bump",
		"read-only",
	},
	{"OUTFILE", "INTO"},
	{":=", "assigning"},
	{"FROM o FOR", "locking"},
	{"FROM o LOCK", "locking"},
	{"NEXT VALUE", "sequence"},
	{"SELECT ", "the function"},
	{"CREATE ", "only on tables"},
	{"DROP ", "only on tables"},
	{"DELETE FROM o", "only "},
	{"", "only a read"},
}

func refusesCase(t *testing.T, client *testkit.Client, tool string, args testkit.Args, sql string) {
	t.Helper()
	for _, pair := range caseReasons {
		if strings.Contains(sql, pair[0]) {
			reply := client.Refused(t, tool, args, pair[1]).Want(t, "status", "denied")
			if strings.Contains(reply.Text, "not-for-agents") {
				t.Errorf("%s leaks: %s", sql, reply.Text)
			}
			return
		}
	}
}

func TestCases(t *testing.T) {
	db := loadCases(t)
	client := connect(t, db)
	client.OK(t, "db_stats", nil) // This creates the log's database, which is no change by a case.
	before := casesState(t, db)
	for _, sql := range readCases(t, "select-runs.sql") {
		runsCase(t, db, client, "db_select", testkit.Args{"query": sql}, sql)
	}
	for _, sql := range readCases(t, "select-refused.sql") {
		refusesCase(t, client, "db_select", testkit.Args{"query": sql}, sql)
	}
	for _, sql := range readCases(t, "execute-refused.sql") {
		refusesCase(t, client, "db_execute", testkit.Args{"statement": sql, "confirm": true}, sql)
	}
	if after := casesState(t, db); after != before {
		t.Errorf("the server changed from\n%s\nto\n%s", before, after)
	}
	for _, sql := range readCases(t, "execute-runs.sql") {
		runsCase(t, db, client, "db_execute", testkit.Args{"statement": sql, "confirm": true}, sql)
	}
}
