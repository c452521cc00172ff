package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// hiddenChild gives a table a child in another database, which it returns.
func hiddenChild(t *testing.T, db *testkit.Database, parent, rules string) *testkit.Database {
	return newDatabase(t, "CREATE TABLE e (id INT PRIMARY KEY, ref INT, FOREIGN KEY (ref) REFERENCES "+
		db.Name+"."+parent+" (id) "+rules+"); INSERT INTO e VALUES (1, 1)")
}

const branches = `CREATE TABLE top (id INT PRIMARY KEY, up INT, n INT,
		FOREIGN KEY (up) REFERENCES top (id) ON DELETE CASCADE);
	CREATE TABLE leaf (id INT PRIMARY KEY, top INT, spare INT, firm INT,
		FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE ON UPDATE CASCADE,
		FOREIGN KEY (spare) REFERENCES top (id) ON DELETE SET NULL, FOREIGN KEY (firm) REFERENCES top (id));
	CREATE TABLE audit (n INT);
	CREATE TRIGGER noted AFTER DELETE ON leaf FOR EACH ROW INSERT INTO audit SELECT COUNT(*) FROM top;
	INSERT INTO top (id) VALUES (1), (2); INSERT INTO leaf (id, top) VALUES (1, 1), (2, 2);`

func TestACascadeThatTheAccountCannotSeeAsksFirst(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ parent, rules, sql string }{
		{"top", "ON DELETE CASCADE", "DELETE FROM top WHERE id = 1"},
		{"top", "ON DELETE SET NULL", "REPLACE INTO top (id) VALUES (1)"},
		{"top", "ON UPDATE CASCADE", "UPDATE top SET id = 5 WHERE id = 1"},
		{"leaf", "ON DELETE CASCADE", "UPDATE top SET n = 1; DELETE FROM top WHERE id = 1"},
	} {
		db := newDatabase(t, branches)
		c := connect(t, db, accountWith(t, db, "ALL ON *")...)
		before := checksums(t, db)
		if c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script(test.sql)))); checksums(t, db) != before {
			t.Errorf("the undo of %s was not exact", test.sql)
		}
		other := hiddenChild(t, db, test.parent, test.rules)
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script("UPDATE top SET n = 2"))))
		if db.Server.IsMySQL { // it names the child to any account, so the policy applies
			refusedWhole(t, other, c, "db_apply", script(test.sql), "protected table")
		} else {
			refusedWhole(t, other, c, "db_apply", script(test.sql), "cannot be undone", "cannot see", "PROCESS")
			c.OK(t, "db_apply", testkit.Args{"sql": test.sql, "confirm": true}).Want(t, "undo_id", "")
			wantValue(t, other, "SELECT COUNT(*) FROM e WHERE ref = 1", "0")
		}
		other.Exec(t, "DROP TABLE e")
		c.Stop()
	}
}

// MariaDB opens what a child's trigger names, though no cascade fires it.
func TestWhatTriggersNameIsNotTakenForAHiddenCascade(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, branches+`CREATE VIEW shown AS SELECT n FROM audit JOIN leaf;
		CREATE TABLE tally (id INT PRIMARY KEY, n INT);
		CREATE TABLE mark (tally INT, FOREIGN KEY (tally) REFERENCES tally (id) ON DELETE CASCADE);
		CREATE TRIGGER counted AFTER UPDATE ON tally FOR EACH ROW INSERT INTO audit VALUES (NEW.n)`)
	account := accountWith(t, db, "ALL ON *")
	db.Exec(t, "CREATE DEFINER = "+strings.TrimPrefix(account[0], "DB_USER=")+" PROCEDURE note() DELETE FROM audit")
	c := connect(t, db, account...)
	remove := script("DELETE FROM top WHERE id = 1")
	for _, body := range []string{
		"SET @n = (SELECT COUNT(*) FROM audit a JOIN audit b) + (SELECT COUNT(*) FROM audit a, tally)",
		"BEGIN IF EXISTS (SELECT 1 FROM audit) THEN SELECT EXTRACT(DAY FROM OLD.id) INTO @n FROM audit; END IF; END",
		"SET @n = (SELECT COUNT(*) FROM shown)",
		"UPDATE top SET n = n - 1 WHERE id = OLD.top",
		"INSERT IGNORE tally VALUES (1, 1) ON DUPLICATE KEY UPDATE n = n + 1",
		"DELETE FROM tally",
		"CALL note",
	} {
		db.Exec(t, "DROP TRIGGER noted; CREATE TRIGGER noted AFTER DELETE ON leaf FOR EACH ROW "+body)
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", remove)))
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_insert", `{"table":"top","data":{"id":7}}`)))
		other := hiddenChild(t, db, "top", "ON DELETE CASCADE")
		reason := "cannot see"
		if db.Server.IsMySQL {
			reason = "protected table"
		}
		refusedWhole(t, other, c, "db_apply", remove, reason)
		other.Exec(t, "DROP TABLE e")
	}
}

