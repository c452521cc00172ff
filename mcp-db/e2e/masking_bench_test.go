package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"mcp-servers/shared/dev/testkit"
)

// BenchmarkMaskedRead takes turns at reading tables that differ only in the name of one column, and reports the time
// for a secret and for a pseudonym as multiples of that for no mask.
func BenchmarkMaskedRead(b *testing.B) {
	columns := []string{"plain", "password", "email"}
	db := testkit.NewDatabase(b)
	for _, column := range columns {
		db.Exec(b, fmt.Sprintf(`CREATE TABLE t_%s (id INT PRIMARY KEY, name VARCHAR(60), price DECIMAL(9,2),
			%[1]s CHAR(32));
			INSERT INTO t_%[1]s WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 900)
			SELECT n, CONCAT('name ', n), n / 100, LPAD(n, 32, 'x') FROM s`, column))
	}
	client := connect(b, db, policyVariable(b, `{"masked_columns": {"`+db.Name+`": ["*.email"]}}`))
	for name, query := range map[string]string{
		"1 row":    "SELECT * FROM t_%s WHERE id = %d",
		"100 rows": "SELECT * FROM t_%s WHERE id >= %d ORDER BY id LIMIT 100",
	} {
		b.Run(name, func(b *testing.B) {
			spent := make([]time.Duration, len(columns))
			for key := 0; b.Loop(); key++ {
				for i, column := range columns {
					args, start := testkit.Args{"query": fmt.Sprintf(query, column, 1+key%800)}, time.Now()
					if reply, err := client.Call(context.Background(), "db_select", args); err != nil || reply.IsError {
						b.Fatal(reply.Text, err)
					}
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "secret/plain")
			b.ReportMetric(float64(spent[2])/float64(spent[0]), "pseudonym/plain")
		})
	}
}
