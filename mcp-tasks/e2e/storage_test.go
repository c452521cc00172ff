package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// loadPythonTables fills the database as the Python server left it.
func (s *store) loadPythonTables(t *testing.T) {
	t.Helper()
	statements, err := os.ReadFile("testdata/python-tables.sql")
	testkit.Must(t, err)
	s.exec(t, string(statements))
}

// schema gives the definition of every table but mcp_log.
func (s *store) schema(t *testing.T) string {
	t.Helper()
	var definitions []string
	if s.database == nil {
		testkit.Must(t, s.sql(t).Select(&definitions,
			"SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND tbl_name <> 'mcp_log' ORDER BY name"))
		return strings.Join(definitions, "\n")
	}
	var tables []string
	testkit.Must(t, s.sql(t).Select(&tables, "SHOW TABLES"))
	for _, table := range tables {
		var definition string
		if table != "mcp_log" {
			testkit.Must(t, s.sql(t).QueryRow("SHOW CREATE TABLE "+table).Scan(&table, &definition))
			definitions = append(definitions, definition)
		}
	}
	return strings.Join(definitions, "\n")
}

func TestTheServersOwnSettings(t *testing.T) {
	t.Parallel()
	s := storeOn(t,
		testkit.NewServer(t, "--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT").NewDatabase(t))
	s.connect(t).Refused(t, "tasks_create", `{"title":"a"}`, "binlog_format=STATEMENT", "MIXED or ROW")
	s.exec(t, "SET GLOBAL binlog_format = MIXED, GLOBAL sql_select_limit = 1, GLOBAL max_join_size = 1")
	s.play(t, s.connect(t),
		ok("tasks_create", `{"title":"a"}`, "task.id", "1"), ok("tasks_create", `{"title":"b","depends_on":[1]}`),
		ok("clear_all_tasks", `{"confirm":true}`, "deleted", "2"),
		ok("tasks_restore", `{"backup":1}`, "restored.*.id", "1,2"),
	)
}

func TestProcessesThatStartTogetherMakeTheTablesOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		var calls []call
		for range 6 {
			calls = append(calls, call{s.connect(t), "tasks_create", args{"title": "a"}})
		}
		for i, answer := range together(t, calls...) {
			answer.Want(t, "success", "true")
			calls[i].client.Stop()
		}
		same(t, "the number of tasks", testkit.Value[string](t, s.sql(t), "SELECT COUNT(*) FROM tasks"), "6")
		same(t, "the number of log rows", testkit.Value[string](t, s.sql(t), "SELECT COUNT(*) FROM mcp_log"), "6")
	})
}

func TestAnInterruptedMigrationResumes(t *testing.T) {
	t.Parallel()
	for _, interruption := range []string{
		"INSERT INTO mcp_task_versions", "CREATE TABLE IF NOT EXISTS task_assignments", "ALTER TABLE tasks",
		"ALTER TABLE task_results",
		"CREATE TABLE IF NOT EXISTS mcp_task_log", "INSERT IGNORE INTO mcp_task_store",
	} {
		t.Run(interruption, func(t *testing.T) {
			t.Parallel()
			s := serverStore(t)
			s.loadPythonTables(t)
			proxy := testkit.NewProxy(t, s.database.Server)
			proxy.SetRule(faultAt(interruption, testkit.CutAfter))
			s.connect(t, proxy.Env()...).Refused(t, "tasks_list", `{}`, "connection")
			s.play(t, s.connect(t), slices.Concat(adoptedRows,
				[]step{ok("tasks_delete", `{"id":8}`), ok("tasks_restore", `{"backup":1}`, "total", "1")})...)
		})
	}
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		s := embeddedStore(t)
		testkit.Must(t, os.MkdirAll(s.dataDir, 0o700))
		// SQLite changes tables in a transaction, so this is all that an interruption can leave.
		s.exec(t, `CREATE TABLE mcp_task_versions (id INTEGER PRIMARY KEY AUTOINCREMENT,
				version_id INTEGER NOT NULL, is_applied INTEGER NOT NULL,
				tstamp TIMESTAMP DEFAULT CURRENT_TIMESTAMP);
			INSERT INTO mcp_task_versions (version_id, is_applied) VALUES (0, 1)`)
		same(t, "the first id", create(t, s.connect(t), "a", nil), "1")
	})
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	onBothStores(t, func(t *testing.T, s *store) {
		first := s.connect(t)
		create(t, first, "a", nil)
		first.Stop()
		s.exec(t, "INSERT INTO mcp_task_versions (version_id, is_applied) VALUES (99, 1)")
		before := s.schema(t) + s.dump(t, "mcp_task_versions")
		s.play(t, s.connect(t), refused("tasks_create", `{"title":"b"}`, "newer mcp-tasks", "99", "upgrade"),
			refused("tasks_list", `{}`, "newer"))
		same(t, "the store", s.schema(t)+s.dump(t, "mcp_task_versions"), before)
	})
}

func TestTimesAreInTheStoresZone(t *testing.T) {
	t.Run("mariadb", func(t *testing.T) {
		// The server inherits the variable, and has only SYSTEM to say about its zone.
		t.Setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
		s := storeOn(t, testkit.NewServer(t).NewDatabase(t))
		client := s.connect(t)
		for _, c := range []struct{ typed, column, shown string }{
			{"2027-01-15T12:00:00Z", "2027-01-15 13:00:00", "2027-01-15T13:00:00+01:00"},
			{"2027-07-15T12:00:00Z", "2027-07-15 14:00:00", "2027-07-15T14:00:00+02:00"},
			{"2027-03-28T00:59:59Z", "2027-03-28 01:59:59", "2027-03-28T01:59:59+01:00"},
			{"2027-03-28T01:00:00Z", "2027-03-28 03:00:00", "2027-03-28T03:00:00+02:00"},
			{"2027-07-15 12:00", "2027-07-15 12:00:00", "2027-07-15T12:00:00+02:00"},
			{"15.7.2060", "2060-07-15 23:59:59", "2060-07-15T23:59:59+02:00"},
			{"1960-01-01", "1960-01-01 23:59:59", "1960-01-01T23:59:59+01:00"},
		} {
			id := create(t, client, "a", args{"due_date": c.typed})
			same(t, "the column for "+c.typed,
				testkit.Value[string](t, s.sql(t), "SELECT due_date FROM tasks WHERE id = ?", id), c.column)
			client.OK(t, "tasks_get", args{"id": id}).Want(t, "task.due_date", c.shown)
		}
		same(t, "whether created_at is the server's time",
			testkit.Value[string](t, s.sql(t),
				"SELECT MAX(ABS(TIMESTAMPDIFF(MINUTE, created_at, NOW()))) < 30 FROM tasks"), "1")
	})
	t.Run("embedded", func(t *testing.T) {
		s := embeddedStore(t)
		s.connect(t, "TZ=Asia/Tokyo").OK(t, "tasks_create", `{"title":"a","due_date":"2027-12-31"}`).Want(t,
			"task.due_date", "2027-12-31T23:59:59+09:00")
		same(t, "the column", testkit.Value[string](t, s.sql(t), "SELECT due_date FROM tasks"),
			"2027-12-31 14:59:59.000000")
	})
}
