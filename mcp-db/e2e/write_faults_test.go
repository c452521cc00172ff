package e2e

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestAWriteIsNeverReplayed(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)")
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	const bump = `{"table":"t","where":{"id":1},"expressions":{"n":"n + 1"}}`
	c.OK(t, "db_update", bump)
	cutOnce := func(text string, fault testkit.Fault) {
		cut := false
		proxy.SetRule(func(packet []byte) testkit.Fault {
			if cut || !bytes.Contains(packet, []byte(text)) || bytes.Contains(packet, []byte("mcp_log")) {
				return testkit.Pass
			}
			cut = true
			return fault
		})
	}
	for _, cut := range []struct {
		at        string
		fault     testkit.Fault
		reason, n string
	}{
		{"UPDATE `", testkit.CutAfter, "Nothing was changed", "1"},
		{"COMMIT", testkit.CutBefore, "outcome is unknown", "1"},
		{"COMMIT", testkit.CutAfter, "db_undo lists the undo_id 3", "2"},
	} {
		cutOnce(cut.at, cut.fault)
		c.Refused(t, "db_update", bump, cut.reason).Want(t, "status", "error")
		wantValue(t, db, "SELECT n FROM t FOR UPDATE", cut.n)
		c.OK(t, "db_undo", `{}`).Want(t, "changes.#", cut.n)
	}
	cutOnce("COMMIT", testkit.CutAfter)
	c.Refused(t, "db_undo", `{"undo_id":3}`, "outcome is unknown")
	wantValue(t, db, "SELECT n FROM t FOR UPDATE", "1")
	cutOnce("\x03ALTER", testkit.CutAfter)
	c.Refused(t, "db_execute", ddl("ALTER TABLE t ADD m INT", false), "outcome is unknown")
}

func TestATimedOutWriteChangesNothingAndHoldsNoLock(t *testing.T) {
	db := newDatabase(t, family)
	c := connect(t, db, policyVariable(t, `{"limits":{"query_timeout_sec":1}}`))
	holder := db.DB.MustBegin()
	holder.MustExec("SELECT * FROM c FOR UPDATE")
	refusedWhole(t, db, c, "db_delete", `{"table":"a","where":{"id":1}}`, "timeout")
	holder.MustExec("SET innodb_lock_wait_timeout = 5; UPDATE a SET n = 1")
	testkit.Must(t, holder.Rollback())
}

// loseDeadlock makes a call that locks row 1 of t and then needs row 2, against a transaction that does the opposite.
// The server spares that one, as it has written more, and to a table without transactions too.
func loseDeadlock(t *testing.T, db *testkit.Database, c *testkit.Client, tool string, args any) testkit.Reply {
	t.Helper()
	rival := db.DB.MustBegin()
	rival.MustExec("INSERT INTO unsafe VALUES (1); INSERT INTO ballast SELECT n FROM " + numbers(100) +
		"; SELECT * FROM t WHERE id = 2 FOR UPDATE")
	var reply testkit.Reply
	var err error
	var call sync.WaitGroup
	call.Go(func() { reply, err = c.Call(t.Context(), tool, args) })
	testkit.Eventually(t, "row 1 is locked", func() bool {
		_, err := db.DB.Exec("SELECT * FROM t WHERE id = 1 FOR UPDATE NOWAIT")
		return err != nil
	})
	rival.MustExec("SELECT * FROM t WHERE id = 1 FOR UPDATE")
	testkit.Must(t, rival.Rollback())
	call.Wait()
	testkit.Must(t, err)
	return reply
}

func TestADeadlockedWriteStartsAgainUnlessItLeftSomethingBehind(t *testing.T) {
	db := newDatabase(t, `CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t SELECT n, 0 FROM `+numbers(100)+`;
		CREATE TABLE ballast (n INT); CREATE TABLE unsafe (n INT) ENGINE=MyISAM;
			CREATE TABLE fired (n INT) ENGINE=MyISAM;
		CREATE TABLE watched (id INT PRIMARY KEY); CREATE TRIGGER x AFTER INSERT ON watched FOR EACH ROW
			BEGIN INSERT INTO fired VALUES (1); UPDATE t SET n = 9 WHERE id = 1; UPDATE t SET n = 9 WHERE id = 2; END`)
	c := connect(t, db)
	update := loseDeadlock(t, db, c, "db_update",
		`{"table":"t","where":{"id":[1,2]},"expressions":{"n":"n + 1"}}`).Want(t, "affected_rows", "2")
	wantValue(t, db, "SELECT SUM(n) FROM t", "2")
	loseDeadlock(t, db, c, "db_undo", undoOf(update)).Want(t, "restored_rows", "2")
	if r := loseDeadlock(t, db, c, "db_insert",
		`{"table":"watched","data":{"id":1},"confirm":true}`); !strings.Contains(r.Text, "a trigger wrote") {
		t.Errorf("the insert with a trigger gave %s", r.Text)
	}
	wantValue(t, db, "SELECT CONCAT(SUM(n), ' ', (SELECT COUNT(*) FROM fired)) FROM t", "0 1")
}

