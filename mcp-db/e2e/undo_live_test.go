package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// justBefore runs an action once, just before the first packet with a text reaches the server.
func justBefore(proxy *testkit.Proxy, text string, action func()) {
	var once sync.Once
	proxy.SetRule(func(packet []byte) testkit.Fault {
		if bytes.Contains(packet, []byte(text)) && !bytes.Contains(packet, []byte("mcp_log")) &&
			!bytes.Contains(packet, []byte("WHERE FALSE")) {
			once.Do(action)
		}
		return testkit.Pass
	})
}

func TestAWriteWaitsForNoRowButItsOwn(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id INT PRIMARY KEY, kind INT, n INT); CREATE TABLE few LIKE t;
		CREATE TABLE child (id INT PRIMARY KEY, t INT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
		INSERT INTO t SELECT n, n DIV 700, 0 FROM `+numbers(3000)+` WHERE n % 50 <> 7;
		INSERT INTO few SELECT n, n IN (2, 3, 4), 0 FROM `+numbers(30)+`; INSERT INTO child VALUES (1, 5), (2, 800)`)
	c := connect(t, db, policyVariable(t, `{"limits":{"query_timeout_sec":20}}`))
	application := db.DB.MustBegin()
	defer func() { _ = application.Rollback() }()
	for _, row := range []string{"t WHERE id = 699", "t WHERE id = 1400", "few WHERE id = 1", "child WHERE id = 1"} {
		application.MustExec("SELECT * FROM " + row + " FOR UPDATE")
	}
	c.Refused(t, "db_delete", `{"table":"t","where":{"n":0}}`, "limit")
	db.Exec(t, "SET foreign_key_checks = 0; INSERT INTO child VALUES (3, 699); SET foreign_key_checks = 1")
	c.OK(t, "db_delete", `{"table":"child","where":{"id":3}}`)
	for _, call := range []toolCall{
		{"db_update", testkit.Args{"table": "t", "where": testkit.Args{"kind": 1}, "data": testkit.Args{"n": 1},
			"limit": 999}},
		{"db_delete", testkit.Args{"table": "t", "where": testkit.Args{"kind": 1}, "limit": 999}},
		{"db_apply", script("UPDATE few SET n = 1 WHERE kind = 1; DELETE FROM few WHERE n = 1")},
		{"db_apply", script("DELETE FROM few WHERE kind = 1 ORDER BY n, id")},
		{"db_apply", script("UPDATE few SET n = 1 WHERE kind IN (SELECT kind FROM t WHERE id = 800)")},
		{"db_apply", script("DELETE few FROM few JOIN t ON t.id = 800 AND t.kind = few.kind")},
	} {
		c.OK(t, "db_undo", undoOf(c.OK(t, call.tool, call.args)))
	}
}

func TestARowIsCheckedAgainOnceItIsLocked(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	justBefore(proxy, "FOR UPDATE", func() { db.DB.MustExec("UPDATE purchase SET total = 5 WHERE id = 3") })
	c.OK(t, "db_delete", `{"table":"purchase","where":{"total":{">":25}}}`).Want(t, "deleted_rows", "1")
	wantValue(t, db, "SELECT GROUP_CONCAT(id ORDER BY id) FROM purchase", "1,2,3")

	justBefore(proxy, "FOR UPDATE", func() { db.DB.MustExec("INSERT INTO purchase (customer) VALUES (3)") })
	c.OK(t, "db_apply", script("DELETE FROM customer WHERE NOT EXISTS (SELECT 1 FROM purchase WHERE customer = "+
		"customer.id)")).
		Want(t, "affected_rows", "0", "steps.0.cascades", "")
	wantValue(t, db, "SELECT COUNT(*) FROM purchase WHERE customer = 3", "1")
}

func TestAnUpsertWhoseSourceChangesRecordsWhatItReallyWrote(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE source (id INT PRIMARY KEY); CREATE TABLE t (id INT PRIMARY KEY, n INT);
		INSERT INTO source VALUES (1); INSERT INTO t VALUES (2, 0)`)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	justBefore(proxy, "KEY UPDATE `n`", func() { db.DB.MustExec("INSERT INTO source VALUES (2), (3)") })
	applied := c.OK(t, "db_apply", script("INSERT INTO t SELECT id, 1 FROM source ON DUPLICATE KEY UPDATE n = 7"))
	wantValue(t, db, "SELECT GROUP_CONCAT(id, n ORDER BY id) FROM t", "11,27,31")
	c.OK(t, "db_undo", undoOf(applied))
	wantValue(t, db, "SELECT GROUP_CONCAT(id, n) FROM t", "20")
}

