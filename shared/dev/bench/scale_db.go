package main

import (
	"fmt"
	"slices"
)

var everyDatabaseTool = slices.Concat(databaseSteps, []step{
	{"db_select of every row, cut at 100", "db_select", `{"query":"SELECT * FROM items"}`, `"truncated":true`},
	{"db_schema", "db_schema", `{}`, "items"},
	{"db_schema, search", "db_schema", `{"search":"t7"}`, "t7"},
	{"db_tables", "db_tables", `{"include_row_count":true}`, "items"},
	{"db_databases", "db_databases", `{}`, "table_count"},
	{"db_stats", "db_stats", `{}`, "summary"},
	{"db_explain", "db_explain", `{"query":"SELECT * FROM items WHERE name = 'x'"}`, "suggestions"},
	{"db_health", "db_health", `{}`, "findings"},
	{
		"db_update, dry run",
		"db_update",
		`{"table":"items","where":{"id":<key>},"data":{"price":"2.00"},"dry_run":true}`,
		"matched_rows",
	},
	{"db_update", "db_update", `{"table":"items","where":{"id":<key>},"expressions":{"price":"price + 1"}}`, "undo_id"},
	{"db_delete", "db_delete", `{"table":"items","where":{"id":<key>}}`, "undo_id"},
	{"db_undo", "db_undo", `{"undo_id":<db_delete:undo_id>}`, "restored_rows"},
	{"db_execute", "db_execute", `{"statement":"CREATE TABLE made<n> (id INT PRIMARY KEY)"}`, "success"},
})

// scaleDatabase times every tool on three databases. Each mcp_log is as long as the table, with a row a minute up to
// now.
func (l *lab) scaleDatabase() error {
	var sizes []*contender
	for _, size := range []struct{ tables, rows int }{{20, 5_000}, {200, 500_000}, {2_000, 5_000_000}} {
		database, err := l.database(fmt.Sprint("scale", size.tables), itemsTable(size.rows)+
			each(
				size.tables,
				"CREATE TABLE t<n> (id INT PRIMARY KEY, name VARCHAR(40), note TEXT, parent INT, FOREIGN KEY (parent) "+
					"REFERENCES t1 (id));",
				"\n",
			))
		if err != nil {
			return err
		}
		c := l.mcpDB(fmt.Sprintf("%d tables, %d rows", size.tables, size.rows), database, size.rows-100, everyDatabaseTool)
		if err := c.command("`call`", "call", "db_databases"); err != nil {
			return err
		}
		if _, err := database.DB.Exec(
			fmt.Sprintf(`INSERT INTO `+database.Own("mcp_log")+` (timestamp, client_name, request, status)
			SELECT NOW() - INTERVAL (%d - seq) MINUTE, 'mcp-db', 'db_select query=SELECT 1', 'success' FROM seq_1_to_%[1]d`,
				size.rows),
		); err != nil {
			return err
		}
		if err := race(schedule{starts: 3, rounds: 3, turns: 5}, c); err != nil {
			return err
		}
		sizes = append(sizes, c)
	}
	printTimes("mcp-db by size: median in ms", false, sizes[0].labels(), sizes...)
	return nil
}
