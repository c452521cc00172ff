package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const explainSchema = `
	CREATE TABLE customers (id INT PRIMARY KEY, email VARCHAR(90), code VARCHAR(9), joined DATETIME, bio TEXT,
		url VARCHAR(2000),
		KEY by_code (code), KEY by_joined (joined));
	CREATE TABLE orders (id INT PRIMARY KEY, customer INT, status VARCHAR(9), placed DATETIME, total INT, ` +
	"`odd ``name`" + ` INT, shop INT, KEY idx_orders_total (shop));
	CREATE TABLE parts (id INT, n INT) PARTITION BY HASH (id) PARTITIONS 2; INSERT INTO parts VALUES (2, 1), (4, 1), (6,
		2);
	INSERT INTO customers WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 500)
		SELECT i, CONCAT('e', i), i, '2026-01-01' + INTERVAL i DAY, LEFT(SHA2(i, 256), 32), LEFT(SHA2(i, 256), 32)
			FROM n;
	INSERT INTO orders SELECT a.id * 10 + b.id, a.id, a.id % 50, a.joined + INTERVAL b.id HOUR, a.id + b.id, a.id, b.id
		FROM customers a, customers b WHERE b.id < 10;
	CREATE VIEW recent AS SELECT id, total FROM orders WHERE placed > '2027-05-10';
	ANALYZE TABLE customers, orders`

type explanation struct{ Plan, Findings, Suggestions []string }

func explain(t *testing.T, client *testkit.Client, query string, params ...any) explanation {
	t.Helper()
	var e explanation
	client.OK(t, "db_explain", testkit.Args{"query": query, "params": params}).Decode(t, &e)
	return e
}

