// Package e2e tests the mcp-tasks binary over stdio, on the embedded store and on a real database server.
package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite"

	"mcp-servers/mcp-tasks/internal/infrastructure/ollama/ollamatest"
	"mcp-servers/shared/dev/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type args = testkit.Args

// store is an empty place for tasks, which any number of servers can share.
type store struct {
	// database is nil for the embedded store.
	database *testkit.Database
	dataDir  string
	// noOllama is a closed port, so that no test reaches a real Ollama on the default one.
	noOllama string
}

func embeddedStore(t testing.TB) *store { return storeOn(t, nil) }

func serverStore(t testing.TB) *store { return storeOn(t, testkit.NewDatabase(t)) }

func storeOn(t testing.TB, database *testkit.Database) *store {
	return &store{database: database, dataDir: filepath.Join(t.TempDir(), "data"), noOllama: ollamatest.FreeAddress(t)}
}

// onBothStores runs a test once on each kind of store.
func onBothStores(t *testing.T, test func(*testing.T, *store)) {
	t.Helper()
	t.Parallel()
	for name, open := range map[string]func(testing.TB) *store{"embedded": embeddedStore, "mariadb": serverStore} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// options start a binary on the store. Where a variable repeats, the later value wins.
func (s *store) options(env ...string) testkit.Options {
	own := []string{"MCP_TASKS_DATA_DIR=" + s.dataDir, "OLLAMA_HOST=" + s.noOllama}
	if s.database != nil {
		own = s.database.Env(own...)
	}
	return testkit.Options{Env: slices.Concat(own, env)}
}

// connect starts a server on the store.
func (s *store) connect(t testing.TB, env ...string) *testkit.Client {
	t.Helper()
	return testkit.Connect(t, testkit.Binary(t, "mcp-tasks"), s.options(env...))
}

// run runs the command line on the store.
func (s *store) run(t testing.TB, arguments ...string) testkit.Outcome {
	t.Helper()
	options := s.options()
	options.Args = arguments
	return testkit.Run(t, testkit.Binary(t, "mcp-tasks"), options)
}

// sql reaches the store's tables as another program would.
func (s *store) sql(t testing.TB) *sqlx.DB {
	t.Helper()
	if s.database != nil {
		return s.database.DB
	}
	db, err := sqlx.Open("sqlite", filepath.Join(s.dataDir, "tasks.db")+"?_busy_timeout=60000")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// exec runs statements as another program would.
func (s *store) exec(t testing.TB, statements string, values ...any) {
	t.Helper()
	_, err := s.sql(t).Exec(statements, values...)
	testkit.Must(t, err)
}

// dump gives the rows of the given tables, or else of all that describe tasks, to show that they did not change.
// It leaves out the queue's hints, which are no part of a task.
func (s *store) dump(t testing.TB, tables ...string) string {
	t.Helper()
	if len(tables) == 0 {
		tables = []string{
			"tasks", "task_assignments", "task_results", "mcp_task_dependencies", "mcp_task_documents",
			"mcp_task_comments",
		}
	}
	db := s.sql(t)
	var lines []string
	for _, table := range tables {
		rows, err := db.Queryx("SELECT * FROM " + table)
		testkit.Must(t, err)
		for rows.Next() {
			row := map[string]any{}
			testkit.Must(t, rows.MapScan(row))
			delete(row, "waits_on")
			delete(row, "awaited")
			for column, value := range row {
				if text, ok := value.([]byte); ok {
					row[column] = fmt.Sprintf("%q", text)
				}
			}
			lines = append(lines, fmt.Sprint(table, row))
		}
		testkit.Must(t, cmp.Or(rows.Err(), rows.Close()))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// create adds a task, and gives its id.
func create(t testing.TB, client *testkit.Client, title string, fields args) string {
	t.Helper()
	all := args{"title": title}
	for name, value := range fields {
		all[name] = value
	}
	return client.OK(t, "tasks_create", all).Get("task.id")
}

// complete finishes a task with a result.
func complete(t testing.TB, client *testkit.Client, id string) {
	t.Helper()
	client.OK(t, "tasks_status", args{"id": id, "status": "completed", "result": "done " + id})
}

// each joins one field of every item in a list of a reply.
func each(reply testkit.Reply, list, field string) string {
	var values []string
	for i := 0; reply.Raw(fmt.Sprintf("%s.%d", list, i)) != ""; i++ {
		values = append(values, reply.Get(fmt.Sprintf("%s.%d.%s", list, i, field)))
	}
	return strings.Join(values, ",")
}

// same fails the test unless two texts are equal.
func same(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s is\n%.3000s\nwant\n%.3000s", what, got, want)
	}
}

// holds fails the test unless a text has each of the parts.
func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.3000s", part, text)
		}
	}
}

type call struct {
	client *testkit.Client
	tool   string
	args   any
}

// together makes calls at the same time, and gives their replies in order.
func together(t *testing.T, calls ...call) []testkit.Reply {
	t.Helper()
	replies, errs := make([]testkit.Reply, len(calls)), make([]error, len(calls))
	var running sync.WaitGroup
	for i, c := range calls {
		running.Go(func() { replies[i], errs[i] = c.client.Call(t.Context(), c.tool, c.args) })
	}
	running.Wait()
	testkit.Must(t, errors.Join(errs...))
	return replies
}
