package e2e

import (
	"bytes"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/reply"
)

// thousand makes a table of the numbers 0 to 999, whose joins give as many rows as a test wants.
const thousand = `CREATE TABLE ten (n INT PRIMARY KEY); INSERT INTO ten VALUES (0),(1),(2),(3),(4),(5),(6),(7),(8),(9);
	CREATE TABLE k (n INT PRIMARY KEY); INSERT INTO k SELECT a.n*100 + b.n*10 + c.n FROM ten a, ten b, ten c;`

func query(sql string) testkit.Args { return testkit.Args{"query": sql} }

func wantNote(t *testing.T, r testkit.Reply, text string) {
	t.Helper()
	if r.Want(t, "truncated", "true"); !strings.Contains(r.Get("truncated_note"), text) ||
		len(r.Text) > reply.DefaultBytes {
		t.Errorf("a reply of %d bytes has the note %q, want %q", len(r.Text), r.Get("truncated_note"), text)
	}
}

func TestSelectShapesAndCutsRows(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, thousand), policyVariable(t, `{"limits": {"max_rows": 500}}`))
	c.OK(t, "db_select", query("SELECT * FROM ten a JOIN ten b ON b.n = a.n + 1 WHERE a.n = 1")).
		Want(t, "data", `[{"n":1,"n_2":2}]`, "row_count", "1", "truncated", "")
	c.OK(t, "db_select", testkit.Args{"query": "SELECT n FROM k WHERE n < 0", "format": "table"}).Want(t, "columns",
		`["n"]`, "rows", "[]", "data", "")
	c.OK(t, "db_select", query("SELECT n FROM k WHERE n < 100")).Want(t, "row_count", "100", "truncated", "")

	wantNote(t, c.OK(t, "db_select", query("SELECT n FROM k ORDER BY n DESC")).Want(t, "row_count", "100", "data.99.n",
		"900"), "raise max_rows (up to 500)")
	wantNote(t, c.OK(t, "db_select", testkit.Args{"query": "SELECT n FROM k LIMIT 900", "max_rows": 2}).Want(t,
		"row_count", "2"), "raise max_rows")
	wantNote(t, c.OK(t, "db_select", testkit.Args{"query": "SELECT n FROM k", "max_rows": 9999}).Want(t, "row_count",
		"500"), "the policy's 500")
	wantNote(t, c.OK(t, "db_select", query("SHOW VARIABLES")).Want(t, "row_count", "100"), "raise max_rows")

	wide := c.OK(t, "db_select", query("SELECT n, LPAD(n, 450, 'x') AS s FROM k"))
	wantNote(t, wide.Want(t, "data.0.s", strings.Repeat("x", 449)+"0"), "than fit the reply")
	oneLong := c.OK(t, "db_select", query("SELECT n, LPAD('', IF(n = 1, 90000, 900), 'é') AS s FROM ten ORDER BY n"))
	wantNote(t, oneLong.Want(t, "row_count", "10", "data.1.s.length", "90000", "data.9.s", strings.Repeat("é", 900)),
		"SUBSTRING")
	c.OK(t, "db_select", query("SELECT LPAD('', 39000, 'x') AS s")).Want(t, "truncated", "", "data.0.s",
		strings.Repeat("x", 39000))
}

func TestSelectSaysWhenTheServerCutsSilently(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand)
	c := connect(t, db)
	const chain = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < ?) SELECT MAX(n) AS " +
		"n FROM r"
	c.OK(t, "db_select", testkit.Args{"query": chain, "params": []int{5000}}).Want(t, "data.0.n", "5000", "truncated",
		"")
	c.OK(t, "db_select", query("SELECT LENGTH(GROUP_CONCAT(n)) AS n FROM k")).Want(t, "data.0.n", "3889")
	wantNote(t, c.OK(t, "db_select", query("SELECT REPEAT('x', 900000000)")), "max_allowed_packet")
	c.OK(t, "db_select", query("SELECT REPEAT('x', 2)")).Want(t, "truncated", "")
	if endless := (testkit.Args{"query": chain, "params": []int{1e9}}); db.Server.IsMySQL {
		c.Refused(t, "db_select", endless, "Recursive query aborted")
	} else {
		wantNote(t, c.OK(t, "db_select", endless), "may be incomplete")
	}
}

