package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestUndoRefusesWhatHasChangedSince(t *testing.T) {
	const update, remove, add = `db_update "table":"a","where":{"id":[1,2]},"data":{"n":5}`,
		`db_delete "table":"a","where":{"id":1}`,
		`db_insert "table":"a","data":{"id":4,"code":"four"}`
	for _, c := range []struct{ call, since, reason string }{
		{update, "UPDATE a SET n = 6 WHERE id = 2", `row id=2 of table "a" has changed since`},
		{update, "UPDATE a SET n = NULL WHERE id = 1", `[n: old 0, written 5, present null]`},
		{update, "DELETE FROM a WHERE id = 2", "it was deleted"},
		{update, "ALTER TABLE a DROP n", `column "n" of table "a" is gone`},
		{update, "ALTER TABLE a MODIFY n DECIMAL(5,2)", "is now decimal(5,2)"},
		{update, "RENAME TABLE a TO z", `table "a" is gone`},
		{update, "CREATE TRIGGER x BEFORE UPDATE ON a FOR EACH ROW SET NEW.n = NEW.n + 1", `trigger "x" would alter`},
		{update, "CREATE TRIGGER x AFTER UPDATE ON a FOR EACH ROW DELETE FROM c", `trigger "x"`},
		{remove, "INSERT INTO a VALUES (1, 'uno', 0)", "id=1"},
		{remove, "INSERT INTO a VALUES (8, 'one', 0)", "unique value"},
		{remove, "UPDATE d SET code = 'two' WHERE id = 1", `row id=1 of table "d" has changed since`},
		{remove, "CREATE TRIGGER x BEFORE INSERT ON c FOR EACH ROW SET NEW.id = NEW.id + 5", `trigger "x" would alter`},
		{add, "INSERT INTO b (a, k) VALUES (4, 1)", `rows of table "b" have come to refer to it (a=4)`},
		{add, "INSERT INTO d VALUES (4, 'FOUR')", `rows of table "d"`},
		{`db_update "table":"a","where":{"id":1},"data":{"id":7}`, "INSERT INTO b (a, k) VALUES (7, 9)",
			`rows of table "b"`},
		{`db_delete "table":"c","where":{"a":2}`, "DELETE FROM a WHERE id = 2", "a row that is gone (a=2, k=1)"},
		{`db_execute "statement":"DROP TABLE c","confirm":true`, "DELETE FROM a WHERE id = 2", "a row that is gone"},
		{`db_execute "statement":"DROP TABLE c","confirm":true`, "CREATE TABLE c (n INT)", "exists again"},
		{`db_execute "statement":"TRUNCATE c","confirm":true`, "INSERT INTO c VALUES (1, 2, 1)", "unique value"},
		{`db_execute "statement":"TRUNCATE c","confirm":true`, "ALTER TABLE c MODIFY id FLOAT", "could round"},
		{update, "UPDATE mcp_undo SET created_at = created_at - INTERVAL 8 DAY", "expired"},
		{update, "UPDATE mcp_undo SET format_version = 3", "newer version"},
		{update, "DELETE FROM mcp_undo WHERE seq = 2", "damaged"},
	} {
		db := newDatabase(t, family)
		client := connect(t, db)
		tool, args, _ := strings.Cut(c.call, " ")
		r := client.OK(t, tool, "{"+args+"}")
		db.Exec(t, strings.ReplaceAll(c.since, "mcp_undo", db.Own("mcp_undo")))
		refusedWhole(t, db, client, "db_undo", undoOf(r), c.reason)
		wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_undo")+" WHERE state <> 'done'", "0")
		client.Stop()
	}
}

func TestAddedColumnsAreNoObstacle(t *testing.T) {
	db := newDatabase(t, family)
	c := connect(t, db)
	updated := c.OK(t, "db_update", `{"table":"a","where":{"id":1},"data":{"n":5}}`)
	deleted := c.OK(t, "db_delete", `{"table":"a","where":{"id":3}}`)
	emptied := c.OK(t, "db_execute", `{"statement":"TRUNCATE d","confirm":true}`)
	db.Exec(t, `ALTER TABLE a ADD x INT NOT NULL FIRST, ADD at DATETIME DEFAULT '2001-01-01' ON UPDATE `+
		`CURRENT_TIMESTAMP, MODIFY n BIGINT; UPDATE a SET x = 4, at = at;
		ALTER TABLE d ADD x INT NOT NULL; INSERT INTO d VALUES (9, NULL, 1)`)
	for _, r := range []testkit.Reply{updated, deleted, emptied} {
		c.OK(t, "db_undo", undoOf(r))
	}
	wantValue(t, db, "SELECT GROUP_CONCAT(id, n, x, YEAR(at) ORDER BY id) FROM a", "1042001,2042001,3002001")
	wantValue(t, db, "SELECT GROUP_CONCAT(id, x ORDER BY id) FROM d", "10,20,30,91")
}

