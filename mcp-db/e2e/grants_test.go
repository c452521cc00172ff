package e2e

import (
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/dev/testkit"
)

// refusedByServer checks what an account can't do even with no guard before it.
func refusedByServer(t *testing.T, server *testkit.Server, user string, statements ...string) {
	t.Helper()
	db, err := testkit.OpenScripts(dbpool.Settings{Socket: server.Socket, User: user, Password: "change-me"})
	testkit.Must(t, err)
	defer func() { _ = db.Close() }()
	testkit.Must(t, db.Ping())
	for _, statement := range statements {
		if _, err := db.Exec(statement); err == nil || !strings.Contains(err.Error(), "denied") {
			t.Errorf("%s as %s: %v", statement, user, err)
		}
	}
}

func TestGrantFiles(t *testing.T) {
	server := testkit.NewServer(t)
	db, err := server.CreateDatabase("ki_dev")
	testkit.Must(t, err)
	defer func() { _ = db.DB.Close() }()
	db.Exec(t, `CREATE DATABASE kiXdev; CREATE TABLE kiXdev.t (id INT);
		CREATE TABLE parent (id INT PRIMARY KEY, n INT); INSERT INTO parent VALUES (1, 1); CREATE VIEW v AS SELECT *
			FROM parent`)
	for _, file := range []string{"read-only", "writer", "log"} {
		db.Exec(t, readFile(t, "../../deploy/grants/"+file+".sql"))
	}
	as := func(t *testing.T, user string, env ...string) *testkit.Client {
		return connect(t, db, append(env, "DB_SOCKET="+server.Socket, "DB_USER="+user, "DB_PASSWORD=change-me",
			"LOG_DB_NAME=mcp_audit", "LOG_DB_USER=mcp_logger", "LOG_DB_PASSWORD=change-me")...)
	}
	reads := func(t *testing.T, client *testkit.Client) {
		client.OK(t, "db_select", testkit.Args{"query": "SELECT n FROM v"}).Want(t, "data.0.n", "1")
		client.OK(t, "db_explain", testkit.Args{"query": "SELECT * FROM v WHERE n = 1"}).Want(t, "suggestions.#", "1")
		client.OK(t, "db_describe", testkit.Args{"table": "v", "show_create": true})
		client.OK(t, "db_schema", nil)
		if health := client.OK(t, "db_health", nil).Text; strings.Contains(health, `"check":"privileges"`) {
			t.Errorf("db_health finds fault with the account: %s", health)
		}
		client.OK(t, "db_stats", testkit.Args{"limit": 1}).Want(t, "logs.0.request", "db_health")
	}

	t.Run("read-only", func(t *testing.T) {
		reads(t, as(t, "mcp_reader", "MCP_DB_READ_ONLY=true"))
		refusedByServer(t, server, "mcp_reader", "DELETE FROM ki_dev.parent", "CREATE TABLE ki_dev.t (id INT)",
			"SELECT * FROM kiXdev.t")
	})
	t.Run("writer", func(t *testing.T) {
		client := as(t, "mcp_writer")
		reads(t, client)
		for _, statement := range []string{
			"CREATE TABLE child (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)",
			"ALTER TABLE child ADD n INT", "CREATE INDEX n ON child (n)", "CREATE VIEW w AS SELECT id FROM child",
		} {
			client.OK(t, "db_execute", testkit.Args{"statement": statement})
		}
		client.OK(t, "db_insert", testkit.Args{"table": "child", "data": testkit.Args{"id": 1, "p": 1, "n": 5}})
		for _, call := range []toolCall{
			{"db_update", testkit.Args{"table": "child", "where": firstRow, "data": testkit.Args{"n": 6}}},
			{"db_delete", testkit.Args{"table": "parent", "where": firstRow}},
			{"db_execute", testkit.Args{"statement": "TRUNCATE child", "confirm": true}},
			{"db_execute", testkit.Args{"statement": "DROP TABLE child", "confirm": true}},
		} {
			client.OK(t, "db_undo", testkit.Args{"undo_id": client.OK(t, call.tool, call.args).Get("undo_id")})
			client.OK(t, "db_select", testkit.Args{"query": "SELECT * FROM child"}).Want(t, "data",
				`[{"id":1,"p":1,"n":5}]`)
		}
		refusedByServer(t, server, "mcp_writer", "SELECT * FROM kiXdev.t", "DELETE FROM mcp_audit.mcp_log",
			"SELECT 1 INTO OUTFILE 'x'", "CREATE USER x")
	})
	t.Run("log", func(t *testing.T) {
		refusedByServer(t, server, "mcp_logger",
			"UPDATE mcp_audit.mcp_log SET request = ''", "DELETE FROM mcp_audit.mcp_log", "TRUNCATE mcp_audit.mcp_log",
			"SELECT * FROM ki_dev.parent")
	})
}

func TestGrantFilesOnAnApplicationsDatabase(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t, "--loose-partial-revokes=ON") // only MySQL has it
	db, err := server.CreateDatabase("my_shop")
	testkit.Must(t, err)
	defer func() { _ = db.DB.Close() }()
	db.Exec(t, shop+`CREATE DATABASE myXshop; CREATE TABLE myXshop.t (id INT); CREATE PROCEDURE myXshop.hidden() DO 1;
		CREATE PROCEDURE tidy() DO 1; CREATE FUNCTION one() RETURNS INT DETERMINISTIC RETURN 1`)
	for file, user := range map[string]string{"read-only": "mcp_reader", "writer": "mcp_writer"} {
		db.Exec(t, strings.ReplaceAll(readFile(t, "../../deploy/grants/"+file+".sql"), "ki_dev", db.Name))
		c := connect(t, db, "DB_SOCKET="+server.Socket, "DB_USER="+user, "DB_PASSWORD=change-me",
			"MCP_DB_READ_ONLY="+strconv.FormatBool(file == "read-only"))
		c.OK(t, "db_select", query("SHOW PROCEDURE STATUS")).Want(t, "row_count", "1", "data.0.Name", "tidy")
		c.OK(t, "db_select", query("SHOW FUNCTION STATUS")).Want(t, "row_count", "1", "data.0.Name", "one")
		wantFindings(t, c.OK(t, "db_health", nil), "privileges")
		refusedByServer(t, server, user, "SELECT * FROM myXshop.t", "CALL my_shop.tidy()")
		if file == "writer" {
			deleted := c.OK(t, "db_delete", testkit.Args{"table": "purchase", "where": firstRow})
			c.OK(t, "db_undo", testkit.Args{"undo_id": deleted.Get("undo_id")})
			c.Stop()
			testkit.Value[int](t, db.DB, "SELECT MAX(id) FROM "+db.Own("mcp_log"))
		}
	}
}
