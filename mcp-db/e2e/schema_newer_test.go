package e2e

import (
	"strings"
	"sync"
	"syscall"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// In each script, later steps change the table in which an earlier one has made room for the newer data.
func TestTheUndoOfAScriptAsksBeforeItsFirstStep(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sql, harmless, newer, loss string }{
		{
			"ALTER TABLE t ADD cents INT; UPDATE t SET cents = ROUND(m * 100); ALTER TABLE t DROP m",
			"INSERT INTO t (id, n) VALUES (3, 3)", "UPDATE t SET cents = 700 WHERE id = 3", `column "cents"`,
		},
		{
			"ALTER TABLE t ADD z TEXT; UPDATE t SET z = s; ALTER TABLE t DROP s; ALTER TABLE t CHANGE z s TEXT; " +
				"RENAME TABLE t TO u",
			"UPDATE u SET n = n + 5", "INSERT INTO u (id, n, s) VALUES (3, 3, 'new')", `column "z"`,
		},
		{
			"ALTER TABLE t ADD slug VARCHAR(9) NOT NULL DEFAULT 'x'; ALTER TABLE t ALTER slug DROP DEFAULT",
			"DELETE FROM t WHERE id = 2", "UPDATE t SET slug = 'y'", `column "slug"`,
		},
		{
			"CREATE TABLE u (id INT PRIMARY KEY, t INT); INSERT INTO u VALUES (1, 1); " +
				"ALTER TABLE u ADD FOREIGN KEY (t) REFERENCES t (id)",
			"UPDATE t SET n = n + 5", "INSERT INTO u VALUES (2, 2)", `table "u"`,
		},
		{
			"ALTER TABLE t MODIFY n BIGINT NOT NULL; CREATE INDEX by_s ON t (s)",
			"UPDATE t SET n = n + 5", "UPDATE t SET n = 1 << 40 WHERE id = 1", "do not fit int",
		},
	} {
		db := newDatabase(t, ledger)
		client := connect(t, db)
		done := client.OK(t, "db_apply", testkit.Args{"sql": c.sql, "confirm": true})
		preview := testkit.Args{"undo_id": done.Get("undo_id"), "dry_run": true}
		db.Exec(t, c.harmless)
		if r := client.OK(t, "db_undo", preview); strings.Contains(r.Text, "If it runs") {
			t.Errorf("%s: nothing would be lost yet: %s", c.sql, r.Text)
		}
		db.Exec(t, c.newer)
		client.OK(t, "db_undo", preview).Want(t, "needs_confirm", "true")
		written := schemaDump(t, db)
		client.Refused(t, "db_undo", undoOf(done), c.loss, "Nothing was changed")
		wantDump(t, db, written, "after the refused undo of "+c.sql)
		client.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "confirm": true})
		wantValue(t, db, "SELECT CONCAT(m, s) FROM t WHERE id = 1", "1.234abcdefghij")
		client.Stop()
	}
}

func TestAScriptsConflictsAreFoundBeforeItsUndoBegins(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sql, since, conflict, back string }{
		{
			"ALTER TABLE t ADD cents INT; UPDATE t SET cents = ROUND(m * 100); ALTER TABLE t DROP m",
			"DELETE FROM t WHERE id = 2", "it was deleted", "INSERT INTO t VALUES (2, 2, 2, 'b', 568)",
		},
		{
			"DELETE FROM t WHERE id = 2; ALTER TABLE t ADD UNIQUE (o)",
			"INSERT INTO t (id, n) VALUES (2, 9)", "has taken its key", "DELETE FROM t WHERE id = 2",
		},
		{
			"UPDATE t SET s = 'x'; CREATE INDEX by_s ON t (s)",
			"UPDATE t SET s = 'y'", "has changed since", "UPDATE t SET s = 'x'",
		},
		{ // a statement that cannot be judged yet does not hide those beside it
			"DELETE FROM t WHERE id = 2; UPDATE t SET s = 'x'; ALTER TABLE t DROP m",
			"UPDATE t SET s = 'y'", "has changed since", "UPDATE t SET s = 'x'",
		},
		{
			"INSERT INTO owner VALUES (3); UPDATE t SET s = 'x'; RENAME TABLE t TO old_t",
			"DELETE FROM owner WHERE id = 3", "it was deleted", "INSERT INTO owner VALUES (3)",
		},
	} {
		db := newDatabase(t, ledger)
		client, start := connect(t, db), schemaDump(t, db)
		done := client.OK(t, "db_apply", testkit.Args{"sql": c.sql, "confirm": true})
		db.Exec(t, c.since)
		written := schemaDump(t, db)
		client.Refused(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "confirm": true},
			c.conflict, "Nothing was changed")
		wantDump(t, db, written, "after the refused undo of "+c.sql)
		db.Exec(t, c.back)
		client.OK(t, "db_undo", undoOf(done))
		wantDump(t, db, start, "after the undo of "+c.sql)
		client.Stop()
	}
}

