package e2e

import (
	"errors"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// startWaitingWrite sends a write, and returns once it waits for its table. The channel then gives its outcome.
func startWaitingWrite(t *testing.T, db *testkit.Database, write string) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := db.DB.Exec(write)
		outcome <- err
	}()
	awaitWaiter(t, db, outcome)
	return outcome
}

// awaitWaiter returns once a statement waits for its table, or has its outcome.
func awaitWaiter(t *testing.T, db *testkit.Database, outcome <-chan error) {
	testkit.Eventually(t, "the write to wait", func() bool {
		return len(outcome) > 0 || testkit.Value[bool](t, db.DB, `SELECT COUNT(*) > 0
			FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE LIKE 'Waiting for table%'`)
	})
}

// pausedAt makes a call, and runs meanwhile just before the server gets a statement with the text.
func pausedAt(
	t *testing.T, proxy *testkit.Proxy, c *testkit.Client, text string, meanwhile func(), tool string, args any,
) testkit.Reply {
	reached, resume, replies := make(chan struct{}), make(chan struct{}), make(chan testkit.Reply)
	justBefore(proxy, text, func() {
		close(reached)
		<-resume
	})
	go func() {
		r, _ := c.Call(t.Context(), tool, args) // an error shows as an empty reply
		replies <- r
	}()
	select {
	case <-reached:
	case r := <-replies:
		t.Fatalf("no statement had %q: %s", text, r.Text)
	}
	meanwhile()
	close(resume)
	r := <-replies
	r.Want(t, "status", "success")
	return r
}

func TestReadersGoOnWhileADroppedColumnIsCopiedAndPutBack(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE d (n INT);
		INSERT INTO d VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10);
		CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, s VARCHAR(9) NOT NULL, n INT, password TEXT);
		INSERT INTO t (s, n, password) SELECT 'old', 1, 'CANARY' FROM d a, d b, d c, d e`)
	proxy := testkit.NewProxy(t, db.Server)
	c, start := connect(t, db, proxy.Env()...), schemaDump(t, db)
	var write <-chan error
	done := pausedAt(t, proxy, c, "`digest1`) SELECT", func() {
		write = startWaitingWrite(t, db, "UPDATE t SET s = 'new' WHERE id = 1")
		wantValue(t, db, "SELECT s FROM t WHERE id = 1", "old")
	}, "db_execute", ddl("ALTER TABLE t DROP s", true))
	if <-write == nil {
		t.Error("a write came between the copy and the statement")
	}
	pausedAt(t, proxy, c, "STRAIGHT_JOIN", func() {
		const threeColumns = "SELECT 0 a, 0 b, 0 c UNION SELECT * FROM t WHERE id = 1"
		wantValue(t, db, "SELECT CONCAT_WS(' ', a, b, c) FROM ("+threeColumns+") u WHERE a > 0", "1 1 CANARY")
		db.Exec(t, "INSERT INTO t VALUES (20000, 2, ''); DELETE FROM t WHERE id = 20000")
	}, "db_undo", undoOf(done))
	wantDump(t, db, start, "after the undo")

	done = c.OK(t, "db_execute", ddl("ALTER TABLE t DROP password", true))
	justBefore(proxy, "mcp_undo_column", func() { t.Error("a masked column was filled under another name") })
	c.OK(t, "db_undo", undoOf(done))
	wantDump(t, db, start, "after the undo of the masked column")
}

func TestATransactionThatReadsAndThenWritesOutlivesTheCopyOfADroppedColumn(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE t (id INT PRIMARY KEY, s INT NOT NULL, n INT);
		INSERT INTO t SELECT n, n % 200, 0 FROM `+numbers(12000))
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	outcome := make(chan error, 1)
	done := pausedAt(t, proxy, c, "`digest1`) SELECT", func() {
		application := db.DB.MustBegin()
		application.MustExec("SELECT n FROM t LIMIT 1")
		go func() {
			_, err := application.Exec("UPDATE t SET s = -1, n = 1 ORDER BY id LIMIT 1")
			outcome <- errors.Join(err, application.Commit())
		}()
		awaitWaiter(t, db, outcome)
	}, "db_execute", ddl("ALTER TABLE t DROP s", true))
	testkit.Must(t, <-outcome)
	c.OK(t, "db_undo", undoOf(done))
	wantValue(t, db, "SELECT GROUP_CONCAT(s, ' ', n) FROM t WHERE NOT s <=> id % 200", "-1 1")
}

func TestNoWriteSlipsIntoAColumnAsItsUndoDropsIt(t *testing.T) {
	t.Parallel()
	schemas := []string{"CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)"}
	if !testkit.SharedServer(t).IsMySQL {
		schemas = append(schemas,
			"CREATE SEQUENCE s; CREATE TABLE t (id INT PRIMARY KEY DEFAULT NEXTVAL(s)); INSERT INTO t VALUES ()")
	}
	for _, schema := range schemas {
		db := newDatabase(t, schema)
		proxy := testkit.NewProxy(t, db.Server)
		c := connect(t, db, proxy.Env()...)
		done := c.OK(t, "db_execute", ddl("ALTER TABLE t ADD z INT", false))
		var write <-chan error
		pausedAt(t, proxy, c, "DROP COLUMN `z`", func() { write = startWaitingWrite(t, db, "UPDATE t SET z = 1") },
			"db_undo", undoOf(done))
		if <-write == nil {
			t.Errorf("%s: a write was accepted, and then lost", schema)
		}
		c.Stop()
	}
}

func TestABusyTableDoesNotCostAChangeItsUndo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, ledger)
	c, start := connect(t, db), schemaDump(t, db)
	backup, err := db.DB.Conn(t.Context())
	testkit.Must(t, err)
	defer func() { _ = backup.Close() }()
	_, err = backup.ExecContext(t.Context(), "LOCK TABLES owner WRITE") // the rehearsal copies t's parent too
	testkit.Must(t, err)
	c.Refused(t, "db_execute", testkit.Args{"statement": "ALTER TABLE t DROP m", "dry_run": true}, "gave up soon")
	_, err = backup.ExecContext(t.Context(), "UNLOCK TABLES")
	testkit.Must(t, err)
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_execute", ddl("ALTER TABLE t DROP m", true))))
	wantDump(t, db, start, "after the undo")
}

func TestALargeColumnIsKeptWithoutASecondConnection(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, m INT); INSERT INTO t SELECT n, n FROM "+numbers(10_001))
	user, start := db.Name, schemaDump(t, db)
	db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'p' WITH MAX_USER_CONNECTIONS 1; GRANT ALL ON *.* TO "+user)
	dropped := connect(t, db, "DB_USER="+user, "DB_PASSWORD=p").OK(t, "db_execute", ddl("ALTER TABLE t DROP m", true))
	connect(t, db).OK(t, "db_undo", undoOf(dropped))
	wantDump(t, db, start, "after the undo")
}