func holds(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

func TestExplainSuggestionsImproveThePlan(t *testing.T) {
	for _, c := range []struct {
		query, finding string
		indexes        []string
	}{
		{"SELECT * FROM orders WHERE total = 7", "full scan of orders", []string{"`orders` (`total`)"}},
		{"SELECT * FROM orders WHERE 7 = `odd ``name`", "full scan of orders", []string{"`orders` (`odd ``name`)"}},
		{"SELECT * FROM orders o WHERE placed BETWEEN '2026-02-01' AND '2026-03-01' AND status = '3'",
			"full scan of orders (as o)",
			[]string{"`orders` (`status`, `placed`)"}},
		{"SELECT id, placed AS p FROM orders WHERE status = '3' ORDER BY p DESC LIMIT 5", "filesort on orders",
			[]string{"`orders` (`status`, `placed`)"}},
		{"SELECT total, placed FROM orders ORDER BY 1, 2 DESC LIMIT 5", "filesort on orders",
			[]string{"`orders` (`total`, `placed` DESC)"}},
		{"SELECT * FROM orders WHERE shop = 1 ORDER BY total LIMIT 5", "filesort on orders",
			[]string{"`orders` (`shop`, `total`)"}},
		{"SELECT status, COUNT(*) FROM orders WHERE customer = 3 GROUP BY status", "temporary table",
			[]string{"`orders` (`customer`, `status`)"}},
		{"SELECT * FROM orders WHERE customer = 1 OR customer IN (2, 3)", "full scan of orders",
			[]string{"`orders` (`customer`)"}},
		{"SELECT * FROM customers c LEFT JOIN orders o ON o.customer = c.id WHERE c.id < 9", "full scan of orders",
			[]string{"`orders` (`customer`)"}},
		{"SELECT * FROM orders o JOIN customers c ON c.id = o.customer WHERE c.email = 'e7'", "full scan of orders",
			[]string{"`orders` (`customer`)", "`customers` (`email`)"}},
		{"SELECT (SELECT SUM(total) FROM orders WHERE customer = c.id) FROM customers c WHERE id < 9",
			"full scan of orders", []string{"`orders` (`customer`)"}},
		{"SELECT id FROM orders WHERE total = 7 UNION SELECT id FROM orders WHERE customer = 7 UNION SELECT id FROM " +
			"orders WHERE total = 8",
			"full scan of orders", []string{"`orders` (`total`)", "`orders` (`customer`)"}},
		{"WITH t AS (SELECT SUM(total) s FROM orders WHERE customer = 7) SELECT * FROM t", "full scan of orders",
			[]string{"`orders` (`customer`)"}},
		{"SELECT * FROM customers WHERE email = 'e7' OR code = '8'", "unused index by_code",
			[]string{"`customers` (`email`)"}},
		{"SELECT * FROM customers WHERE email = 'e7' ORDER BY joined LIMIT 1", "until enough match",
			[]string{"`customers` (`email`, `joined`)"}},
		{"SELECT * FROM recent", "full scan of orders", []string{"`orders` (`placed`)"}},
		{"SELECT * FROM customers WHERE bio LIKE 'abc%' AND url = 'x'", "full scan of customers",
			[]string{"`customers` (`url`(48), `bio`(48))"}},
	} {
		t.Run(c.query, func(t *testing.T) {
			client := connect(t, newDatabase(t, explainSchema))
			before := explain(t, client, c.query)
			if !holds(before.Findings, c.finding) || len(before.Suggestions) != len(c.indexes) {
				t.Fatalf("want %q and %q, got %q", c.finding, c.indexes, before)
			}
			for i, statement := range before.Suggestions {
				if !strings.HasSuffix(statement, c.indexes[i]) {
					t.Errorf("want an index on %s, got %s", c.indexes[i], statement)
				}
				client.OK(t, "db_execute", testkit.Args{"statement": statement})
			}
			after := explain(t, client, c.query)
			if holds(after.Findings, c.finding) || holds(after.Plan, "orders: full scan") ||
				!holds(after.Plan, "idx_") || len(after.Suggestions) > 0 {
				t.Errorf("%q should have mended %q, but now: %q", before.Suggestions, before.Plan, after)
			}
		})
	}
}

func TestExplainFindsTheIndexForAMaximum(t *testing.T) {
	client := connect(t, newDatabase(t, explainSchema))
	const ends = "SELECT MIN(placed), MAX(placed) AS latest FROM orders"
	if e := explain(t, client, "SELECT MAX(placed), SUM(total) FROM orders"); len(e.Suggestions) > 0 {
		t.Errorf("a sum reads every row, yet: %q", e)
	}
	before := explain(t, client, ends)
	if len(before.Suggestions) != 1 {
		t.Fatalf("want one index, got %q", before)
	}
	client.OK(t, "db_execute", testkit.Args{"statement": before.Suggestions[0]})
	if after := explain(t, client, ends); !holds(after.Plan, "optimized away") {
		t.Errorf("%q leaves %q", before.Suggestions, after)
	}
}

func TestExplainWhereNoIndexWouldHelp(t *testing.T) {
	client := connect(t, newDatabase(t, explainSchema))
	for _, c := range []struct{ query, finding string }{
		{"SELECT * FROM customers WHERE MONTH(joined) = 2",
			"unused index by_joined of customers: joined is inside an expression"},
		{"SELECT * FROM customers WHERE code = 7",
			"unused index by_code of customers: code is text but is compared with a number"},
		{"SELECT * FROM customers WHERE code LIKE CONCAT('%', '7')",
			"unused index by_code of customers: the LIKE pattern for code starts with a wildcard"},
		{"SELECT * FROM customers WHERE email LIKE '%7'", "no index can serve customers.email"},
		{"SELECT * FROM customers WHERE joined > '2000-01-01'",
			"unused index by_joined of customers: the server expects the scan to cost less"},
		{"SELECT * FROM orders WHERE total <> 7 ORDER BY placed", "filesort on orders"},
		{"SELECT * FROM orders WHERE total = 7 OR total > customer", "full scan of orders"},
		{"SELECT * FROM parts PARTITION (p0) p WHERE ABS(n) = 1", "no index can serve parts.n"},
		{"SELECT code FROM customers", "full scan of index by_code"},
	} {
		query, finding := c.query, c.finding
		if e := explain(t, client, query); !holds(e.Findings, finding) || len(e.Suggestions) > 0 {
			t.Errorf("%s: want %q and no suggestion, got %q", query, finding, e)
		}
	}
	joined := "WITH n AS (SELECT customer, COUNT(*) FROM orders GROUP BY 1) SELECT * FROM customers STRAIGHT_JOIN n " +
		"ON n.customer = customers.id"
	if e := explain(t, client, joined); holds(e.Findings, "unused index") {
		t.Errorf("the first table of a join can't be looked up by a later one: %q", e)
	}
	client.OK(t, "db_explain", testkit.Args{"query": "SELECT * FROM orders WHERE id = %s;", "params": []int{11}}).
		Want(t, "plan", `["orders: one row by index PRIMARY, about 1 row(s)"]`, "findings", "[]", "suggestions", "[]")
	for _, query := range []string{"SELECT 1", "SELECT * FROM orders WHERE id = -1",
		"SELECT * FROM information_schema.tables", "SELECT * FROM orders ORDER BY id LIMIT 3"} {
		if e := explain(t, client, query); len(e.Plan) == 0 || len(e.Findings)+len(e.Suggestions) > 0 {
			t.Errorf("%s: want a plan and nothing else, got %q", query, e)
		}
	}
}

func TestExplainRunsNothing(t *testing.T) {
	client := connect(t, newDatabase(t, explainSchema))
	// Run, the first would take days and the second would fail.
	explain(t, client, "SELECT SUM(a.total * b.total * c.total * d.total) FROM orders a, orders b, orders c, orders d")
	explain(t, client, "SELECT 9223372036854775807 + total FROM orders")
	for query, reason := range map[string]string{
		"DELETE FROM orders":           "only a read",
		"ANALYZE SELECT * FROM orders": "only a SELECT",
		"SELECT * FROM mysql.user":     "not allowed",
		"SELECT SLEEP(1)":              "SLEEP",
		"SELECT * FROM ordres":         "orders",
	} {
		client.Refused(t, "db_explain", testkit.Args{"query": query}, reason)
	}
}

func TestExplainKeepsToThePolicy(t *testing.T) {
	db := newDatabase(t, explainSchema)
	client := connect(t, db, policyVariable(t, strings.ReplaceAll(
		`{"allowed_tables": {"DB": ["customers", "recent"]}, "read_only_tables": {"DB": ["customers"]}}`, "DB",
		db.Name)))
	if text := client.OK(t, "db_explain", testkit.Args{"query": "SELECT * FROM recent"}).Text; strings.Contains(text,
		"orders") || strings.Contains(text, "placed") {
		t.Errorf("the table behind the view shows: %s", text)
	}
	if e := explain(t, client, "SELECT * FROM customers WHERE email = ?", "e7"); len(e.Suggestions) > 0 ||
		!holds(e.Findings, "an index on customers (email) would help") {
		t.Errorf("a read-only table should get a finding and no statement: %q", e)
	}
}

func TestExplainCountsARangeThatASampleWouldMiss(t *testing.T) {
	t.Parallel()
	client := connect(t, newDatabase(t, `CREATE TABLE event (id INT PRIMARY KEY, at INT, note TEXT);
		INSERT INTO event WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 299)
		SELECT a.n * 300 + b.n, a.n * 300 + b.n, 'x' FROM s a, s b; ANALYZE TABLE event`))
	for _, width := range []int{300, 3000} {
		findings := explain(t, client, "SELECT * FROM event WHERE at BETWEEN 1010 AND ?", 1009+width).Findings
		var rows int
		_, _ = fmt.Sscanf(findings[len(findings)-1], "an index on event (at) would help: about %d rows", &rows)
		if rows < width*2/3 || rows > width*3/2 {
			t.Errorf("for a range of %d rows: %q", width, findings)
		}
	}
}
