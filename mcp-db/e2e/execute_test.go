package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func ddl(sql string, confirm bool) testkit.Args {
	return testkit.Args{"statement": sql, "confirm": confirm}
}

func TestSchemaChangesThatDestroyDataAskFirst(t *testing.T) {
	const table = `DROP TABLE IF EXISTS t, u; CREATE TABLE t (id INT PRIMARY KEY, n INT, m DECIMAL(6,2), d DOUBLE,
		at DATETIME(3), s VARCHAR(9),
			e ENUM('a','b'), x TEXT, v INT AS (n + 1) VIRTUAL) CHARSET utf8mb4 PARTITION BY LIST (id) (PARTITION p
				VALUES IN (1), PARTITION q VALUES IN (2, 3), PARTITION r VALUES IN (4));`
	const rows = "INSERT INTO t (id, n, m, d, at, s, e) VALUES " +
		"(1, 1, 1.25, 0.1, '2026-01-01 10:00:00.5', '1.5', 'a'), " +
		"(2, 1, 1, 1, NULL, '1 ', 'a'), (3, 1, 1, 1, NULL, '1', 'a');" +
		"UPDATE t SET x = SPACE(300) WHERE id = 2"
	db := testkit.NewDatabase(t)
	c := connect(t, db)
	statements := map[string]string{ // to the text of the denial, if any
		"DROP TABLE t":                         "3 rows at stake. It can be undone",
		"DROP TABLE IF EXISTS u, t":            "3 rows",
		"TRUNCATE t":                           "can be undone",
		"ALTER TABLE t ADD z INT, DROP s":      `drops the column "s"`,
		"ALTER TABLE t DROP PARTITION q":       "2 rows at stake",
		"ALTER TABLE t TRUNCATE PARTITION ALL": "3 rows",
		"ALTER TABLE t REORGANIZE PARTITION q INTO (PARTITION z VALUES IN (2))": "2 rows",
		"ALTER TABLE t MODIFY m DEC(6,1)":                                       "round",
		"ALTER TABLE t CHANGE m whole INTEGER":                                  "round",
		"ALTER TABLE t MODIFY d FLOAT":                                          "round",
		"ALTER TABLE t MODIFY at DATETIME":                                      "round",
		"ALTER TABLE t MODIFY s CHAR(9)":                                        "cut",
		"ALTER TABLE t MODIFY s DECIMAL(5)":                                     "round",
		"ALTER TABLE t MODIFY m DECIMAL(6,2) AS (n) STORED":                     "computed",

		"ALTER TABLE t MODIFY m NUMERIC(9,4), MODIFY n BIGINT, MODIFY at DATETIME(6)": "",
		"ALTER TABLE t MODIFY s VARCHAR(5), MODIFY e ENUM('c','b','a')":               "",
		"ALTER TABLE t CHANGE d real_one REAL, MODIFY m VARCHAR(20)":                  "",
		"ALTER TABLE t MODIFY x VARCHAR(300)":                                         "",
		"ALTER TABLE t MODIFY id INT AUTO_INCREMENT":                                  "",
		"ALTER TABLE t DROP v":                                                        "",
		"ALTER TABLE t DROP PARTITION r":                                              "",
		"CREATE INDEX i ON t (n)":                                                     "",
		"RENAME TABLE t TO u":                                                         "",
		"DROP TABLE IF EXISTS u":                                                      "",
	}
	if !db.Server.IsMySQL {
		statements["CREATE OR REPLACE TABLE t (id INT)"] = "replaces the table"
		statements["ALTER IGNORE TABLE t ADD UNIQUE (id, n)"] = "IGNORE"
		statements["ALTER TABLE t MODIFY x TINYTEXT"] = "white space"
		statements["ALTER TABLE t MODIFY x VARCHAR(299)"] = "white space"
		statements["ALTER TABLE t DROP COLUMN IF EXISTS nothing"] = ""
	}
	for sql, denial := range statements {
		db.Exec(t, table)
		c.OK(t, "db_execute", ddl(sql, false))
		db.Exec(t, table+rows)
		if denial != "" {
			refusedWhole(t, db, c, "db_execute", ddl(sql, false), denial, "confirm: true").Want(t, "status", "denied")
		}
		c.OK(t, "db_execute", ddl(sql, denial != ""))
	}
	// These need no confirm because the server itself refuses to cut a value.
	db.Exec(t, table+rows+"; UPDATE t SET x = REPEAT('😀', 300)")
	for _, sql := range []string{"MODIFY x TINYTEXT", "MODIFY x VARCHAR(9)", "MODIFY x TEXT CHARSET latin1",
		"CONVERT TO CHARACTER SET latin1", "MODIFY x TINYBLOB"} {
		refusedWhole(t, db, c, "db_execute", ddl("ALTER TABLE t "+sql, false), "x")
	}
	db.Exec(t, "CREATE TABLE u (id INT PRIMARY KEY, at TIMESTAMP NULL); INSERT INTO u VALUES (0, NULL)")
	const makesUp = "ALTER TABLE u MODIFY id INT AUTO_INCREMENT, MODIFY at TIMESTAMP NOT NULL"
	refusedWhole(t, db, c, "db_execute", ddl(makesUp, false), "renumbers", "replaces NULLs")
	c.Refused(t, "db_execute", ddl("TRUNCATE tt", true), "nearest names: t")
}