func TestAnUpsertWithRepeatsRecordsARowThatJoinedItsSource(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE visit (id INT PRIMARY KEY, who INT); CREATE TABLE t (id INT PRIMARY KEY, n INT);
		INSERT INTO visit VALUES (1, 1), (2, 1); INSERT INTO t VALUES (2, 0)`)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	justBefore(proxy, "KEY UPDATE `n`", func() { db.DB.MustExec("INSERT INTO visit VALUES (3, 2)") })
	applied := c.OK(t, "db_apply", script("INSERT INTO t SELECT who, 1 FROM visit ON DUPLICATE KEY UPDATE n = 1"))
	wantValue(t, db, "SELECT GROUP_CONCAT(id, n ORDER BY id) FROM t", "11,21")
	c.OK(t, "db_undo", undoOf(applied))
	wantValue(t, db, "SELECT GROUP_CONCAT(id, n) FROM t", "20")
}

func TestAScriptsStatementsAgreeOnWhatTheApplicationWrote(t *testing.T) {
	t.Parallel()
	const newPurchase = "INSERT INTO purchase VALUES (5, 2, 50, 5)"
	for _, test := range []struct{ script, meanwhile, query, want string }{
		{mergeCustomers, newPurchase,
			"SELECT GROUP_CONCAT(id ORDER BY id) FROM purchase WHERE customer = 1", "1,2,3,5"},
		{"UPDATE purchase SET place = NULL WHERE total > 25; DELETE FROM purchase WHERE place IS NOT NULL",
			"UPDATE purchase SET total = 99 WHERE id = 1",
			"SELECT GROUP_CONCAT(id ORDER BY id) FROM purchase", "1,3,4"},
		{"UPDATE customer SET credit = (SELECT SUM(total) FROM purchase) WHERE id = 1; DELETE FROM purchase",
			newPurchase, "SELECT CONCAT(credit, '/', (SELECT COUNT(*) FROM purchase)) FROM customer WHERE id = 1",
			"150.00/0"},
	} {
		db := newDatabase(t, customers)
		proxy := testkit.NewProxy(t, db.Server)
		c := connect(t, db, proxy.Env()...)
		c.OK(t, "db_delete", `{"table":"meta","where":{"id":1}}`) // creating the journal would start the script again
		justBefore(proxy, "FOR UPDATE", func() { db.DB.MustExec(test.meanwhile) })
		c.OK(t, "db_apply", script(test.script))
		wantValue(t, db, test.query, test.want)
	}
}

func TestVariablesGetTheServersValuesOrTheScriptIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db)
	const limited = "UPDATE purchase, (SELECT @n := 0) start SET total = (@n := @n + 1) ORDER BY id DESC LIMIT 2"
	c.OK(t, "db_apply", script(limited))
	wantValue(t, db, "SELECT GROUP_CONCAT(total ORDER BY id) FROM purchase", "10,20,2,1")
	c.Refused(t, "db_apply", script("UPDATE purchase SET total = @was WHERE (@was := place) > 1"), "a variable passes")
	c.Refused(t, "db_apply", script("SET @n = 0; UPDATE purchase SET total = (@n := @n + 1) WHERE @n < 2"),
		"a variable passes")
	c.Refused(t, "db_apply", script("DELETE FROM purchase ORDER BY 1 LIMIT 1"), "name the column")
	c.Refused(t, "db_apply", script("INSERT INTO tag SELECT id, LEFT(UUID(), 9) FROM customer c "+
		"ON DUPLICATE KEY UPDATE word = c.name"), "VALUES(column)", "confirm")
	c.Refused(t, "db_apply", script("SELECT @last := n FROM "+numbers(200)+"; UPDATE purchase SET total = @last"),
		"read whole")
}

func TestAFrozenProcessLosesItsLocks(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, posts)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, append(proxy.Env(), policyVariable(t, `{"limits":{"query_timeout_sec":3}}`))...)
	frozen := make(chan error)
	justBefore(proxy, "FOR UPDATE", func() { frozen <- c.Signal(syscall.SIGSTOP) })
	var call sync.WaitGroup
	call.Go(func() { _, _ = c.Call(t.Context(), "db_update", rewritePosts) })
	testkit.Must(t, <-frozen)
	isLocked := func() bool {
		_, err := db.DB.Exec("SELECT * FROM post WHERE id = 1 FOR UPDATE NOWAIT")
		return err != nil
	}
	testkit.Eventually(t, "the row to be locked", isLocked)
	testkit.Eventually(t, "the server to end the transaction", func() bool { return !isLocked() })
	testkit.Must(t, c.Signal(syscall.SIGCONT))
	call.Wait()
	wantValue(t, db, "SELECT GROUP_CONCAT(body ORDER BY id) FROM post", "a,b,c")
}

func TestOnAServerWithOtherSettings(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t, "--max-allowed-packet=1M", "--transaction-isolation=READ-COMMITTED",
		"--sql-mode=STRICT_TRANS_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE")
	undoesExactly := func(t *testing.T, db *testkit.Database, statements ...string) {
		t.Helper()
		c, start := connect(t, db), checksums(t, db)
		for _, sql := range statements {
			c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", testkit.Args{"sql": sql, "max_rows": 100000})))
			if checksums(t, db) != start {
				t.Errorf("the undo of %s was not exact", sql)
			}
		}
	}
	t.Run("rows that add up to more than a packet", func(t *testing.T) {
		db := server.NewDatabase(t)
		db.Exec(t, `CREATE TABLE t (id VARCHAR(200) PRIMARY KEY, a BLOB, b LONGTEXT, c LONGBLOB);
			INSERT INTO t (id, a) SELECT LPAD(n, 200, 'x'), REPEAT(x'0027', 1500) FROM `+numbers(3000)+`;
			UPDATE t SET b = REPEAT('é', 400000), c = b ORDER BY id LIMIT 3`)
		undoesExactly(t, db, "DELETE FROM t", "UPDATE t SET a = 'x', b = NULL, c = ''",
			"UPDATE t SET id = REPLACE(id, 'x', 'y')")
	})
	t.Run("zero dates", func(t *testing.T) {
		db := server.NewDatabase(t)
		db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, d DATE); INSERT IGNORE INTO t VALUES (1, '0000-00-00')")
		refusedWhole(t, db, connect(t, db), "db_insert", `{"table":"t","data":{"id":2,"d":"0000-00-00"}}`,
			"Incorrect date")
		undoesExactly(t, db, "DELETE FROM t", "UPDATE t SET d = '2026-01-01'")
	})
	t.Run("columns computed in other time zones", func(t *testing.T) {
		db := server.NewDatabase(t)
		db.Exec(t, `CREATE TABLE t (id INT PRIMARY KEY, n INT, at TIMESTAMP NULL, local DATETIME AS (at) STORED);
			SET time_zone = '+05:45'; INSERT INTO t (id, at) VALUES (1, '2026-01-01');
			SET time_zone = '-08:00'; INSERT INTO t (id, at) VALUES (2, '2026-01-01');
			SET time_zone = DEFAULT; INSERT INTO t (id, at) VALUES (3, '2026-01-01')`)
		undoesExactly(t, db, "DELETE FROM t", "UPDATE t SET n = 1", "UPDATE t SET at = '2030-01-01'")
	})
	t.Run("children that arrive during a cascade", func(t *testing.T) {
		db := server.NewDatabase(t)
		db.Exec(t, `CREATE TABLE parent (id INT PRIMARY KEY, code INT NOT NULL UNIQUE);
			CREATE TABLE child (id INT PRIMARY KEY AUTO_INCREMENT, code INT,
				FOREIGN KEY (code) REFERENCES parent (code) ON DELETE CASCADE);
			INSERT INTO parent VALUES (1, 1); INSERT INTO child (code) SELECT 1 FROM `+numbers(2000))
		c := connect(t, db)
		var added atomic.Int64
		var stop atomic.Bool
		var application sync.WaitGroup
		application.Go(func() {
			for !stop.Load() {
				if _, err := db.DB.Exec("INSERT INTO child (code) VALUES (1)"); err == nil {
					added.Add(1)
				}
			}
		})
		for range 3 {
			c.OK(t, "db_undo", undoOf(c.OK(t, "db_delete", `{"table":"parent","where":{"id":1}}`)))
		}
		stop.Store(true)
		application.Wait()
		wantValue(t, db, "SELECT COUNT(*) FROM child", fmt.Sprint(2000+added.Load()))
	})
}

func TestRowsThatTheServerWouldNotTakeBack(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id INT PRIMARY KEY, low INT, high INT, CHECK (low < high));
		INSERT INTO t VALUES (1, 5, 6); CREATE TABLE docs (FTS_DOC_ID BIGINT UNSIGNED NOT NULL PRIMARY KEY, n INT,
			body TEXT, UNIQUE KEY FTS_DOC_ID_INDEX (FTS_DOC_ID), FULLTEXT (body)); INSERT INTO docs VALUES (1, 1,
				'word')`)
	c := connect(t, db)
	refusedWhole(t, db, c, "db_delete", `{"table":"docs","where":{"n":1}}`, "FTS_DOC_ID", "confirm: true")
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply",
		script("UPDATE docs SET n = 2; INSERT INTO docs VALUES (2, 2, 'more')"))))
	lowered := c.OK(t, "db_apply", script("UPDATE t SET low = 0"))
	db.Exec(t, "UPDATE t SET high = 1")
	refusedWhole(t, db, c, "db_undo", undoOf(lowered), "constraint of table \"t\" rejects")
	if db.Server.IsMySQL && testkit.Value[bool](t, db.DB, "SELECT 0 /*!90000 + 1 */") { // VECTOR came with MySQL 9
		db.Exec(t, "CREATE TABLE v (id INT PRIMARY KEY, v VECTOR(4))")
		c.OK(t, "db_insert", `{"table":"v","rows":[{"id":1,"v":"[1, 2.5]"},{"id":2,"v":[3]}]}`)
		refusedWhole(t, db, c, "db_insert", `{"table":"v","data":{"id":3,"v":"word"}}`, "list of numbers")
		c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script("DELETE FROM v"))))
		wantValue(t, db, "SELECT GROUP_CONCAT(VECTOR_TO_STRING(v) ORDER BY id) FROM v",
			"[1.00000e+00,2.50000e+00],[3.00000e+00]")
	}
	if db.Server.IsMySQL { // which lets no row break a CHECK
		return
	}
	db.Exec(t, "SET STATEMENT check_constraint_checks = 0 FOR INSERT INTO t VALUES (2, 9, 1)")
	start := checksums(t, db)
	for _, sql := range []string{"DELETE FROM t", "UPDATE t SET high = 10"} {
		if c.OK(t, "db_undo", undoOf(c.OK(t, "db_apply", script(sql)))); checksums(t, db) != start {
			t.Errorf("the undo of %s was not exact", sql)
		}
	}
}

