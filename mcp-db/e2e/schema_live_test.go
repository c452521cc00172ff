package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const ledger = `CREATE TABLE owner (id INT PRIMARY KEY); INSERT INTO owner VALUES (1), (2);
	CREATE TABLE t (id INT PRIMARY KEY, o INT, n INT NOT NULL, m DECIMAL(6,3), s VARCHAR(10) NOT NULL DEFAULT 'none',
		UNIQUE KEY one (n), CONSTRAINT owned FOREIGN KEY (o) REFERENCES owner (id));
	INSERT INTO t VALUES (1, 1, 1, 1.234, 'abcdefghij'), (2, 2, 2, 5.678, 'b');`

func TestAnUndoKeepsWhatTheApplicationWroteMeanwhile(t *testing.T) {
	const all = "SELECT GROUP_CONCAT(CONCAT_WS(' ', id, n, m, s) ORDER BY id) FROM t"
	for _, c := range []struct{ sql, since, want string }{
		{
			"ALTER TABLE t DROP s",
			"INSERT INTO t VALUES (3, 1, 3, 3); DELETE FROM t WHERE id = 2; UPDATE t SET n = n + 5",
			"1 6 1.234 abcdefghij,3 8 3.000 none",
		},
		{
			"ALTER TABLE t MODIFY m DECIMAL(6,1)",
			"UPDATE t SET m = 9.5 WHERE id = 2; INSERT INTO t VALUES (3, 1, 3, 0.5, 'c')",
			"1 1 1.234 abcdefghij,2 2 9.500 b,3 3 0.500 c",
		},
		{
			"ALTER TABLE t ADD z INT DEFAULT 4, CHANGE n k BIGINT NOT NULL",
			"INSERT INTO t (id, k) VALUES (3, 3); ALTER TABLE t ADD theirs INT AFTER o, ADD KEY (theirs)",
			"1 1 1.234 abcdefghij,2 2 5.678 b,3 3 none",
		},
		{"ALTER TABLE t MODIFY id DECIMAL(6,0), MODIFY m DECIMAL(6,0)", "DO 0", "1 1 1.234 abcdefghij,2 2 5.678 b"},
		{"TRUNCATE t", "INSERT INTO t (id, n) VALUES (3, 3)", "1 1 1.234 abcdefghij,2 2 5.678 b,3 3 none"},
		{"RENAME TABLE t TO u", "DELETE FROM u WHERE id = 1", "2 2 5.678 b"},
	} {
		db := newDatabase(t, ledger)
		client := connect(t, db)
		done := client.OK(t, "db_execute", ddl(c.sql, true))
		db.Exec(t, c.since)
		undone := client.OK(t, "db_undo", undoOf(done))
		wantValue(t, db, all, c.want)
		if strings.Contains(undone.Text, "(1) have the default") != strings.Contains(c.sql, "DROP") {
			t.Errorf("%s: the note on new rows is wrong: %s", c.sql, undone.Text)
		}
		if strings.Contains(c.since, "theirs") {
			wantValue(t, db, "SELECT COUNT(*) FROM t FORCE INDEX (theirs) WHERE theirs IS NULL", "3")
		}
		client.Stop()
	}
}

