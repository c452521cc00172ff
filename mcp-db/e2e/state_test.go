package e2e

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dev/testkit"
)

// checksums sums up every table but mcp-db's own. MariaDB's CHECKSUM TABLE varies for the same rows
// when a table has a generated column, so such a table's values are hashed here.
func checksums(t testing.TB, db *testkit.Database) string {
	t.Helper()
	var tables []struct {
		Name, Columns string
		Computed      bool
	}
	testkit.Must(t, db.DB.Select(&tables,
		"SELECT TABLE_NAME AS name, MAX(COALESCE(GENERATION_EXPRESSION, '') <> '') AS computed,"+
			" GROUP_CONCAT('`', REPLACE(COLUMN_NAME, '`', '``'), "+
			"'`' ORDER BY ORDINAL_POSITION) AS `columns` FROM information_schema.COLUMNS"+
			` WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT LIKE 'mcp\_%' GROUP BY 1 ORDER BY 1`))
	var sums strings.Builder
	for _, table := range tables {
		var name string
		var sum sql.NullString // a view has none
		if table.Computed {
			sum.String = hashRows(t, db, "SELECT "+table.Columns+" FROM "+domain.QuoteName(table.Name))
		} else {
			testkit.Must(t, db.DB.QueryRow("CHECKSUM TABLE "+domain.QuoteName(table.Name)).Scan(&name, &sum))
		}
		fmt.Fprintf(&sums, "%s=%s ", table.Name, sum.String)
	}
	return sums.String()
}

// hashRows prepares its query, since only the binary protocol gives a FLOAT exactly.
func hashRows(t testing.TB, db *testkit.Database, query string) string {
	prepared, err := db.DB.Preparex(query)
	testkit.Must(t, err)
	defer func() { _ = prepared.Close() }()
	rows, err := prepared.Queryx()
	testkit.Must(t, err)
	defer rows.Close()
	var sum uint32
	for rows.Next() {
		row, err := rows.SliceScan()
		testkit.Must(t, err)
		sum += crc32.ChecksumIEEE(fmt.Append(nil, row))
	}
	testkit.Must(t, rows.Err())
	return fmt.Sprint(sum)
}

// refusedWhole wants a call refused with the texts, and no table changed.
func refusedWhole(
	t *testing.T, db *testkit.Database, c *testkit.Client, tool string, args any, texts ...string,
) testkit.Reply {
	t.Helper()
	before := checksums(t, db)
	r := c.Refused(t, tool, args, texts...)
	if after := checksums(t, db); after != before {
		t.Errorf("the refused %s %v changed %s into %s", tool, args, before, after)
	}
	return r
}

func undoOf(r testkit.Reply) testkit.Args {
	if r.Get("undo_id") == "" { // without an id, db_undo would list the changes, and succeed
		return testkit.Args{"undo_id": "none in " + r.Text}
	}
	return testkit.Args{"undo_id": r.Get("undo_id")}
}

// wantValue checks the one value that a query selects.
func wantValue(t testing.TB, db *testkit.Database, query, want string) {
	t.Helper()
	if got := testkit.Value[string](t, db.DB, "SELECT COALESCE(CONCAT(("+query+")), 'NULL')"); got != want {
		t.Errorf("%s is %s, want %s", query, got, want)
	}
}

// numbers selects n from 1 up to at most 100,000.
func numbers(count int) string {
	const digit = "(SELECT 0 d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION " +
		"SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	sum, from := "1", []string{}
	for place := 1; place == 1 || place < count; place *= 10 {
		sum, from = fmt.Sprintf("%s+%d*p%[2]d.d", sum, place), append(from, fmt.Sprintf("%s p%d", digit, place))
	}
	return fmt.Sprintf("(SELECT %s n FROM %s HAVING n <= %d ORDER BY n LIMIT %[3]d) numbers", sum,
		strings.Join(from, ","), count)
}

// accountWith creates an account with grants such as "SELECT ON *" or "INSERT ON t", and returns its variables.
func accountWith(t *testing.T, db *testkit.Database, grants ...string) []string {
	t.Helper()
	user := fmt.Sprintf("w%d_%.20s", len(strings.Join(grants, "")), db.Name)
	db.Exec(t, "CREATE USER "+user+" IDENTIFIED BY 'write-secret'")
	for _, grant := range grants {
		db.Exec(t, "GRANT "+strings.Replace(grant, " ON ", " ON "+db.Name+".", 1)+" TO "+user)
	}
	return []string{"DB_USER=" + user, "DB_PASSWORD=write-secret"}
}