func TestHugeResultsTakeLittleMemory(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand+`CREATE TABLE files (id INT PRIMARY KEY, body LONGTEXT, raw LONGBLOB, f FLOAT);
		INSERT INTO files VALUES (1, 'small', NULL, 1.2345678),
			(2, REPEAT('aé', 17000000), REPEAT('b', 3000000), NULL),
			(3, '', 'c', 2)`)
	c := connect(t, db)
	c.OK(t, "db_select", query("SELECT n FROM k"))
	before, err := c.PeakMemory()
	testkit.Must(t, err)

	for _, limit := range []string{"", " LIMIT 20000000"} {
		wantNote(t, c.OK(t, "db_select", query("SELECT a.n, b.n FROM k a, k b, k c WHERE c.n < 20"+limit)).Want(t,
			"row_count", "100"), "More rows")
	}
	files := c.OK(t, "db_select", query("SELECT * FROM files ORDER BY id DESC")).Want(t,
		"data.0", `{"id":3,"body":"","raw":"0x63","f":2}`, "data.2", `{"id":1,"body":"small","raw":null,"f":1.2345678}`,
		"data.1.body.length", "34000000", "data.1.raw.length", "3000000")
	wantNote(t, files, "SUBSTRING")
	if body, raw := files.Get("data.1.body._truncated"),
		files.Get("data.1.raw._truncated"); !strings.HasPrefix(body, "aéaé") || !strings.HasPrefix(raw, "0x6262") {
		t.Errorf("the cells start with %.20q and %.20q", body, raw)
	}
	c.OK(t, "db_select", testkit.Args{"query": "SELECT body FROM files ORDER BY id LIMIT 3", "max_rows": 1}).Want(t,
		"data", `[{"body":"small"}]`, "truncated", "true")

	after, err := c.PeakMemory()
	testkit.Must(t, err)
	if grown := (after - before) >> 20; grown > 45 {
		t.Errorf("memory grew by %d MB", grown)
	}
	waitForQueries(t, db, 0)
}

func TestACommonReadIsOneRoundTrip(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, proxy.Env()...)
	read := testkit.Args{"query": "SELECT n, ABS(n) FROM k WHERE n > ?", "params": []int{5}}
	c.OK(t, "db_select", read)
	// The log, and the check of names that follows a read, are sent off the call's path, perhaps on new connections.
	testkit.Eventually(t, "a run of reads with one packet for each call", func() bool {
		const calls = 3
		packets := countPackets(proxy, "")
		for range calls {
			c.OK(t, "db_select", read)
		}
		return packets.Load() == calls
	})
}

// countPackets counts from now on what clients send that holds a text, apart from writes to mcp_log.
func countPackets(proxy *testkit.Proxy, text string) *atomic.Int64 {
	var count atomic.Int64
	proxy.SetRule(func(packet []byte) testkit.Fault {
		if bytes.Contains(packet, []byte(text)) && !bytes.Contains(packet, []byte("mcp_log")) {
			count.Add(1)
		}
		return testkit.Pass
	})
	return &count
}

func TestUnknownNamesGetTheNearestAllowedOnes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE orders (id INT, amount INT); CREATE TABLE order_secrets (amounts INT); "+
		"CREATE TABLE users (name TEXT)")
	c := connect(t, db, policyVariable(t,
		`{"allowed_tables": {`+strconv.Quote(db.Name)+`: ["order?", "order", "users"]}}`))
	for _, r := range []testkit.Reply{
		c.Refused(t, "db_select", query("SELECT * FROM users, `order`"), `"order" doesn't exist`,
			"nearest names: orders, users;"),
		c.Refused(t, "db_describe", testkit.Args{"table": "orderz"}, "nearest names: orders, users;"),
		c.Refused(t, "db_select", query("SELECT o.amuont FROM users, orders o"), "o.amuont", "nearest names: amount, "),
	} {
		if r.Want(t, "status", "error"); strings.Contains(r.Text, "secret") || strings.Contains(r.Text, "amounts") {
			t.Errorf("a hidden name is in %s", r.Text)
		}
	}
}

func TestAStringThatOutgrowsThePacketIsFlagged(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, "CREATE TABLE t (n INT, s LONGTEXT); INSERT INTO t VALUES (2000000000, NULL)"))
	for expression, truncated := range map[string]string{
		"SPACE(n)": "true", "LPAD('a', n, 'b')": "true", "CONCAT(s, s)": "", "s": "",
	} {
		c.OK(t, "db_select", query("SELECT "+expression+" AS v FROM t")).Want(t, "data", `[{"v":null}]`, "truncated",
			truncated)
	}
}