// Each undo is refused for the reason, changes nothing, and works once the remedy is applied.
func TestASchemaUndoThatCannotWorkSaysWhatToDo(t *testing.T) {
	for _, c := range []struct{ sql, since, reason, remedy string }{
		{
			"TRUNCATE t", "ALTER TABLE t MODIFY s VARCHAR(3) NOT NULL DEFAULT '', ADD z INT NOT NULL", "would not hold",
			"ALTER TABLE t MODIFY s VARCHAR(10) NOT NULL DEFAULT 'none', DROP z",
		},
		{"TRUNCATE t", "ALTER TABLE t ADD CONSTRAINT big CHECK (n > 1)", "check", "ALTER TABLE t DROP CONSTRAINT big"},
		{
			"DROP TABLE t", "CREATE TABLE u (o INT, CONSTRAINT owned FOREIGN KEY (o) REFERENCES owner (id))",
			`constraint named "owned"`, "DROP TABLE u",
		},
		{"ALTER TABLE t DROP KEY one", "INSERT INTO t (id, n) VALUES (3, 1)", "duplicate",
			"DELETE FROM t WHERE id = 3"},
		{
			"ALTER TABLE t DROP FOREIGN KEY owned", "INSERT INTO t (id, o, n) VALUES (3, 9, 3)", "a row that is gone",
			"DELETE FROM t WHERE id = 3",
		},
		{"ALTER TABLE t ADD z INT", "ALTER TABLE t MODIFY z TEXT", `column "z"`, "ALTER TABLE t MODIFY z INT"},
		{"ALTER TABLE t DROP m", "ALTER TABLE t ADD m INT", `column "m"`, "ALTER TABLE t DROP m"},
		{
			"ALTER TABLE t DROP m", "ALTER TABLE t RENAME COLUMN id TO k", `column "id"`,
			"ALTER TABLE t RENAME COLUMN k TO id",
		},
		{"ALTER TABLE t ADD z INT", "CREATE INDEX late ON t (z)", `index "late"`, "DROP INDEX late ON t"},
		{"ALTER TABLE t RENAME COLUMN s TO z", "CREATE INDEX late ON t (z)", `index "late"`, "DROP INDEX late ON t"},
		{"RENAME TABLE t TO u", "CREATE TABLE t (n INT)", "exists again", "DROP TABLE t"},
		{"ALTER TABLE t ADD z INT, RENAME u", "UPDATE u SET z = 1", "has been written to since",
			"UPDATE u SET z = NULL"},
		{"CREATE TABLE u (n INT)", "INSERT INTO u VALUES (1)", "has been written to since", "DELETE FROM u"},
		{"ALTER TABLE t MODIFY n BIGINT NOT NULL", "UPDATE t SET n = n << 40", "do not fit int", "UPDATE t SET n = id"},
		{"ALTER TABLE t MODIFY n INT", "INSERT INTO t (id) VALUES (3)", "NOT NULL", "DELETE FROM t WHERE id = 3"},
		{
			"ALTER TABLE t MODIFY m DECIMAL(8,5)", "UPDATE t SET m = m + 0.00001", "do not fit decimal(6,3)",
			"UPDATE t SET m = ROUND(m, 3)",
		},
	} {
		db := newDatabase(t, ledger)
		client := connect(t, db)
		start := schemaDump(t, db)
		done := client.OK(t, "db_execute", ddl(c.sql, true))
		db.Exec(t, c.since)
		blocked := schemaDump(t, db)
		if r := client.Refused(t, "db_undo", undoOf(done), c.reason); strings.Contains(r.Text, "db_undo again") {
			t.Errorf("%s: calling again cannot help: %s", c.sql, r.Text)
		}
		wantDump(t, db, blocked, "after the refused undo of "+c.sql)
		db.Exec(t, c.remedy)
		client.OK(t, "db_undo", undoOf(done))
		wantDump(t, db, start, "after the undo of "+c.sql)
		client.Stop()
	}
}

func TestRowsCommittedWhileAStatementWaitsAreNotDestroyedUnasked(t *testing.T) {
	statements := []string{"ALTER TABLE t DROP n", "DROP TABLE t", "TRUNCATE t", "ALTER TABLE t MODIFY n DECIMAL(4,1)"}
	if !testkit.SharedServer(t).IsMySQL {
		statements = append(statements, "CREATE OR REPLACE TABLE t (id INT)", "ALTER IGNORE TABLE t ADD UNIQUE (n)")
	}
	for _, sql := range statements {
		db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n DECIMAL(4,2))")
		c := connect(t, db)
		application := db.DB.MustBegin()
		application.MustExec("INSERT INTO t VALUES (1, 1.25), (2, 1.25)")
		replies := make(chan testkit.Reply)
		go func() {
			r, _ := c.Call(t.Context(), "db_execute", ddl(sql, false)) // an error shows as an empty reply
			replies <- r
		}()
		testkit.Eventually(t, "the wait for the lock", func() bool {
			return testkit.Value[bool](t, db.DB, `SELECT COUNT(*) > 0 FROM information_schema.PROCESSLIST
				WHERE DB = DATABASE() AND STATE LIKE 'Waiting for table%'`)
		})
		testkit.Must(t, application.Commit())
		if r := <-replies; !strings.Contains(r.Text, "2 rows") || r.Get("status") != "denied" {
			t.Errorf("%s: %s", sql, r.Text)
		}
		wantValue(t, db, "SELECT SUM(n) FROM t", "2.50")
		c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
		c.Stop()
	}
}

