package e2e

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// endless runs for hours, and sends nothing meanwhile.
const endless = "SELECT SUM(a.n ^ b.n ^ c.n ^ d.n) AS endless FROM k a, k b, k c, k d"

// waitForQueries waits until the server runs so many queries of table k in the database.
func waitForQueries(t *testing.T, db *testkit.Database, want int) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprintf("%d running queries", want), func() bool {
		return want == testkit.Value[int](t, db.Server.Admin,
			"SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = ? AND INFO LIKE '%FROM k a%'", db.Name)
	})
}

func TestATimeoutEndsTheQueryOnTheServer(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand)
	c := connect(t, db, policyVariable(t, `{"limits": {"query_timeout_sec": 2}}`))
	c.Refused(t, "db_select", query(endless), "timeout", "2s").Want(t, "status", "error")
	waitForQueries(t, db, 0)
	c.OK(t, "db_select", query("SELECT 1"))

	// The server keeps the limit by itself, too.
	go func() { _, _ = c.Call(t.Context(), "db_select", query(endless)) }()
	waitForQueries(t, db, 1)
	c.Kill()
	waitForQueries(t, db, 0)
}

func TestCancellingEndsTheQueryOnTheServer(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand)
	c := connect(t, db, policyVariable(t, `{"limits": {"query_timeout_sec": 3600}}`))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _, _ = c.Call(ctx, "db_select", query(endless)) }()
	waitForQueries(t, db, 1)
	c.OK(t, "db_select", query("SELECT COUNT(*) AS n FROM k")).Want(t, "data.0.n", "1000")
	cancel()
	waitForQueries(t, db, 0)
	c.OK(t, "db_select", query("SELECT 1"))
}

const storedCode = `CREATE TABLE t (n INT); INSERT INTO t VALUES (1);
	CREATE FUNCTION bump() RETURNS INT BEGIN UPDATE t SET n = n + 1; RETURN 1; END;
	CREATE FUNCTION litter(fail BOOL) RETURNS INT BEGIN
		SET @left = 1, SESSION time_zone = '+07:00', SESSION sql_select_limit = 0, SESSION div_precision_increment = 9;
		DO GET_LOCK(DATABASE(), 0);
		IF fail THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'failed on purpose'; END IF;
		RETURN 1;
	END;
	CREATE VIEW littering AS SELECT litter(FALSE) AS n;
	CREATE VIEW nested AS WITH c AS (SELECT n FROM littering) SELECT t.n FROM t, c;
	CREATE VIEW locking AS SELECT GET_LOCK(DATABASE(), 0) AS n;`

// sessionState shows what litter leaves. Its clean value is cleanState.
const (
	sessionState = "SELECT @left IS NULL, @@time_zone, 1/3"
	cleanState   = `[[1,"SYSTEM","0.3333"]]`
)

func stateOf(t *testing.T, c *testkit.Client) string {
	return c.OK(t, "db_select", testkit.Args{"query": sessionState, "format": "table"}).Get("rows")
}

func TestTheServerRefusesAWriteInARead(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, storedCode)
	flag := "tx_read_only"
	if db.Server.IsMySQL {
		flag = "transaction_read_only"
	}
	db.Exec(t, "CREATE FUNCTION unlock_writes() RETURNS INT BEGIN SET SESSION "+flag+" = 0; RETURN 1; END")
	c := connect(t, db)
	for range 2 {
		c.Refused(t, "db_select", query("SELECT bump()"), "read-only").Want(t, "status", "denied")
		c.Refused(t, "db_select", query("SELECT unlock_writes(), bump()"), "read-only")
		c.OK(t, "db_select", query("SELECT unlock_writes()"))
	}
	if n := testkit.Value[int](t, db.DB, "SELECT n FROM t"); n != 1 {
		t.Errorf("n is %d", n)
	}
}

func TestNothingOutlivesARead(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, storedCode)
	c := connect(t, db)
	for _, sql := range []string{
		"SELECT litter(FALSE)", "SELECT `LITTER` (0)", "SELECT " + db.Name + ".litter(0)", "SELECT litter(TRUE)",
		"SELECT * FROM littering", "SELECT * FROM t WHERE n IN (SELECT n FROM littering)",
		"SHOW TABLES WHERE litter(0)",
		"SELECT * FROM nested", "SELECT * FROM locking",
	} {
		for range 2 {
			r, err := c.Call(t.Context(), "db_select", query(sql))
			testkit.Must(t, err)
			if r.Get("status") == "denied" {
				t.Fatalf("%s did not reach the server: %s", sql, r.Text)
			}
			if free := testkit.Value[bool](t, db.DB, "SELECT IS_FREE_LOCK(DATABASE())"); !free ||
				stateOf(t, c) != cleanState {
				t.Errorf("after %s, the session has %s, and its lock is free: %v", sql, stateOf(t, c), free)
			}
		}
	}

	// An open transaction would hold a lock on t, and DROP would wait for ever.
	c.OK(t, "db_select", query("SELECT * FROM t"))
	db.Exec(t, "DROP TABLE t; CREATE VIEW t AS SELECT * FROM littering")
	c.OK(t, "db_select", query("SELECT * FROM t"))
	wantClean(t, db, c)
}

