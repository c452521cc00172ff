package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// ownTables lists our tables in a database and in those whose names start with its name.
func ownTables(t *testing.T, db *testkit.Database) string {
	t.Helper()
	found := testkit.Value[string](t, db.DB, `SELECT COALESCE(GROUP_CONCAT(TABLE_SCHEMA, '.', TABLE_NAME
		ORDER BY TABLE_NAME, TABLE_SCHEMA), '') FROM information_schema.TABLES
		WHERE TABLE_NAME IN ('mcp_log', 'mcp_undo') AND SUBSTRING_INDEX(TABLE_SCHEMA, '_', 1) = ?`, db.Name)
	return strings.ReplaceAll(found, db.Name, "app")
}

func TestOurTablesStayOutOfTheApplicationsDatabase(t *testing.T) {
	t.Parallel()
	const oldLog = `CREATE TABLE mcp_log (id INT AUTO_INCREMENT PRIMARY KEY, timestamp DATETIME, client_name TEXT,
		request TEXT, status ENUM('success', 'error', 'denied'), duration_ms INT, error_message TEXT)`
	const account = "CREATE USER DB IDENTIFIED BY 'p'; GRANT ALL ON DB.* TO DB; GRANT PROCESS ON *.* TO DB"
	for name, c := range map[string]struct{ setUp, env, want string }{
		"by default":    {"", "", "app_mcp.mcp_log,app_mcp.mcp_undo"},
		"already there": {oldLog, "", "app.mcp_log,app_mcp.mcp_undo"},
		"no right":      {account, "DB_USER=DB DB_PASSWORD=p", "app.mcp_log,app.mcp_undo"},
		"a right to create it": {account + "; GRANT ALL ON DB_mcp.* TO DB", "DB_USER=DB DB_PASSWORD=p",
			"app_mcp.mcp_log,app_mcp.mcp_undo"},
		"chosen": {oldLog, "LOG_DB_NAME=DB_a MCP_DB_UNDO_DATABASE=DB_b", "app.mcp_log,app_a.mcp_log,app_b.mcp_undo"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testkit.NewDatabase(t)
			db.Exec(t, strings.ReplaceAll("CREATE TABLE t (id INT PRIMARY KEY);"+c.setUp, "DB", db.Name))
			client := connect(t, db, strings.Fields(strings.ReplaceAll(c.env, "=DB", "="+db.Name))...)
			written := client.OK(t, "db_insert", `{"table":"t","data":{"id":1}}`)
			client.OK(t, "db_undo", `{"undo_id":`+written.Get("undo_id")+`}`)
			client.OK(t, "db_stats", nil).Want(t, "summary.total", "2")
			if got := ownTables(t, db); got != c.want {
				t.Errorf("our tables are %s, want %s", got, c.want)
			}
		})
	}
}

func TestNoToolReachesOurDatabaseEvenIfItIsListed(t *testing.T) {
	t.Parallel()
	db := testkit.NewDatabase(t)
	c := connect(t, db, "MCP_DB_DATABASES="+db.Name+","+db.Name+"_mcp")
	c.OK(t, "db_stats", nil)
	c.OK(t, "db_stats", nil).Want(t, "count", "1")
	c.Refused(t, "db_select", query("SELECT * FROM "+db.Own("mcp_log")), "not allowed")
	c.Refused(t, "db_tables", testkit.Args{"database": db.Name + "_mcp"}, "not allowed")
	if listed := c.OK(t, "db_databases", nil).Text; strings.Contains(listed, "_mcp") {
		t.Errorf("db_databases gave %s", listed)
	}
	enums := "SELECT COUNT(*) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND DATA_TYPE = 'enum'"
	if testkit.Value[int](t, db.DB, enums, db.Name+"_mcp") != 0 {
		t.Error("mcp_log has an ENUM")
	}
}

func TestAReadOnlyServerCreatesNothingAndReadsItsOwnFile(t *testing.T) {
	t.Parallel()
	db, other, home := testkit.NewDatabase(t), testkit.NewDatabase(t), "HOME="+t.TempDir()
	neighbour := connect(t, other, "MCP_DB_READ_ONLY=true", home)
	neighbour.OK(t, "db_select", query("SELECT 'other project'"))
	neighbour.Stop()

	c := connect(t, db, "MCP_DB_READ_ONLY=true", home)
	c.OK(t, "db_select", query("SELECT 1"))
	c.Refused(t, "db_select", query("DELETE FROM t"))
	c.OK(t, "db_stats", nil).Want(t, "logs.0.status", "denied", "logs.#", "2", "summary.by_tool.db_select", "2")
	c.OK(t, "db_stats", `{"before_id":2}`).Want(t, "logs.0.request", "db_select query=SELECT 1")
	c.Stop()
	if got := ownTables(t, db); got != "" || c.Stderr() != "" {
		t.Errorf("it created %q and said %q", got, c.Stderr())
	}

	told := connect(t, db, "MCP_DB_READ_ONLY=true", "LOG_DB_NAME="+db.Name+"_audit")
	told.OK(t, "db_stats", nil)
	if got := ownTables(t, db); got != "app_audit.mcp_log" {
		t.Errorf("with LOG_DB_NAME it created %q", got)
	}
}

func TestStatsAndErrorsNameNothingThatThePolicyHides(t *testing.T) {
	t.Parallel()
	other := newDatabase(t, "CREATE TABLE payroll (id INT)")
	db := newDatabase(t, `CREATE TABLE person (id INT PRIMARY KEY); INSERT INTO person VALUES (1);
		CREATE TABLE diagnosis (id INT PRIMARY KEY, patient INT, FOREIGN KEY (patient) REFERENCES person (id));
		INSERT INTO diagnosis VALUES (1, 1)`)
	wide := connect(t, db, "MCP_DB_DATABASES="+db.Name+","+other.Name)
	wide.OK(t, "db_select", query("SELECT patient FROM `diagnosis`"))
	wide.OK(t, "db_select", query("SELECT * FROM "+other.Name+".payroll"))
	wide.OK(t, "db_describe", testkit.Args{"database": other.Name, "table": "payroll"})
	wide.OK(t, "db_select", query("SELECT id AS diagnosis_count FROM person"))
	wide.Stop()

	c := connect(t, db, policyVariable(t, `{"allowed_tables":{"`+db.Name+`":["person"]}}`))
	shown := c.OK(t, "db_stats", nil).
		Want(t, "logs.0.request", "db_select query=SELECT id AS diagnosis_count FROM person").Text
	shown = strings.Replace(shown, "diagnosis_count", "", 1)
	shown += c.Refused(t, "db_execute", `{"statement":"ALTER TABLE person MODIFY id BIGINT","confirm":true}`,
		"foreign key").Text
	shown += c.Refused(t, "db_execute", `{"statement":"DROP TABLE person","confirm":true}`, "foreign key").Text
	shown += c.Refused(t, "db_delete", `{"table":"person","where":{"id":1},"confirm":true}`, "foreign key").Text
	for _, name := range []string{"diagnosis", "patient", "payroll", other.Name + `"`, other.Name + "."} {
		if strings.Contains(shown, name) {
			t.Errorf("%s shows in %s", name, shown)
		}
	}
}