func TestAScriptsOwnSchemaChangesAreNoConflict(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, ledger+`CREATE TABLE u (id INT PRIMARY KEY, s VARCHAR(10) NOT NULL);
		CREATE TABLE tag (name VARCHAR(9) COLLATE utf8mb4_bin PRIMARY KEY); INSERT INTO tag VALUES ('a'), ('A');
		CREATE TABLE slug (id INT PRIMARY KEY, s VARCHAR(9)); INSERT INTO slug VALUES (1, 'a');
		CREATE TRIGGER lowered BEFORE INSERT ON slug FOR EACH ROW SET NEW.s = LOWER(NEW.s)`)
	c, start := connect(t, db), schemaDump(t, db)
	for _, sql := range []string{
		"UPDATE t SET m = 1; ALTER TABLE t DROP m; ALTER TABLE t ADD m DECIMAL(6,3)",
		"UPDATE t SET m = 1; ALTER TABLE t CHANGE m old_m DECIMAL(6,3), ADD m DECIMAL(6,3)",
		"UPDATE t SET m = 1; ALTER TABLE t ADD k INT NOT NULL; UPDATE t SET k = id + 5; " +
			"ALTER TABLE t DROP PRIMARY KEY, CHANGE id old_id INT, CHANGE k id INT NOT NULL, ADD PRIMARY KEY (id)",
		"UPDATE t SET s = 'x'; DELETE FROM t WHERE id = 2; ALTER TABLE t DROP m",
		"INSERT INTO owner VALUES (3); UPDATE t SET o = 3; RENAME TABLE t TO old_t",
		"UPDATE t SET s = 'x'; ALTER TABLE t RENAME TO old_t; ALTER TABLE u RENAME TO t",
		"DELETE FROM tag WHERE name = 'A'; ALTER TABLE tag MODIFY name VARCHAR(9) COLLATE utf8mb4_general_ci",
		"REPLACE INTO t (id, n) VALUES (1, 1); ALTER TABLE t ADD twice INT DEFAULT (n * 2)",
		"DELETE FROM t WHERE id = 1; INSERT INTO t (id, n) VALUES (1, 1); ALTER TABLE t ADD twice INT DEFAULT (n * 2)",
		"REPLACE INTO slug VALUES (1, 'b'); CREATE INDEX by_s ON t (s)",
		"REPLACE INTO slug VALUES (1, 'b')",
	} {
		done := c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": true})
		c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "dry_run": true})
		c.OK(t, "db_undo", undoOf(done))
		wantDump(t, db, start, "after the undo of "+sql)
	}
}

func TestAnArchiveDoesNotStayForRowsThatOnlyTheRehearsalSkipped(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, ledger+`ALTER TABLE owner ADD name TEXT; INSERT INTO t VALUES (3, 1, 3, 9, 'abcdefghij');
		CREATE TABLE archive LIKE t`)
	c, start := connect(t, db), schemaDump(t, db)
	for _, sql := range []string{
		"INSERT INTO archive SELECT * FROM t WHERE id = 3; DELETE FROM t WHERE id = 3; ALTER TABLE t ADD UNIQUE (s)",
		"INSERT INTO archive SELECT * FROM t; DELETE FROM t; DELETE FROM owner; ALTER TABLE owner DROP name",
		"INSERT INTO archive SELECT * FROM t; CREATE INDEX by_s ON archive (s); DELETE FROM t; DELETE FROM owner; " +
			"ALTER TABLE owner DROP name",
	} {
		done := c.OK(t, "db_apply", testkit.Args{"sql": sql, "confirm": true})
		c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "skip_conflicts": true}).
			Want(t, "skipped_rows", "0")
		wantDump(t, db, start, "after the undo of "+sql)
	}
}