func TestAWriteThatCannotBeUndoneAsksFirst(t *testing.T) {
	const keyed = "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1); " +
		"CREATE TABLE other (n INT); SET GLOBAL log_bin_trust_function_creators = 1;"
	const add, update, remove = `db_insert "data":{"id":2}`, `db_update "where":{"id":1},"expressions":{"n":"n + 1"}`,
		`db_delete "where":{"id":1}`
	hiddenTables := "SELECT on `"
	if testkit.SharedServer(t).IsMySQL { // it shows every account every foreign key
		hiddenTables = "no right to write the journal"
	}
	for _, c := range []struct {
		schema, reason string
		calls, grants  []string
	}{
		{schema: "CREATE TABLE t (id INT UNIQUE, n INT); INSERT INTO t VALUES (1, 1)", reason: "no primary key",
			calls: []string{add, update, remove}},
		{schema: keyed + "ALTER TABLE t ENGINE=MyISAM", reason: "no transactions",
			calls: []string{add, update, remove}},
		{schema: keyed + "CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW INSERT INTO other VALUES (1)",
			reason: `trigger "x"`, calls: []string{add, remove}},
		{schema: keyed + `CREATE FUNCTION f() RETURNS INT BEGIN INSERT INTO other VALUES (1); RETURN 1; END;
			CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET @n = f()`, reason: `trigger "x"`,
			calls: []string{update}},
		{schema: keyed + "CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET NEW.n = OLD.n + 5",
			reason: "would alter", calls: []string{update}},
		{schema: keyed + "CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET NEW.id = 8", reason: "sets the key",
			calls: []string{update}},
		{schema: keyed + "CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.n = UNIX_TIMESTAMP(); " +
			"DELETE FROM t; INSERT INTO t (id) VALUES (1)",
			reason: "would alter", calls: []string{remove}},
		{schema: keyed + "CREATE TRIGGER x BEFORE DELETE ON t FOR EACH ROW SIGNAL SQLSTATE '45000'",
			reason: "rejects the undo", calls: []string{add}},
		{schema: keyed + "CREATE TABLE k (t INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE); " +
			"INSERT INTO k VALUES (1)", reason: `table "k" has no primary key`, calls: []string{remove}},
		{schema: keyed + "CREATE TABLE k (id INT PRIMARY KEY, t INT, " +
			"FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO k SELECT n, 1 FROM " + numbers(100000),
			reason: "more than 100000 rows", calls: []string{remove}},
		{schema: keyed + "CREATE TRIGGER x AFTER UPDATE ON t FOR EACH ROW INSERT INTO other VALUES (1)",
			grants: []string{"SELECT, INSERT, UPDATE, DELETE, CREATE ON *"}, reason: "trigger",
			calls: []string{update}},
		{schema: keyed, grants: []string{"INSERT ON t"}, reason: "may not read", calls: []string{add}},
		{schema: keyed, grants: []string{"INSERT, SELECT (id) ON t"}, reason: "may not read", calls: []string{add}},
		{schema: keyed, grants: []string{"SELECT, INSERT, UPDATE, DELETE, TRIGGER ON t"},
			reason: "no right to write the journal", calls: []string{add, update}},
		{schema: keyed, grants: []string{"SELECT, INSERT, UPDATE, DELETE, TRIGGER ON t"}, reason: hiddenTables,
			calls: []string{remove}},
		{schema: keyed, grants: []string{"SELECT, INSERT, UPDATE, CREATE, TRIGGER ON *"},
			reason: "a right that the undo needs", calls: []string{add}},
		{schema: keyed, grants: []string{"SELECT, INSERT, UPDATE, DELETE, TRIGGER ON *"},
			reason: "no right to write the journal", calls: []string{add}},
	} {
		db := newDatabase(t, c.schema)
		var env []string
		if c.grants != nil {
			env = accountWith(t, db, c.grants...)
		}
		client := connect(t, db, env...)
		for _, call := range c.calls {
			tool, args, _ := strings.Cut(call, " ")
			refusedWhole(t, db, client, tool, `{"table":"t",`+args+`}`, "cannot be undone", c.reason,
				"confirm: true").Want(t, "status", "denied")
			before := checksums(t, db)
			client.OK(t, tool, `{"table":"t","confirm":true,`+args+`}`).Want(t, "undo_id", "")
			if checksums(t, db) == before {
				t.Errorf("with confirm, %s changed nothing on %s", call, c.schema)
			}
		}
		if c.grants == nil {
			client.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
		}
		client.Stop()
	}
}

func TestAZeroThatAsksForTheNextIDIsNotTheRowWithIDZero(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT); INSERT INTO t VALUES (1); "+
		"UPDATE t SET id = 0")
	c := connect(t, db)
	for _, sql := range []string{
		"INSERT INTO t VALUES (0), ('0')", "REPLACE INTO t VALUES (0)", "INSERT INTO t SELECT id FROM t",
		"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; DELETE FROM t; INSERT INTO t VALUES (0)",
	} {
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script(sql))))
		wantValue(t, db, "SELECT GROUP_CONCAT(id) FROM t", "0")
	}
}

