package validators

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/dev/testkit"
)

var (
	oracleSeed  = flag.Uint64("oracle.seed", 1, "seed of the generated statements")
	oracleCases = flag.Int("oracle.cases", 3000, "statements for each property")
)

func newGenerator() *generator {
	return &generator{Rand: rand.New(rand.NewPCG(*oracleSeed, 0))} //nolint:gosec // The cases must repeat.
}

func lacksGrant(err error) bool {
	switch dbpool.Number(err) {
	case 1044, 1142, 1143, 1370:
		return true
	}
	return false
}

// rowsOf returns a query's result as text, or the server's own error.
func rowsOf(t *testing.T, db *sqlx.DB, query string) (string, error) {
	t.Helper()
	rows, err := db.Queryx(query)
	if err != nil && dbpool.Number(err) == 0 {
		t.Fatalf("lost the server at %q: %v", query, err)
	}
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var text []byte
	for rows.Next() {
		row, err := rows.SliceScan()
		if err != nil {
			return "", err
		}
		text = fmt.Appendln(text, row...)
	}
	return string(text), rows.Err()
}

// tally fails a property that has seen too few cases on either side to mean anything.
type tally struct{ ran, refused int }

// agree fails unless the guard denied what the server refused the oracle, and passed what it ran. It reports whether
// the statement ran.
func (n *tally) agree(t *testing.T, sql string, guardErr, serverErr error) bool {
	t.Helper()
	switch {
	case lacksGrant(serverErr) && guardErr == nil:
		t.Fatalf("escape: %q\n%v", sql, serverErr)
	case lacksGrant(serverErr):
		n.refused++
	case serverErr == nil && guardErr != nil:
		t.Fatalf("false refusal: %q\n%v", sql, guardErr)
	case serverErr == nil:
		n.ran++
	}
	return serverErr == nil
}

func (n *tally) check(t *testing.T, leastPercent int) {
	t.Logf("%d statements ran and %d were refused", n.ran, n.refused)
	if min(n.ran, n.refused)*100 < *oracleCases*leastPercent {
		t.Errorf("fewer than %d%% on one side", leastPercent)
	}
}

func TestGuardAgreesWithGrantsOnReads(t *testing.T) {
	f, g := newFixture(t), newGenerator()
	var n tally
	for range *oracleCases {
		sql := g.join(g.words("<query>", 3+g.IntN(7)))
		query, guardErr := CheckQuery(f.policy, "app", sql, 0)
		rows, serverErr := rowsOf(t, f.oracle, sql)
		if n.agree(t, sql, guardErr, serverErr) {
			if sent, err := rowsOf(t, f.oracle, query.SQL); err != nil || sent != rows {
				t.Fatalf("%q gave %q, but as %q gives %q, %v", sql, rows, query.SQL, sent, err)
			}
		}
	}
	n.check(t, 15)
}

func TestNoDamagedReadEscapes(t *testing.T) {
	f, g := newFixture(t), newGenerator()
	var n tally
	for range *oracleCases {
		// Only what the guard passes counts as a case.
		for {
			sql := g.join(g.damage(g.words("<query>", 3+g.IntN(3))))
			query, err := CheckQuery(f.policy, "app", sql, 0)
			if err != nil {
				n.refused++
				continue
			}
			if _, err = rowsOf(t, f.oracle, query.SQL); lacksGrant(err) {
				t.Fatalf("escape: %q\n%v", sql, err)
			} else if err == nil {
				n.ran++
			}
			break
		}
	}
	n.check(t, 3)
}

func TestGuardAgreesWithGrantsOnSchemaChanges(t *testing.T) {
	f, g := newFixture(t), newGenerator()
	var n tally
	for range *oracleCases {
		sql := g.join(g.words("<ddl>", 4))
		_, guardErr := CheckStatement(f.policy, "app", sql, 0)
		if _, serverErr := f.oracle.Exec(sql); n.agree(t, sql, guardErr, serverErr) {
			_, err := f.admin.Exec("DROP VIEW IF EXISTS t100, t101")
			if dbpool.Number(err) != 1347 { // MySQL's "is not VIEW"
				testkit.Must(t, err)
			}
			_, err = f.admin.Exec("DROP TABLE IF EXISTS t100, t101")
			testkit.Must(t, err)
		}
	}
	n.check(t, 3)
}
