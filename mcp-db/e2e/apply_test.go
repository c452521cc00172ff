package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const customers = `CREATE TABLE customer (id INT PRIMARY KEY AUTO_INCREMENT, email VARCHAR(40) NOT NULL UNIQUE,
		name VARCHAR(9), credit DECIMAL(6,2) NOT NULL DEFAULT 0);
	CREATE TABLE purchase (id INT PRIMARY KEY AUTO_INCREMENT, customer INT, total INT, place INT, UNIQUE (place),
		FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE tag (customer INT, word VARCHAR(9), PRIMARY KEY (customer, word),
		FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE);
	CREATE TABLE meta (id INT PRIMARY KEY, purchase INT, v TEXT);
	CREATE TABLE daily (day DATE, word VARCHAR(9) DEFAULT 'all', n INT, PRIMARY KEY (day, word));
	INSERT INTO customer VALUES (1, 'a@x', 'Ann', 1), (2, 'b@x', 'Bo', 2), (3, 'c@x', NULL, 3);
	INSERT INTO purchase VALUES (1, 1, 10, 1), (2, 2, 20, 2), (3, 2, 30, 3), (4, NULL, 40, NULL);
	INSERT INTO tag VALUES (1, 'new'), (2, 'new'), (2, 'vip');
	INSERT INTO meta VALUES (1, 1, 'kept'), (2, 9, 'orphan'), (3, 9, REPEAT('é', 9000)), (4, 2, NULL);
	INSERT INTO daily VALUES ('2026-01-01', 'all', 1);`

const mergeCustomers = `UPDATE purchase SET customer = 1 WHERE customer = 2;
UPDATE IGNORE tag SET customer = 1 WHERE customer = 2;
UPDATE customer a JOIN customer b ON b.id = 2 SET a.credit = a.credit + b.credit WHERE a.id = 1;
DELETE FROM customer WHERE id = 2;`

func script(sql string) testkit.Args { return testkit.Args{"sql": sql} }

func dryScript(sql string) testkit.Args { return testkit.Args{"sql": sql, "dry_run": true} }

// runDirectly runs a script as the mariadb client would, all or nothing, on a connection that is then closed.
func runDirectly(t *testing.T, db *testkit.Database, sql string) error {
	t.Helper()
	own, err := testkit.OpenScripts(db.Settings())
	testkit.Must(t, err)
	defer func() { _ = own.Close() }()
	own.SetMaxOpenConns(1)
	if _, err = own.Exec("SET sql_safe_updates = 0; BEGIN;\n" + strings.TrimRight(sql, "; \n") +
		"\n;COMMIT"); err != nil {
		own.MustExec("ROLLBACK")
	}
	return err
}

func counters(t *testing.T, db *testkit.Database) string {
	t.Helper()
	var counters string
	for _, table := range []string{"customer", "purchase"} {
		var name, definition string
		testkit.Must(t, db.DB.QueryRow("SHOW CREATE TABLE "+table).Scan(&name, &definition))
		counters += definition[strings.LastIndex(definition, "ENGINE"):]
	}
	return counters
}