func TestATriggerThatSetsAColumnIsReportedPlainly(t *testing.T) {
	c := connect(t, newDatabase(t,
		`CREATE TABLE t (id INT PRIMARY KEY, n INT, edits INT); INSERT INTO t VALUES (1, 1, 0);
		CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET NEW.edits = OLD.edits + 1`))
	c.OK(t, "db_update", `{"table":"t","where":{"id":1},"data":{"n":2},"dry_run":true}`).Want(t, "sample.after",
		`[{"id":1,"n":2}]`)
	c.Refused(t, "db_update", `{"table":"t","where":{"id":1},"data":{"n":2}}`,
		`would alter a restored row of table "t"`)
}

func TestJSONThatTextCannotHoldAsksFirstOnMySQL(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT, j JSON); INSERT INTO t VALUES (1, 1, "+
		"JSON_OBJECT('price', 1.50))")
	c := connect(t, db)
	before := checksums(t, db)
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_update", `{"table":"t","where":{"id":1},"data":{"n":2}}`)))
	if db.Server.IsMySQL {
		c.Refused(t, "db_delete", `{"table":"t","where":{"id":1}}`, "holds JSON", "confirm")
	} else {
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_delete", `{"table":"t","where":{"id":1}}`)))
	}
	if after := checksums(t, db); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestCascadesAndUndoObeyThePolicy(t *testing.T) {
	db := newDatabase(t, family)
	readOnly := connect(t, db, policyVariable(t, fmt.Sprintf(`{"read_only_tables":{%q:["c"]}}`, db.Name)))
	hiding := connect(t, db, policyVariable(t, fmt.Sprintf(`{"allowed_tables":{%q:["a","b","d"]}}`, db.Name)))
	for c, reason := range map[*testkit.Client]string{readOnly: `table "c"`, hiding: "the table is not allowed"} {
		refusedWhole(t, db, c, "db_delete", `{"table":"a","where":{"id":1},"confirm":true}`, "protected table", reason)
		refusedWhole(t, db, c, "db_update", `{"table":"a","where":{"id":1},"data":{"id":5},"confirm":true}`,
			"protected table", reason)
		c.OK(t, "db_update", `{"table":"a","where":{"id":1},"data":{"id":1,"n":4}}`)
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_delete", `{"table":"a","where":{"id":3}}`)))
	}
	open := connect(t, db)
	deleted := open.OK(t, "db_delete", `{"table":"a","where":{"id":1}}`).Want(t, "cascades.#", "3")
	open.OK(t, "db_delete", `{"table":"c","where":{"a":2}}`)
	refusedWhole(t, db, readOnly, "db_undo", undoOf(deleted), "today's policy", "read-only")
	hiding.OK(t, "db_undo", `{}`).Want(t, "changes.0.table", "a")

	// Past the cap, rows are no longer followed, but the tables beyond them are still protected.
	db.Exec(t, "INSERT INTO b (a, k) SELECT 3, n FROM "+numbers(100000)+"; INSERT INTO c VALUES (3, 100000, 1)")
	refusedWhole(t, db, readOnly, "db_delete", `{"table":"a","where":{"id":3},"confirm":true}`, "protected table")
}

func TestCascadesAreFoundInOtherDatabasesAndWithoutProcess(t *testing.T) {
	other := testkit.NewDatabase(t)
	db := newDatabase(t, family+"RENAME TABLE c TO `größe-c`")
	db.Exec(t, "CREATE TABLE "+other.Name+".e (id INT PRIMARY KEY, FOREIGN KEY (id) REFERENCES "+db.Name+
		".a (id) ON DELETE CASCADE); INSERT INTO "+other.Name+".e VALUES (2)")
	before := checksums(t, db) + checksums(t, other)
	refusedWhole(t, db, connect(t, db), "db_delete", `{"table":"a","where":{"id":2}}`, "protected table")
	both := connect(t, db, "MCP_DB_DATABASES="+db.Name+","+other.Name)
	both.OK(t, "db_undo", undoOf(both.OK(t, "db_delete", `{"table":"a","where":{"id":2}}`))).Want(t, "restored_rows",
		"5")
	after := checksums(t, other)
	db.Exec(t, "DROP TABLE "+other.Name+".e")
	modest := connect(t, db, accountWith(t, db, "SELECT, INSERT, UPDATE, DELETE, CREATE, TRIGGER ON *")...)
	modest.OK(t, "db_undo", undoOf(modest.OK(t, "db_delete", `{"table":"a","where":{"id":1}}`))).Want(t,
		"restored_rows", "7")
	if after = checksums(t, db) + after; after != before {
		t.Errorf("%s became %s", before, after)
	}
}