func TestTooMuchToInsertIsRefusedEarly(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, f FLOAT, v LONGTEXT)")
	c := connect(t, db)
	for _, columns := range []string{"n AS id", "n AS id, CAST(n AS FLOAT) AS f"} {
		huge := "SELECT " + columns + ", REPEAT('x', 2000000) AS v FROM " + numbers(9000) // 18 GB
		refusedWhole(t, db, c, "db_insert", testkit.Args{"table": "t", "select": huge}, "64 MB", "db_apply")
	}
	c.Refused(t, "db_apply", `{"sql":"SELECT ?","params":[`+strings.Repeat("1,", 2_000_000)+`1]}`, "params")
}

func TestATriggerThatIsCreatedBetweenTwoInsertsIsSeen(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (n INT PRIMARY KEY); CREATE TABLE audit (n INT)")
	c := connect(t, db)
	for i, event := range []string{"INSERT", "DELETE"} {
		c.OK(t, "db_insert", testkit.Args{"table": "t", "data": testkit.Args{"n": i}})
		db.Exec(t, "CREATE TRIGGER x AFTER "+event+" ON t FOR EACH ROW INSERT INTO audit VALUES (1)")
		refusedWhole(t, db, c, "db_insert", `{"table":"t","data":{"n":9}}`, `trigger "x"`, "confirm: true")
		db.Exec(t, "DROP TRIGGER x")
	}
}
