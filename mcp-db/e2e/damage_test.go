package e2e

import (
	"fmt"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestDamagedArgumentsAreRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE items (id INT PRIMARY KEY, n INT); INSERT INTO items VALUES (1, 1)")
	wire, err := testkit.NewWire(testkit.Start(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env()}))
	testkit.Must(t, err)
	testkit.Damage{
		Prepare: func(string) map[string]string {
			_, err := db.DB.Exec("DROP TABLE IF EXISTS other; DELETE FROM items; INSERT INTO items VALUES (1, 1)")
			testkit.Must(t, err)
			return map[string]string{
				"table": `"items"`, "query": `"SELECT 1"`, "statement": `"CREATE TABLE other (id INT)"`,
				"where": `{"id":1}`, "data": `{"id":2}`, "sql": `"DELETE FROM items"`,
			}
		},
		Companions: map[string][]string{"db_insert": {"data"}, "db_update": {"data"}},
		State: func() string {
			return fmt.Sprint(
				testkit.Value[string](t, db.DB, "SELECT GROUP_CONCAT(id, ':', n) FROM items"),
				testkit.Value[string](t, db.DB, "SELECT GROUP_CONCAT(table_name) FROM information_schema.tables "+
					"WHERE table_schema = DATABASE() AND table_name NOT LIKE 'mcp%'"))
		},
	}.Check(t, wire)
}