func TestConcurrentWritesAllHaveTheirRecordAndAreUndoneOnce(t *testing.T) {
	const agents, each = 4, 25
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, n INT); INSERT INTO t VALUES (1, 0)")
	var clients []*testkit.Client
	for range agents {
		clients = append(clients, connect(t, db))
	}
	together := func(tool, args string, times int) (succeeded int) {
		var mu sync.Mutex
		var all sync.WaitGroup
		for _, c := range clients {
			all.Go(func() {
				for range times {
					if r, err := c.Call(t.Context(), tool, args); err == nil && !r.IsError {
						mu.Lock()
						succeeded++
						mu.Unlock()
					} else if times > 1 {
						t.Error(r.Text, err)
					}
				}
			})
		}
		all.Wait()
		return succeeded
	}
	if n := together("db_update", `{"table":"t","where":{"id":1},"expressions":{"n":"n + 1"}}`, each) +
		together("db_insert", `{"table":"t","rows":[{"n":0},{"n":0}]}`, each); n != 2*agents*each {
		t.Errorf("%d writes succeeded", n)
	}
	wantValue(t, db, "SELECT CONCAT(SUM(n), ' ', COUNT(*)) FROM t", "100 201")
	wantValue(t, db, "SELECT SUM(row_count) FROM "+db.Own("mcp_undo"), "300")
	db.Exec(t, "CREATE TABLE heap AS SELECT n FROM t WHERE id > 1")
	for _, r := range []testkit.Reply{
		clients[0].OK(t, "db_delete", `{"table":"t","where":{"id":1}}`),
		clients[0].OK(t, "db_execute", ddl("TRUNCATE heap", true)),
	} {
		if id := r.Get("undo_id"); id != "" && together("db_undo", `{"undo_id":`+id+`}`, 1) != 1 {
			t.Errorf("change %s was not undone exactly once", id)
		}
	}
	wantValue(t, db, "SELECT COUNT(*) FROM heap", "200")
}

func TestBigRowsAreWrittenAndUndoneInLittleMemory(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, a LONGBLOB, b LONGTEXT); INSERT INTO t SELECT n, "+
		"REPEAT(CHAR(n - 1), 9000000), 'b' FROM "+numbers(4))
	c := connect(t, db)
	before := checksums(t, db)
	c.OK(t, "db_delete", `{"table":"t","where":{"id":1},"dry_run":true}`).Want(t, "sample.before.0.a.length", "9000000")
	idle, err := c.PeakMemory()
	testkit.Must(t, err)
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_update",
		`{"table":"t","where":{"id":{"<":3}},"expressions":{"a":"CONCAT(a, 'x')"}}`)))
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_delete", `{"table":"t","where":{"id":{">":0}}}`)))
	if peak, _ := c.PeakMemory(); peak-idle > 9_000_000 || checksums(t, db) != before {
		t.Errorf("memory rose from %d to %d, or the rows differ", idle, peak)
	}

}

func TestAnInsertWithItsRecordIsThreeRoundTrips(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, n INT)")
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	c.OK(t, "db_insert", `{"table":"t","data":{"n":1}}`)
	// A pause lets connections and caches expire, so a slow run is repeated.
	testkit.Eventually(t, "an insert takes three round trips", func() bool {
		trips := countPackets(proxy, "`"+db.Name)
		inserted := c.OK(t, "db_insert", `{"table":"t","data":{"n":2}}`)
		counted := trips.Load()
		c.OK(t, "db_undo", undoOf(inserted)).Want(t, "restored_rows", "1")
		return counted == 3 || db.Server.IsMySQL // which has no RETURNING
	})
	db.Exec(t, "DROP TABLE "+db.Own("mcp_undo"))
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_insert", `{"table":"t","data":{"n":3}}`)))
	wantValue(t, db, "SELECT GROUP_CONCAT(n) FROM t", "1")
}

func BenchmarkInsert(b *testing.B) {
	db := newDatabase(b, "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(50), price DECIMAL(10,2), "+
		"at DATETIME)")
	b.Run("db_insert", func(b *testing.B) {
		wire, err := testkit.NewWire(testkit.Start(b, testkit.Binary(b, "mcp-db"), testkit.Options{Env: db.Env()}))
		testkit.Must(b, err)
		for b.Loop() {
			if r, err := wire.Call("db_insert", `{"table":"t","data":{"name":"a name","price":"9.99"}}`); err != nil ||
				r.IsError {
				b.Fatal(r.Text, err)
			}
		}
	})
	b.Run("driver", func(b *testing.B) {
		for b.Loop() {
			db.Exec(b, "INSERT INTO t (name, price) VALUES ('a name', 9.99)")
		}
	})
}