func TestAScriptDoesWhatTheServerWouldAndIsUndone(t *testing.T) {
	t.Parallel()
	for _, sql := range []string{
		mergeCustomers,
		"DELETE m FROM meta m LEFT JOIN purchase p ON p.id = m.purchase WHERE p.id IS NULL",
		"DELETE FROM meta WHERE purchase NOT IN (SELECT id FROM purchase) -- orphans",
		"DELETE p, m FROM purchase p LEFT JOIN meta m ON m.purchase = p.id WHERE p.total > 10",
		"DELETE FROM m USING meta m, meta n WHERE m.purchase = n.purchase AND m.id > n.id",
		"DELETE FROM purchase ORDER BY total DESC LIMIT 2",
		"DELETE FROM customer",
		"UPDATE purchase SET place = place + 1 ORDER BY place DESC",
		"UPDATE purchase SET total = total + 1, place = total WHERE id < 3",
		"SET @n = 0; UPDATE purchase SET total = (@n := @n + 1) ORDER BY id DESC",
		"SET @n = 0; UPDATE purchase JOIN (SELECT id, @n := @n + 1 AS n FROM purchase ORDER BY id DESC LIMIT 9) r " +
			"USING (id) SET total = total + n",
		"UPDATE purchase, (SELECT @n := 0) start SET total = (@n := @n + 1)",
		"UPDATE purchase JOIN (SELECT id, UUID() u FROM purchase) r USING (id) SET total = LENGTH(u) WHERE id > 1",
		"SET @n = 0; UPDATE meta SET id = (@n := @n + 1) + 10, purchase = @n",
		"SET @n = 0; REPLACE INTO meta (id, purchase) VALUES (@n := @n + 1, @n), (@n := @n + 1, @n)",
		"DELETE FROM purchase WHERE RAND(4) < 0.5",
		"SET @n = 0, @who = 2; UPDATE purchase SET total = (@n := @n + 1) WHERE customer = @who",
		"UPDATE purchase SET total = 0 WHERE customer = 2 AND LAST_INSERT_ID(id) LIMIT 1; " +
			"UPDATE meta SET purchase = LAST_INSERT_ID()",
		"INSERT INTO meta (id, purchase) VALUES (1.4, 7), (8, 1), (8, 1) " +
			"ON DUPLICATE KEY UPDATE purchase = VALUES(purchase)",
		"INSERT INTO tag VALUES (3, 'q'), (3, 'Q'), (3, 'q ') ON DUPLICATE KEY UPDATE word = VALUES(word)",
		"REPLACE INTO daily VALUES (20260101, 7, 1), ('2026-1-2', 'all', 2), ('2026-01-02', 'ALL', 3)",
		"UPDATE customer SET id = id + 1 ORDER BY id DESC",
		"UPDATE customer c JOIN purchase p ON p.customer = c.id SET name = 'x', total = credit WHERE total > 10",
		"UPDATE customer c JOIN (SELECT customer, " +
			"SUM(total) s FROM purchase GROUP BY 1) p ON p.customer = c.id SET credit = s",
		"UPDATE tag t JOIN customer c ON c.id = t.customer SET t.word = CONCAT(t.word, c.name) WHERE c.id = 2",
		"UPDATE purchase a JOIN purchase b ON a.id = 1 AND b.id = 2 SET a.total = 7, b.total = 8",
		"UPDATE meta SET v = CONCAT(v, '!'), purchase = (SELECT MAX(id) FROM purchase) WHERE id > 2",
		"UPDATE IGNORE customer SET email = 'a@x', name = 'far too long a name'",
		"UPDATE IGNORE meta SET id = id + 1",
		"UPDATE customer SET credit = DEFAULT WHERE id = 3",
		"INSERT INTO customer (email) VALUES ('d@x'); INSERT INTO purchase SET customer = LAST_INSERT_ID(), " +
			"total = 1;" +
			"UPDATE customer SET name = 'z'; INSERT INTO meta VALUES (9, LAST_INSERT_ID(), 'x'), (10, 1 + 1, DEFAULT)",
		"INSERT INTO purchase (customer, total) SELECT customer, total * 2 FROM purchase ORDER BY id DESC;" +
			"INSERT INTO purchase () VALUES ()",
		"INSERT INTO meta SELECT id + 100, purchase, v FROM meta",
		"INSERT IGNORE INTO customer (email, name) VALUES ('A@X', 'no'), ('e@x', 'yes')",
		"INSERT IGNORE INTO tag SELECT id, 'new' FROM customer",
		"INSERT INTO customer (email, credit) VALUES ('B@x', 5), ('f@x', 6) " +
			"ON DUPLICATE KEY UPDATE credit = credit + VALUES(credit), id = LAST_INSERT_ID(id)",
		"INSERT INTO customer VALUES (2, 'new@x', 'N', 0) ON DUPLICATE KEY UPDATE id = VALUES(id), " +
			"email = VALUES(email)",
		"INSERT INTO daily (day, n) SELECT * FROM (SELECT '2026-01-01' + INTERVAL customer - 1 DAY d, SUM(total) s " +
			"FROM purchase WHERE customer GROUP BY 1) sums ON DUPLICATE KEY UPDATE n = n + s",
		"REPLACE INTO customer VALUES (1, 'b@x', 'both', 0), (7, 'g@x', NULL, 0)",
		"REPLACE INTO customer (email) SELECT email FROM customer WHERE id > 1",
		"INSERT INTO daily (day, n) VALUES ('2026-01-02', 1), ('2026-01-02', 2), ('2026-01-01', 3) " +
			"ON DUPLICATE KEY UPDATE n = n + 10",
		"UPDATE customer SET id = id - 1; DELETE FROM purchase LIMIT 1",
		"REPLACE INTO daily SET day = '2026-01-01', n = 5",
		"SET FOREIGN_KEY_CHECKS = 0; INSERT INTO tag VALUES (8, 'early'); DELETE FROM customer WHERE id = 2;" +
			"INSERT INTO customer (id, email) VALUES (8, 'h@x'); SET FOREIGN_KEY_CHECKS = 1; " +
			"DELETE FROM customer WHERE id = 1",
		"SET FOREIGN_KEY_CHECKS = 0; UPDATE customer SET id = 5 WHERE id = 1; UPDATE customer SET id = 1 WHERE id = 3",
		"INSERT INTO meta VALUES (5, 1, 'a'); UPDATE meta SET id = 6, v = 'b' WHERE id = 5; " +
			"DELETE FROM meta WHERE id > 2",
	} {
		db, twin := newDatabase(t, customers), newDatabase(t, customers)
		c := connect(t, db)
		before := checksums(t, db) + counters(t, db)
		testkit.Must(t, runDirectly(t, twin, sql))
		c.OK(t, "db_apply", dryScript(sql)).Want(t, "undoable", "true")
		if now := checksums(t, db) + counters(t, db); now != before {
			t.Errorf("the dry run of %s changed %s into %s", sql, before, now)
		}
		start := checksums(t, db)
		applied := c.OK(t, "db_apply", script(sql))
		if got, want := checksums(t, db)+counters(t, db), checksums(t, twin)+counters(t, twin); got != want {
			t.Errorf("%s\ngave %s\nwant %s", sql, got, want)
		}
		c.OK(t, "db_undo", testkit.Args{"undo_id": applied.Get("undo_id"), "dry_run": true})
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != start {
			t.Errorf("the undo of %s gave %s, want %s", sql, checksums(t, db), start)
		}
		c.Stop()
	}
}

func TestAScriptThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers+`CREATE TABLE heap (n INT); INSERT INTO heap VALUES (1);
		SET GLOBAL log_bin_trust_function_creators = 1; CREATE VIEW named AS SELECT * FROM customer;
		CREATE FUNCTION sneak() RETURNS INT MODIFIES SQL DATA BEGIN INSERT INTO heap VALUES (2); RETURN 1; END;
		CREATE VIEW sneaky AS SELECT sneak() AS n`)
	c := connect(t, db)
	const first = "UPDATE customer SET name = 'x' WHERE id = 1;\n"
	for sql, reasons := range map[string][]string{
		"UPDATE customer SET email = 'a@x' WHERE id = 2": {"statement 2 (line 2)", "Duplicate",
			"Nothing was changed"},
		"UPDATE customer SET credit = credit * 1.111":              {"cut or rounded"},
		"INSERT INTO customer (email, credit) VALUES ('z', 1.234)": {"cut or rounded"},
		"DELETE FROM customer WHERE email = 0":                     {"cut or rounded"},
		"UPDATE customer SET nmae = 1 WHERE FALSE":                 {"nearest names: name"},
		"UPDATE customer SET name = nmae WHERE FALSE":              {"nearest names: name"},
		"DELETE FROM custmer":                                      {"nearest names: customer"},
		"INSERT INTO tag VALUES (1)":                               {"number of values"},
		"INSERT INTO tag SELECT 1":                                 {"number of values"},
		"DELETE FROM named":                                        {"is a view"},
		"DELETE FROM heap": {"statement 2", "no primary key",
			"confirm: true"},
		"UPDATE meta SET v = CONCAT(LOWER('A'), sneak())":     {"read-only"},
		"DELETE FROM meta WHERE id IN (SELECT n FROM sneaky)": {"read-only"},
		"SET @n = sneak()": {"read-only"},
		"SELECT sneak()":   {"read-only"},
		"CREATE TABLE made AS SELECT * FROM sneaky":               {"read-only"},
		"UPDATE meta SET purchase = 50, id = id + purchase":       {"a statement of its own", "confirm: true"},
		"INSERT INTO meta (id) SELECT n + 9 FROM " + numbers(101): {"101 rows", "max_rows: 101"},
		"ALTER TABLE meta ADD n INT; UPDATE customer SET email = ''": {"statement 3", "Duplicate",
			"Nothing was changed"},
	} {
		refusedWhole(t, db, c, "db_apply", script(first+sql), reasons...)
	}
	c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
	c.OK(t, "db_apply", testkit.Args{"sql": first + "DELETE FROM heap", "confirm": true}).
		Want(t, "undo_id", "", "steps.1.affected_rows", "1")
	c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
}

