package main

import "fmt"

func mergeCustomers(db *actor) {
	const (
		merge = `"sql":"UPDATE orders SET customer_id = 1 WHERE customer_id = 2; DELETE FROM customers WHERE id = 2"`
		count = `{"query":"SELECT c.name, COUNT(*) AS orders FROM customers c JOIN orders o ON o.customer_id = c.id ` +
			`GROUP BY c.id, c.name"}`
	)
	db.title("mcp-db: two customers are merged by one script, which one undo takes back")
	db.call("db_apply", `{`+merge+`,"dry_run":true}`)
	merged := db.call("db_apply", `{`+merge+`}`)
	db.call("db_select", count)
	db.call("db_undo", fmt.Sprintf(`{"undo_id":%s}`, merged.Raw("undo_id")))
	db.call("db_select", count)
}