func wantClean(t *testing.T, db *testkit.Database, c *testkit.Client) {
	t.Helper()
	if state := stateOf(t, c); state != cleanState {
		t.Errorf("a view's code has left %s", state)
	}
	testkit.Eventually(t, "the closed connection to lose its lock", func() bool {
		return testkit.Value[bool](t, db.DB, "SELECT IS_FREE_LOCK(DATABASE())")
	})
}

func TestAViewWithoutCodeKeepsItsConnection(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, storedCode+`CREATE VIEW below AS SELECT ABS(n) AS n FROM t;
		CREATE VIEW above AS SELECT below.n FROM below JOIN t USING (n);
		CREATE VIEW overlong AS SELECT REPEAT('x', n * 2000000000) AS n FROM below;
		CREATE VIEW over_that AS SELECT * FROM overlong`)
	c := connect(t, db)
	read := query("SELECT CONNECTION_ID() AS id FROM above")
	for id, n := c.OK(t, "db_select", read).Get("data.0.id"), 0; n < 3; n++ {
		c.OK(t, "db_select", read).Want(t, "data.0.id", id)
	}
	for range 2 {
		c.OK(t, "db_select", query("SELECT * FROM over_that")).Want(t, "truncated", "true")
	}

	c.OK(t, "db_select", read)
	db.Exec(t, "ALTER VIEW below AS SELECT litter(FALSE) AS n")
	c.OK(t, "db_select", read)
	wantClean(t, db, c)
}

func TestNothingOutlivesAWrite(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, storedCode+`CREATE TABLE w (id INT PRIMARY KEY, n INT); INSERT INTO w VALUES (1, 0);
		CREATE TABLE fired (id INT PRIMARY KEY);
			CREATE TRIGGER fire BEFORE INSERT ON fired FOR EACH ROW DO litter(FALSE)`)
	c := connect(t, db)
	row := testkit.Args{"id": 1}
	for _, call := range []struct {
		tool string
		args testkit.Args
	}{
		{"db_update", testkit.Args{"table": "w", "where": row, "expressions": testkit.Args{"n": "litter(FALSE)"}}},
		{"db_insert", testkit.Args{"table": "w", "select": "SELECT n + 1 AS id FROM littering"}},
		{"db_insert", testkit.Args{"table": "fired", "data": row}},
		{"db_execute", testkit.Args{"statement": "CREATE TABLE copy AS SELECT * FROM littering"}},
	} {
		call.args["confirm"] = true
		c.OK(t, call.tool, call.args)
		if !testkit.Value[bool](t, db.DB, "SELECT IS_FREE_LOCK(DATABASE())") {
			t.Fatalf("%s %v left a lock", call.tool, call.args)
		}
	}
}

func TestAReadReconnects(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, append(proxy.Env(), policyVariable(t, `{"limits": {"query_timeout_sec": 3}}`))...)
	count := query("SELECT COUNT(*) AS counted FROM k")
	failAt := func(text string, fault testkit.Fault, times int) {
		proxy.SetRule(func(packet []byte) testkit.Fault {
			if times == 0 || !bytes.Contains(packet, []byte(text)) || bytes.Contains(packet, []byte("mcp_log")) {
				return testkit.Pass
			}
			times--
			return fault
		})
	}
	c.OK(t, "db_select", count)
	proxy.Cut()
	c.OK(t, "db_select", count).Want(t, "data.0.counted", "1000")
	for _, fault := range []testkit.Fault{testkit.CutBefore, testkit.CutAfter} {
		failAt("counted", fault, 1)
		c.OK(t, "db_select", count).Want(t, "data.0.counted", "1000")
		failAt("SHOW CREATE", fault, 1)
		c.OK(t, "db_describe", testkit.Args{"table": "k"}).Want(t, "columns.0.Field", "n")
	}
	failAt("counted", testkit.CutBefore, -1)
	c.Refused(t, "db_select", count, "lost the connection")
	failAt("counted", testkit.Stall, 1)
	c.Refused(t, "db_select", count, "timeout")
	c.OK(t, "db_select", count)
}