// watched has all that the undo of a DROP or TRUNCATE must bring back, and a trigger that it must not fire.
const watched = `CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1); CREATE TABLE fired (n INT);
	CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, p INT, s VARCHAR(9) COMMENT 'a;b', UNIQUE KEY named (s),
		CONSTRAINT filled CHECK (s <> ''),
		FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE) AUTO_INCREMENT = 50;
	INSERT INTO t VALUES (1, 1, 'a'), (2, NULL, 'b');
	CREATE TRIGGER second BEFORE INSERT ON t FOR EACH ROW BEGIN SET NEW.s = CONCAT(NEW.s, 'it''s');
		INSERT INTO fired VALUES (1); END;
	SET @mode = @@sql_mode, sql_mode = 'ANSI_QUOTES';
	CREATE TRIGGER first BEFORE INSERT ON t FOR EACH ROW PRECEDES second BEGIN SET NEW."s" = 'é'; END;
	SET sql_mode = @mode;
	CREATE TRIGGER gone AFTER DELETE ON t FOR EACH ROW INSERT INTO fired VALUES (2);`

// wholeState is the rows of every table, and the definition and triggers of t.
func wholeState(t *testing.T, db *testkit.Database) string {
	t.Helper()
	var name, definition string
	_ = db.DB.QueryRow("SHOW CREATE TABLE t").Scan(&name, &definition) // it may be dropped
	var triggers []string
	testkit.Must(t, db.DB.Select(&triggers, `SELECT CONCAT_WS(' ', TRIGGER_NAME, ACTION_ORDER, ACTION_STATEMENT,
		SQL_MODE, DEFINER, COLLATION_CONNECTION)
		FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE() ORDER BY 1`))
	return checksums(t, db) + definition + strings.Join(triggers, "\n")
}

func TestDropAndTruncateAreUndoneWhole(t *testing.T) {
	db := newDatabase(t, watched)
	c := connect(t, db)
	before := wholeState(t, db)
	for _, sql := range []string{"DROP TABLE t", "TRUNCATE TABLE t", "DROP TABLE t, fired, parent"} {
		r := c.OK(t, "db_execute", ddl(sql, true))
		c.OK(t, "db_undo", undoOf(r)).Want(t, "restored_rows", r.Get("affected_rows"))
		if after := wholeState(t, db); after != before {
			t.Errorf("after %s and its undo:\n%s\nwant:\n%s", sql, after, before)
		}
	}
	refusedWhole(t, db, c, "db_execute", ddl("TRUNCATE parent", true), "foreign key")
	c.OK(t, "db_undo", `{}`).Want(t, "changes.#", "3")

	// A failed undo leaves the triggers in place, and can be tried again.
	emptied := c.OK(t, "db_execute", ddl("TRUNCATE t", true))
	db.Exec(t, "INSERT INTO t (id) VALUES (2)")
	taken := wholeState(t, db)
	c.Refused(t, "db_undo", undoOf(emptied), "has changed since")
	if after := wholeState(t, db); after != taken {
		t.Errorf("after a refused undo:\n%s\nwant:\n%s", after, taken)
	}
	db.Exec(t, "DELETE FROM t; DELETE FROM fired")
	c.OK(t, "db_undo", undoOf(emptied))
	if after := wholeState(t, db); after != before {
		t.Errorf("after the second try:\n%s\nwant:\n%s", after, before)
	}
}

