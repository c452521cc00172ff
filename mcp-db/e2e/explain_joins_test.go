package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// market has foreign keys between tables of different sizes. Its values are spread by hashes, so that it is the same
// on every run, and its columns keep from one row in thousands to one in two.
const market = thousand + `
	CREATE TABLE region (id INT PRIMARY KEY, name VARCHAR(20), zone INT);
	CREATE TABLE buyer (id INT PRIMARY KEY, region_id INT, mail VARCHAR(40), tier INT, active BOOL, joined DATETIME,
		KEY (region_id));
	CREATE TABLE item (id INT PRIMARY KEY, sku VARCHAR(20), kind INT, price INT);
	CREATE TABLE sale (id INT PRIMARY KEY, buyer_id INT, item_id INT, at DATETIME, state VARCHAR(9), amount INT,
		KEY (buyer_id));
	INSERT INTO region SELECT n, CONCAT('r', n), n % 3 FROM k WHERE n < 40;
	INSERT INTO item SELECT n, CONCAT('s', n), n % 25, CRC32(n) % 1000 FROM k WHERE n < 600;
	INSERT INTO buyer SELECT i, CRC32(i) % 39 + 1, CONCAT('m', i), CRC32(-i) % 100, i % 2,
		'2024-01-01' + INTERVAL i HOUR
		FROM (SELECT a.n * 1000 + b.n AS i FROM k a, k b WHERE a.n BETWEEN 1 AND 3) s;
	INSERT INTO sale SELECT i, CRC32(i) % 2990 + 1001, CRC32(-i) % 599 + 1, '2025-01-01' + INTERVAL i MINUTE,
			IF(CRC32(i + 0.5) % 100 = 0, 'failed', 'paid'), CRC32(i + 0.1) % 5000
		FROM (SELECT a.n * 1000 + b.n AS i FROM k a, k b WHERE a.n BETWEEN 1 AND 24) s;
	ANALYZE TABLE region, buyer, item, sale`

// generateJoin returns a query of two to four tables, with up to two filters and perhaps an order and a limit.
func generateJoin(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	filters := map[string][]string{
		"region": {"region.name = 'r7'", "region.zone = 1"},
		"buyer": {
			"buyer.mail = 'm1500'", "buyer.mail IN ('m1001', 'm2002')", "buyer.mail LIKE 'm123%'", "buyer.tier = 5",
			"buyer.active = 1", "buyer.joined > '2024-06-10'", "buyer.joined > '2024-03-01'",
		},
		"item": {"item.sku = 's77'", "item.kind = 3", "item.price > 100", "item.price BETWEEN 10 AND 20"},
		"sale": {
			"sale.state = 'failed'", "sale.state = 'paid'", "sale.amount = 123", "sale.amount > 1000",
			"sale.at >= '2025-01-18'", "sale.state <> 'failed'",
		},
	}
	from := pick(
		"sale JOIN buyer ON buyer.id = sale.buyer_id",
		"sale JOIN item ON item.id = sale.item_id",
		"buyer JOIN region ON region.id = buyer.region_id",
		"buyer LEFT JOIN sale ON sale.buyer_id = buyer.id",
		"sale JOIN buyer ON buyer.id = sale.buyer_id JOIN region ON region.id = buyer.region_id",
		"sale JOIN buyer ON buyer.id = sale.buyer_id LEFT JOIN item ON item.id = sale.item_id",
		"item JOIN sale ON sale.item_id = item.id JOIN buyer ON buyer.id = sale.buyer_id "+
			"JOIN region ON region.id = buyer.region_id")
	var usable, sortable []string
	for _, column := range []string{"region.name", "buyer.joined", "item.price", "sale.at", "sale.amount"} {
		if table, _, _ := strings.Cut(column, "."); strings.Contains(from, table+" ") {
			usable, sortable = append(usable, filters[table]...), append(sortable, column)
		}
	}
	where := pick(usable...) + pick("", " AND "+pick(usable...))
	order := " ORDER BY " + pick(sortable...) + pick("", " DESC")
	return "SELECT * FROM " + from + " WHERE " + where + pick("", order, order+" LIMIT 10", order+" LIMIT 10")
}

// rowsRead runs a query, and returns how many rows the server asked its storage engines for.
func rowsRead(t *testing.T, db *testkit.Database, query string) int {
	t.Helper()
	conn, err := db.DB.Connx(t.Context())
	testkit.Must(t, err)
	defer func() { _ = conn.Close() }()
	counted := func() (total int) {
		var counters []struct {
			Name  string `db:"Variable_name"`
			Value int    `db:"Value"`
		}
		testkit.Must(t, conn.SelectContext(t.Context(), &counters, "SHOW SESSION STATUS LIKE 'Handler_read%'"))
		for _, counter := range counters {
			total += counter.Value
		}
		return total
	}
	before := counted()
	_, err = conn.ExecContext(t.Context(), query)
	testkit.Must(t, err)
	return counted() - before
}

func TestTheFirstSuggestionLowersTheRowsRead(t *testing.T) {
	t.Parallel()
	const queries = 60
	db := newDatabase(t, market)
	client, random, suggested := connect(t, db), rand.New(rand.NewPCG(1, 2)), 0 //nolint:gosec // It must repeat.
	for range queries {
		query := generateJoin(random)
		e := explain(t, client, query)
		if len(e.Suggestions) == 0 {
			continue
		}
		suggested++
		before, words := rowsRead(t, db, query), strings.Fields(e.Suggestions[0])
		db.Exec(t, e.Suggestions[0])
		if after := rowsRead(t, db, query); after >= before {
			t.Errorf("%s\nreads %d rows, and %d after %s\n%q\nthen %q",
				query, before, after, e.Suggestions[0], e, explain(t, client, query).Plan)
		}
		db.Exec(t, fmt.Sprintf("DROP INDEX %s ON %s", words[2], words[4]))
	}
	if suggested < queries/2 {
		t.Errorf("only %d of %d queries got a suggestion", suggested, queries)
	}
}

func TestARareFilterOnTheOtherTableBeatsTheSortOrder(t *testing.T) {
	t.Parallel()
	const query = "SELECT * FROM sale JOIN buyer ON buyer.id = sale.buyer_id WHERE buyer.mail = ? ORDER BY sale.at " +
		"DESC LIMIT 10"
	db := newDatabase(t, market)
	client := connect(t, db)
	for _, change := range []string{"DO 0", "CREATE INDEX by_time ON sale (at)"} {
		db.Exec(t, change)
		e := explain(t, client, query, "m1500")
		if len(e.Suggestions) != 1 || !strings.HasSuffix(e.Suggestions[0], "`buyer` (`mail`)") ||
			!holds(e.Findings, "rows would be read in place of") {
			t.Errorf("after %s: %q", change, e)
		}
	}
}

func TestTwoIndexesThatOnlyHelpTogetherAreNamed(t *testing.T) {
	t.Parallel()
	const query = "SELECT * FROM sale JOIN buyer ON buyer.id = sale.buyer_id JOIN item ON item.id = sale.item_id " +
		"WHERE buyer.active = 1 AND item.sku = 's77'"
	db := newDatabase(t, market)
	e := explain(t, connect(t, db), query)
	if !holds(e.Findings, "item (sku)") || !holds(e.Findings, "sale (item_id)") {
		t.Errorf("the advice is %q", e)
	}
}