func TestAnUndoTakesNoParentFromRowsThatTheAccountCannotSee(t *testing.T) {
	t.Parallel()
	for _, process := range []bool{false, true} {
		for _, rules := range []string{"", "ON DELETE CASCADE"} {
			db := newDatabase(t, branches)
			account := accountWith(t, db, "ALL ON *")
			if process {
				db.Exec(t, "GRANT PROCESS ON *.* TO "+strings.TrimPrefix(account[0], "DB_USER="))
			}
			c := connect(t, db, account...)
			inserted := c.OK(t, "db_insert", `{"table":"top","rows":[{"id":8},{"id":9}]}`)
			other := hiddenChild(t, db, "top", rules)
			other.Exec(t, "INSERT INTO e VALUES (2, 9)")
			refusedWhole(t, db, c, "db_undo", undoOf(inserted), "the account")
			if rules == "" { // the server can be asked about each row
				c.OK(t, "db_undo", `{"undo_id":1,"skip_conflicts":true}`).
					Want(t, "restored_rows", "1", "conflicts.0.key", `{"id":9}`)
			} else {
				refusedWhole(t, db, connect(t, db, account...), "db_insert", `{"table":"top","data":{"id":7}}`,
					"cannot be undone", "SELECT on")
			}
			other.Exec(t, "DROP TABLE e")
			c.OK(t, "db_undo", undoOf(inserted))
			wantValue(t, db, "SELECT GROUP_CONCAT(id ORDER BY id) FROM top", "1,2")
			c.Stop()
		}
	}
}

// Without PROCESS an undo first tries its rows with foreign keys on, and InnoDB follows those only 15 deep.
func TestALongChainOfNewRowsIsUndoneWithoutProcess(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, branches)
	c := connect(t, db, accountWith(t, db, "ALL ON *")...)
	before := checksums(t, db)
	for _, link := range []string{"10 + n, NULLIF(9 + n, 10)", "99 - n, NULLIF(100 - n, 99)"} {
		chain := script("INSERT INTO top (id, up) SELECT " + link + " FROM " + numbers(40) + " ORDER BY n")
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", chain))).Want(t, "restored_rows", "40")
		if checksums(t, db) != before {
			t.Errorf("the undo of %s was not exact", chain)
		}
	}
}

func TestSettingASecretToItsOwnValueLooksLikeAChange(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE member (id INT PRIMARY KEY, password VARCHAR(9),
			touched TIMESTAMP NOT NULL DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP);
		CREATE TABLE other LIKE member; INSERT INTO other (id) VALUES (1);
		INSERT INTO member (id, password) VALUES (1, 'right'), (2, 'other')`)
	c := connect(t, db)
	before := checksums(t, db)
	for _, sql := range []string{
		"UPDATE member SET password = 'right'", "UPDATE member m, other SET m.password = 'right'",
	} {
		applied := c.OK(t, "db_apply", script(sql)).Want(t, "affected_rows", "2")
		wantValue(t, db, "SELECT COUNT(*) FROM member WHERE YEAR(touched) > 2001", "2")
		c.OK(t, "db_undo", `{}`).Want(t, "changes.0.rows", "2")
		if c.OK(t, "db_undo", undoOf(applied)).Want(t, "restored_rows", "2"); checksums(t, db) != before {
			t.Errorf("the undo of %s was not exact", sql)
		}
	}
}