func TestADryRunForeseesWhatStopsADropOrItsUndo(t *testing.T) {
	db := newDatabase(t, family)
	c := connect(t, db)
	truncated := c.OK(t, "db_execute", ddl("TRUNCATE d", true)).Get("undo_id")
	db.Exec(t, "INSERT INTO d VALUES (2, NULL)")
	for _, dry := range []bool{true, false} {
		for _, sql := range []string{"DROP TABLE b", "TRUNCATE b"} {
			refusedWhole(t, db, c, "db_execute", testkit.Args{"statement": sql, "dry_run": dry},
				"a foreign key of c refers to it")
		}
		refusedWhole(t, db, c, "db_undo", testkit.Args{"undo_id": truncated, "dry_run": dry}, "unique value of `id`")
	}
}

func TestDropKeepsWhatADefinitionCannotPrint(t *testing.T) {
	db := newDatabase(t, `CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1);
		CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, p INT, e ENUM('a','😀'), s VARCHAR(3) DEFAULT '😎', KEY (p),
			FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE SET NULL) AUTO_INCREMENT = 9;
		INSERT INTO t (id, p, e) VALUES (1, 1, '😀')`)
	c := connect(t, db)
	before := wholeState(t, db)
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl("DROP TABLE t", true))))
	if after := wholeState(t, db); after != before {
		t.Errorf("got:\n%s\nwant:\n%s", after, before)
	}
	c.OK(t, "db_insert", `{"table":"t","data":{"e":"😀"}}`)
	wantValue(t, db, "SELECT CONCAT(e, s) FROM t WHERE id = 9", "😀😎")
}

func TestDropByAModestAccount(t *testing.T) {
	db := newDatabase(t, watched+"SET GLOBAL log_bin_trust_function_creators = 1")
	const rights = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, REFERENCES, TRIGGER"
	refusedWhole(t, db, connect(t, db, accountWith(t, db, rights+" ON *")...), "db_execute",
		ddl("DROP TABLE t", false), "cannot be undone", "LOCK TABLES")
	c := connect(t, db, accountWith(t, db, rights+", LOCK TABLES ON *")...)
	before := checksums(t, db)
	for _, sql := range []string{"TRUNCATE t", "DROP TABLE t"} {
		r := c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl(sql, true))))
		if !strings.Contains(r.Get("note"), "now run as it") {
			t.Errorf("no word of the definer in %s", r.Text)
		}
		wantValue(t, db, "SELECT COUNT(*) FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()", "3")
	}
	if after := checksums(t, db); after != before {
		t.Errorf("%s became %s", before, after)
	}
}

func TestAnUndoRemovesNoTriggerThatItCouldNotPutBack(t *testing.T) {
	db := testkit.NewServer(t, "--log-bin=binlog", "--server-id=1").NewDatabase(t)
	db.Exec(t, watched)
	c := connect(t, db, accountWith(t, db, "ALL ON *")...)
	const state = "SELECT CONCAT((SELECT COUNT(*) FROM t), ' rows, ', COUNT(*), ' triggers') " +
		"FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = DATABASE()"
	for _, step := range []struct{ sql, reason, meanwhile string }{
		{"TRUNCATE t", "Nothing was changed", "0 rows, 3 triggers"},
		{"DROP TABLE t", "without its triggers", "2 rows, 0 triggers"},
	} {
		db.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 0")
		c.Refused(t, "db_execute", ddl(step.sql, false), "must create the triggers",
			"log_bin_trust_function_creators switched on")
		c.OK(t, "db_execute", testkit.Args{"statement": step.sql, "dry_run": true}).Want(t, "undoable", "false")
		undo := undoOf(c.OK(t, "db_execute", ddl(step.sql, true)))
		c.Refused(t, "db_undo", undo, step.reason, "log_bin_trust_function_creators switched on")
		wantValue(t, db, state, step.meanwhile)
		db.Exec(t, "SET GLOBAL log_bin_trust_function_creators = 1")
		c.OK(t, "db_undo", undo)
		wantValue(t, db, state, "2 rows, 3 triggers")
		c.Refused(t, "db_execute", ddl(step.sql, false), "It can be undone")
	}
}

func TestABlockedSchemaChangeReportsProgressAndGivesUp(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT)")
	c := connect(t, db)
	holder := db.DB.MustBegin()
	holder.MustExec("SELECT * FROM t")
	c.Refused(t, "db_execute", ddl("ALTER TABLE t ADD n INT", false), "Lock wait timeout", "do not queue")
	testkit.Must(t, holder.Rollback())
	if len(c.Progress()) == 0 {
		t.Error("no progress was reported")
	}
}