func TestADryRunDoesNotFailAKeyForRowsThatACascadeRemoves(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE owner (id INT PRIMARY KEY, name TEXT); INSERT INTO owner (id) VALUES (1), (2);
		CREATE TABLE pet (id INT PRIMARY KEY, o INT, FOREIGN KEY (o) REFERENCES owner (id) ON DELETE CASCADE);
		INSERT INTO pet VALUES (1, 1), (2, 1), (3, 2)`)
	c := connect(t, db)
	const unique = "; ALTER TABLE pet ADD UNIQUE (o)"
	c.Refused(t, "db_apply", testkit.Args{"sql": "UPDATE owner SET name = 'a'" + unique, "dry_run": true}, "duplicate")
	c.OK(t, "db_apply", testkit.Args{"sql": "DELETE FROM owner WHERE id = 1" + unique, "dry_run": true}).Want(t,
		"steps.1.note", `Not checked: whether the rows of "pet" fit, since earlier statements change them.`)
	c.OK(t, "db_apply", script("DELETE FROM owner WHERE id = 1"+unique))
}

func TestOldValuesThatCannotFindTheirRowsAreNotDiscardedUnasked(t *testing.T) {
	t.Parallel()
	for _, sql := range []string{"ALTER TABLE t DROP m", "ALTER TABLE t MODIFY m DECIMAL(4,1), CHANGE s s TEXT"} {
		db := newDatabase(t, `CREATE TABLE t (s VARCHAR(9), n INT, m DECIMAL(4,2));
			INSERT INTO t VALUES ('a', 0, 1.25), (NULL, 0, 2.75)`)
		c := connect(t, db)
		done := c.OK(t, "db_execute", ddl(sql, true))
		db.Exec(t, "UPDATE t SET n = 1 WHERE s = 'a'; INSERT INTO t (s) VALUES ('new')")
		refusedWhole(t, db, c, "db_undo", undoOf(done), "discards the old values", "no key")
		db.Exec(t, "UPDATE t SET n = 0 WHERE s = 'a'")
		c.OK(t, "db_undo", undoOf(done))
		wantValue(t, db, "SELECT GROUP_CONCAT(m ORDER BY m) FROM t", "1.25,2.75")
		c.Stop()
	}
}

func TestOldValuesAreNotLostUnaskedWhenAKeyChanges(t *testing.T) {
	t.Parallel()
	for _, sql := range []string{
		"ALTER TABLE t DROP s", "ALTER TABLE t MODIFY m DECIMAL(6,1), CHANGE n k INT NOT NULL",
	} {
		db := newDatabase(t, ledger)
		c, start := connect(t, db), schemaDump(t, db)
		for since, back := range map[string]string{
			"UPDATE t SET id = 9 WHERE id = 1":                   "UPDATE t SET id = 1 WHERE id = 9",
			"UPDATE t SET id = 9, o = 2 WHERE id = 1":            "UPDATE t SET id = 1, o = 1 WHERE id = 9",
			"UPDATE t SET id = id + 1 ORDER BY id DESC":          "UPDATE t SET id = id - 1 ORDER BY id",
			"UPDATE t SET id = id + 5; UPDATE t SET id = 8 - id": "UPDATE t SET id = id + 5; UPDATE t SET id = 8 - id",
		} {
			done := c.OK(t, "db_execute", ddl(sql, true))
			db.Exec(t, since)
			moved := schemaDump(t, db)
			c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "dry_run": true}).
				Want(t, "needs_confirm", "true")
			c.Refused(t, "db_undo", undoOf(done), "key seems to have changed", "Nothing was changed")
			wantDump(t, db, moved, "after the refused undo that followed "+since)
			db.Exec(t, back)
			c.OK(t, "db_undo", undoOf(done))
			wantDump(t, db, start, "after the undo that followed "+since)
		}
		c.Stop()
	}
}

func TestOrdinaryWritesDoNotPassForAChangeOfKeys(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ columns, values string }{
		{"a VARCHAR(9), b INT", "CONCAT('c', n), n % 3"},
		{"a INT, b INT", "n % 7, CRC32(n) % 5000"},
		{"a INT, b INT", "n > 300, n % 2"},
		{"a TEXT, b INT", "HEX(n), n"},
	} {
		insert := "INSERT INTO t (id, a, b) SELECT n, " + c.values + " FROM " + numbers(1000)
		db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, s INT DEFAULT 7, "+c.columns+");"+
			insert+" WHERE n < 800")
		client := connect(t, db)
		done := client.OK(t, "db_execute", ddl("ALTER TABLE t DROP s", true))
		db.Exec(t, "DELETE FROM t WHERE id < 100; UPDATE t SET b = b + 1 WHERE id < 200;"+insert+" WHERE n >= 800")
		client.OK(t, "db_undo", undoOf(done))
		done = client.OK(t, "db_execute", ddl("ALTER TABLE t DROP s", true))
		db.Exec(t, "UPDATE t SET id = id + 5000")
		client.Refused(t, "db_undo", undoOf(done), "key seems to have changed")
		client.Stop()
	}
}

func TestAnUndoWithoutTheRightToLockAsks(t *testing.T) {
	t.Parallel()
	for sql, newer := range map[string]string{
		"ALTER TABLE t ADD z INT": "UPDATE t SET z = 1",
		"CREATE TABLE u (n INT)":  "INSERT INTO u VALUES (1)",
	} {
		db := newDatabase(t, ledger)
		const rights = "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, REFERENCES, TRIGGER ON *"
		c, start := connect(t, db, accountWith(t, db, rights)...), schemaDump(t, db)
		done := c.OK(t, "db_execute", ddl(sql, false))
		application := db.DB.MustBegin()
		application.MustExec(newer)
		c.Refused(t, "db_undo", undoOf(done), "written to since")
		testkit.Must(t, application.Rollback())
		refusedWhole(t, db, c, "db_undo", undoOf(done), "at that very moment", "LOCK TABLES")
		c.OK(t, "db_undo", testkit.Args{"undo_id": done.Get("undo_id"), "confirm": true})
		failing := sql + "; INSERT INTO owner VALUES (1)"
		c.Refused(t, "db_apply", testkit.Args{"sql": failing}, "if a later statement fails", "LOCK TABLES")
		c.Refused(t, "db_apply", testkit.Args{"sql": failing, "confirm": true}, "Duplicate", "Nothing was changed")
		wantDump(t, db, start, "after the failed script")
		c.Stop()
	}
}

func TestAFrozenProcessLosesItsTableLock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, ledger)
	proxy := testkit.NewProxy(t, db.Server)
	c, start := connect(t, db, proxy.Env()...), schemaDump(t, db)
	frozen := make(chan error)
	justBefore(proxy, "`t` WRITE", func() { frozen <- c.Signal(syscall.SIGSTOP) })
	var call sync.WaitGroup
	call.Go(func() { _, _ = c.Call(t.Context(), "db_execute", ddl("ALTER TABLE t DROP m", true)) })
	testkit.Must(t, <-frozen)
	isLocked := func() bool {
		_, err := db.DB.Exec("SET lock_wait_timeout = 1; SELECT COUNT(*) FROM t")
		return err != nil
	}
	testkit.Eventually(t, "the table to be locked", isLocked)
	testkit.Eventually(t, "the server to end the lock", func() bool { return !isLocked() })
	testkit.Must(t, c.Signal(syscall.SIGCONT))
	call.Wait()
	wantDump(t, db, start, "after the process woke up")
}