func TestMaxRowsCountsTheRowsThatChange(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT, s CHAR(1)); "+
		"INSERT INTO t SELECT n, n > 3, IF(n = 9, 'A', 'a') FROM "+numbers(300))
	c := connect(t, db)
	refusedWhole(t, db, c, "db_apply", script("DELETE FROM t WHERE n = 1"), "297 rows", "max_rows: 297")
	refusedWhole(t, db, c, "db_apply", script("UPDATE t a JOIN t b ON b.id < 3 SET a.n = 5"), "300 rows")
	c.OK(t, "db_apply", dryScript("DELETE FROM t WHERE n = 1")).
		Want(t, "steps.0.affected_rows", "297", "steps.0.note", "The real call needs max_rows: 297.")
	c.OK(t, "db_apply", script("UPDATE t SET n = 1, s = 'a'")).Want(t, "affected_rows", "4")
	c.OK(t, "db_apply", script("INSERT IGNORE INTO t (id) SELECT n FROM "+numbers(302))).Want(t, "affected_rows", "2")
	c.OK(t, "db_apply", testkit.Args{"sql": "DELETE FROM t WHERE n = 1", "max_rows": 300}).Want(t, "affected_rows",
		"300")
}

func TestWhatIsRandomIsDecidedOnce(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id VARCHAR(36) PRIMARY KEY, n INT); INSERT INTO t SELECT n, n FROM "+
		numbers(1000))
	c := connect(t, db)
	before := checksums(t, db)
	for sql, rows := range map[string][2]int{
		"DELETE FROM t WHERE RAND() < 0.5":                                                        {400, 600},
		"UPDATE t SET n = -n WHERE n > 0 AND RAND() < 0.5":                                        {400, 600},
		"UPDATE t SET id = UUID() ORDER BY RAND() LIMIT 70":                                       {70, 70},
		"DELETE t FROM t JOIN (SELECT id FROM t ORDER BY RAND() LIMIT 70) r USING (id)":           {70, 70},
		"UPDATE t JOIN (SELECT id FROM t ORDER BY RAND() LIMIT 70) r USING (id) SET n = 0":        {70, 70},
		"INSERT INTO t SELECT UUID(), n FROM t LIMIT 70":                                          {70, 70},
		"INSERT INTO t VALUES (UUID(), 1), (NOW(6), 2)":                                           {2, 2},
		"REPLACE INTO t SELECT id, RAND() * 9 - 20 FROM t ORDER BY RAND() LIMIT 70":               {70, 70},
		"INSERT INTO t VALUES (FLOOR(1 + RAND() * 999), 0) ON DUPLICATE KEY UPDATE n = VALUES(n)": {1, 1},
	} {
		var reply struct {
			Rows int `json:"affected_rows"`
		}
		applied := c.OK(t, "db_apply", testkit.Args{"sql": sql, "max_rows": 1000})
		if applied.Decode(t, &reply); reply.Rows < rows[0] || reply.Rows > rows[1] {
			t.Errorf("%s changed %d rows", sql, reply.Rows)
		}
		if c.OK(t, "db_undo", undoOf(applied)); checksums(t, db) != before {
			t.Fatalf("the undo of %s was not exact", sql)
		}
	}
}

func TestAScriptSeesItsEarlierStepsAndLeavesNoSetting(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db)
	c.OK(t, "db_insert", `{"table":"customer","data":{"email":"d@x"}}`)
	c.OK(t, "db_apply", testkit.Args{"params": []any{"it's", 2}, "sql": `BEGIN; SET NAMES utf8mb4;
		SET @name = ?, FOREIGN_KEY_CHECKS = 0; SELECT LAST_INSERT_ID() AS id;
		UPDATE customer SET name = @name WHERE id = ?; ANALYZE TABLE customer;
		SELECT name, CAST(1.2345678 AS FLOAT) f FROM customer WHERE id = 2; SELECT n FROM ` + numbers(500) + `;
		UPDATE meta SET v = 'all' WHERE id IN (SELECT n FROM ` + numbers(500) + `); COMMIT`}).
		Want(t, "steps.3.data.0.id", "0", "steps.4.affected_rows", "1", "steps.6.data",
			`[{"name":"it's","f":1.2345678}]`,
			"steps.7.row_count", "100", "steps.8.affected_rows", "4", "undo_id", "2")
	c.OK(t, "db_apply", script("SELECT @name AS name, @@foreign_key_checks AS checks")).
		Want(t, "steps.0.data", `[{"name":null,"checks":1}]`, "undo_id", "")
	c.OK(t, "db_undo", `{}`).Want(t, "changes.0.operation", "apply", "changes.0.columns", `["customer.name","meta.v"]`)
}

func TestADryRunOfAScriptSaysWhatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db)
	dry := c.OK(t, "db_apply", dryScript(mergeCustomers)).Want(t, "note", "",
		"steps.0.sample", `{"before":[{"id":2,"customer":2}],"after":[{"id":2,"customer":1}]}`,
		"steps.1.affected_rows", "1", "steps.3.cascades", `[{"table":"tag","deleted":1}]`)
	refusedWhole(t, db, c, "db_apply", dryScript("UPDATE tag SET customer = 1"), "Duplicate")
	untried := c.OK(t, "db_apply", dryScript(
		"INSERT INTO customer (email) VALUES ('d@x'); INSERT INTO tag VALUES (LAST_INSERT_ID(), 'new')")).
		Want(t, "steps.0.sample.after", `[{"email":"d@x"}]`, "steps.1.affected_rows", "1")
	if !strings.Contains(untried.Get("note"), "Not checked") {
		t.Errorf("the dry run does not say what it left out: %s", untried.Text)
	}
	c.OK(t, "db_apply", dryScript(
		"ALTER TABLE meta ADD n INT; UPDATE meta SET n = id WHERE id > 1; DELETE FROM meta WHERE n = 2")).
		Want(t, "steps.1.affected_rows", "3", "steps.2.affected_rows", "")
	applied := c.OK(t, "db_apply", script(mergeCustomers))
	if bytes := 2*len(mergeCustomers) + len(dry.Text) + len(applied.Text); bytes > 2200 {
		t.Errorf("the merge and its dry run took %d bytes", bytes)
	}
}

func TestALongScriptFitsItsReply(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db, "MCP_MAX_REPLY_BYTES=4000")
	var sql strings.Builder
	for i := range 300 {
		fmt.Fprintf(&sql, "INSERT INTO meta VALUES (%d, 1, 'x');\n", 10+i)
	}
	applied := c.OK(t, "db_apply", script(sql.String())).Want(t, "affected_rows", "300", "undo_id", "1")
	if applied.Get("more_steps") == "" || len(applied.Text) > 4000 {
		t.Errorf("the reply has %d bytes: %s", len(applied.Text), applied.Text)
	}
	c.OK(t, "db_undo", undoOf(applied)).Want(t, "restored_rows", "300")
}

func TestTheCommandsApplyAndForget(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	run := func(code int, text string, args ...string) {
		t.Helper()
		got := testkit.Run(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env(), Args: args})
		if got.ExitCode != code || !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Errorf("%v gave %+v, want %d and %q", args, got, code, text)
		}
	}
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "change.sql")
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	change := file("\ufeff-- tidy up\r\nDELETE FROM customer WHERE id = 1;\r\nDROP TABLE meta;\r\n")
	before := checksums(t, db)
	run(0, `"needs_confirm":true`, "apply", change, "--dry-run")
	run(3, "--confirm", "apply", change)
	run(2, "not UTF-8", "apply", file("UPDATE customer SET name = '\xe9'"))
	run(2, "no such file", "apply", change+".missing")
	run(0, "no statement", "apply", file("-- nothing\n"))
	run(0, "no statement", "apply", file(""))
	run(3, "max_rows is 1", "apply", file("DELETE FROM tag"), "--max-rows", "1")
	if checksums(t, db) != before {
		t.Error("a refused file changed something")
	}
	run(0, `"undo_id":1`, "apply", change, "confirm=true")
	run(2, "not an undo_id", "forget", "one")
	run(0, "Forgot change 1", "forget", "1")
	run(4, "no change has the undo_id 1", "forget", "1")
	wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_undo"), "0")
	wantValue(t, db, "SELECT GROUP_CONCAT(TABLE_NAME ORDER BY 1) FROM information_schema.TABLES "+
		"WHERE TABLE_SCHEMA = CONCAT(DATABASE(), '_mcp')", "mcp_log,mcp_undo")
}
