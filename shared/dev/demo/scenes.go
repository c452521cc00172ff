package main

import "fmt"

func readAndWrite(db *actor) {
	db.title("mcp-db: a query, a denied statement and a write")
	db.call("db_select", `{"query":"SELECT c.name, SUM(o.quantity * p.price) AS spent FROM orders o `+
		`JOIN customers c ON c.id = o.customer_id JOIN products p ON p.id = o.product_id `+
		`GROUP BY c.name ORDER BY spent DESC"}`)
	db.refused("db_select", `{"query":"SELECT 1; DROP TABLE orders"}`)
	db.refused("db_select", `{"query":"SELECT user FROM mysql.user"}`)
	db.call("db_insert", `{"table":"products","data":{"name":"Strainer","price":"4.95"}}`)
}

func undoAMistake(db *actor) {
	const counts = `{"query":"SELECT (SELECT COUNT(*) FROM customers) AS customers, COUNT(*) AS orders FROM orders"}`
	db.title("mcp-db: a mistaken delete takes two orders with it, and is undone")
	deleted := db.call("db_delete", `{"table":"customers","where":{"city":"Lyon"}}`)
	db.call("db_select", counts)
	db.call("db_undo", fmt.Sprintf(`{"undo_id":%s}`, deleted.Raw("undo_id")))
	db.call("db_select", counts)
}

func oneTask(agent *actor) {
	agent.title("mcp-tasks: a task from creation to completion")
	created := agent.call("tasks_create", `{"title":"Check the price list","priority":1}`,
		"task.id", "task.title", "task.status")
	id := created.Raw("task.id")
	agent.call("tasks_status", `{"id":`+id+`,"status":"in_progress"}`, "task.status")
	agent.refused("tasks_status", `{"id":`+id+`,"status":"completed"}`)
	agent.call("tasks_status", `{"id":`+id+`,"status":"completed","result":"All four prices are right."}`,
		"task.status", "task.completed_at")
}

func planForTwo(a, b *actor) {
	a.title("mcp-tasks: a plan is split, then worked by two agents")
	a.call("plan_task", `{"description":"Sell gift cards"}`, "doc_id")
	a.call("split_tasks", `{"isOverwrite":false,"tasks":[`+
		`{"name":"Card table","description":"Store codes and balances."},`+
		`{"name":"Card design","description":"Draw the printable card."},`+
		`{"name":"Checkout","description":"Pay with a card.","dependencies":["Card table","Card design"]}]}`)
	next := func(agent *actor) string {
		return agent.call("tasks_next", `{}`, "task.id", "task.title").Raw("task.id")
	}
	complete := func(agent *actor, id, summary string) {
		agent.call("complete_task", fmt.Sprintf(`{"taskId":%s,"summary":%q}`, id, summary), "unblocked")
	}
	table, design := next(a), next(b)
	b.refused("complete_task", `{"taskId":`+table+`}`)
	complete(a, table, "Added gift_cards with a unique code.")
	complete(b, design, "The card is an A6 PDF.")
	complete(a, next(a), "Checkout takes a code and lowers its balance.")
	b.call("tasks_statistics", `{}`, "total", "by_status")
}

func showLog(db *actor) {
	db.title("mcp_log: one row for every call of either server")
	logs := db.call("db_stats", `{}`, "count", "summary")
	for i := 0; logs.Raw(fmt.Sprint("logs.", i)) != ""; i++ {
		column := func(name string) string { return logs.Get(fmt.Sprintf("logs.%d.%s", i, name)) }
		fmt.Printf("  %3s  %s  %-9s  %-7s  %.60s\n", column("id"), column("timestamp"), column("client_name"),
			column("status"), column("request"))
	}
}