func TestADryRunFindsWhatWouldFail(t *testing.T) {
	db := newDatabase(t, ledger+"UPDATE t SET o = 1; INSERT INTO t (id, o, n) VALUES (300, 2, 3)")
	c := connect(t, db)
	start := schemaDump(t, db)
	for sql, reason := range map[string]string{
		"ALTER TABLE t DROP nosuch":                               "nosuch",
		"ALTER TABLE t ADD s INT":                                 "Duplicate column name 's'",
		"ALTER TABLE t DROP FOREIGN KEY other":                    "other",
		"ALTER TABLE t DROP KEY owned":                            "needed in a foreign key",
		"ALTER TABLE t ADD UNIQUE (o)":                            "duplicate",
		"ALTER TABLE t ADD z INT NOT NULL UNIQUE":                 "duplicate",
		"ALTER TABLE t MODIFY m DECIMAL(6,3) NOT NULL":            "NULL",
		"ALTER TABLE t MODIFY id TINYINT":                         "does not fit",
		"ALTER TABLE t MODIFY s VARCHAR(9)":                       "does not fit",
		"ALTER TABLE t ADD CHECK (n > 1)":                         "breaks the check",
		"ALTER TABLE t ADD FOREIGN KEY (n) REFERENCES owner (id)": "does not exist",
		"ALTER TABLE owner MODIFY id BIGINT":                      "owned",
		"CREATE TABLE t (n INT)":                                  "already exists",
		"CREATE TABLE u (n INT, n INT)":                           "Duplicate column",
		"CREATE VIEW v AS SELECT nosuch FROM t":                   "nosuch",
		"RENAME TABLE t TO owner":                                 "already exists",
	} {
		r := c.Refused(t, "db_execute", testkit.Args{"statement": sql, "dry_run": true}, reason)
		if strings.Contains(r.Text, "mcp_undo") {
			t.Errorf("a copy's name shows: %s", r.Text)
		}
		c.Refused(t, "db_execute", ddl(sql, true))
	}
	wantDump(t, db, start, "after the failures")
	c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
}

func TestATableWithAChildThatTheAccountCannotSeeStays(t *testing.T) {
	db, other := newDatabase(t, ledger), testkit.NewDatabase(t)
	other.Exec(t, "CREATE TABLE secret (t INT, FOREIGN KEY (t) REFERENCES "+db.Name+".t (id))")
	c := connect(t, db, accountWith(t, db, "ALL ON *")...)
	start, child := schemaDump(t, db), schemaDump(t, other)
	for _, sql := range []string{"DROP TABLE t", "TRUNCATE t"} {
		c.Refused(t, "db_execute", ddl(sql, true), "foreign key")
		wantDump(t, db, start, "after "+sql)
		wantDump(t, other, child, "after "+sql)
	}
	other.Exec(t, "DROP TABLE secret")
	c.OK(t, "db_execute", ddl("DROP TABLE t", true))
}

func TestASchemaChangeAsksWhereRightsHideWhatItReaches(t *testing.T) {
	db := newDatabase(t, ledger+"CREATE VIEW v AS SELECT 1; CREATE TABLE u (n INT)")
	narrow := connect(t, db, accountWith(t, db, "ALL ON u")...)
	refusedWhole(t, db, narrow, "db_execute", ddl("DROP TABLE u", false), "cannot be undone", "grant it")
	wide := connect(t, db, accountWith(t, db, "ALL PRIVILEGES ON *")...)
	refusedWhole(t, db, wide, "db_execute", ddl("DROP VIEW v", false), "cannot be undone", "definer")
	wide.OK(t, "db_undo", undoOf(wide.OK(t, "db_execute", ddl("DROP TABLE u", false))))
	narrow.OK(t, "db_execute", ddl("DROP TABLE u", true)).Want(t, "undo_id", "")
}

func TestNoWriteMissesATriggerWhileItsTableComesBack(t *testing.T) {
	db := newDatabase(t, ledger+"ALTER TABLE t ADD hits INT;"+
		"CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.m = 7")
	c := connect(t, db)
	stop := keepWriting(db)
	for range 3 {
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl("DROP TABLE t", true))))
	}
	ids, _ := stop()
	wantValue(t, db, "SELECT COUNT(*) FROM t WHERE m = 7", fmt.Sprint(len(ids)))
}
