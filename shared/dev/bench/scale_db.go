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
	{"db_update, dry run", "db_update",
		`{"table":"items","where":{"id":<key>},"data":{"price":"2.00"},"dry_run":true}`, "matched_rows"},
	{"db_update", "db_update", `{"table":"items","where":{"id":<key>},"expressions":{"price":"price + 1"}}`, "undo_id"},
	{"db_delete", "db_delete", `{"table":"items","where":{"id":<key>}}`, "undo_id"},
	{"db_undo", "db_undo", `{"undo_id":<db_delete:undo_id>}`, "restored_rows"},
	{"db_execute", "db_execute", `{"statement":"CREATE TABLE made<n> (id INT PRIMARY KEY)"}`, "success"},
	{"db_apply, two row statements", "db_apply", `{"sql":"` + rowScript + `"}`, "undo_id"},
	{"db_undo of them", "db_undo", `{"undo_id":<db_apply, two row statements:undo_id>}`, "restored_rows"},
	{"db_apply, a migration's dry run", "db_apply", `{"sql":"` + migration + `","dry_run":true}`, "steps"},
	{"db_apply, a migration", "db_apply", `{"sql":"` + migration + `","confirm":true}`, "undo_id"},
	{"db_undo of it", "db_undo", `{"undo_id":<db_apply, a migration:undo_id>}`, "success"},
	{"db_undo, the list", "db_undo", `{}`, "changes"},
})

const (
	rowScript = "UPDATE items SET price = 0 WHERE id = <key> + 1; DELETE FROM items WHERE id = <key> + 2"
	migration = "ALTER TABLE t2 ADD size INT; UPDATE t2 SET size = LENGTH(note); ALTER TABLE t2 DROP note"

	linkedTable = `CREATE TABLE t<n> (
		id INT PRIMARY KEY, name VARCHAR(40), note TEXT, parent INT, FOREIGN KEY (parent) REFERENCES t1 (id));`
	// logRows adds a row a minute, up to now.
	logRows = `INSERT INTO %s (timestamp, client_name, request, status)
		SELECT NOW() - INTERVAL (%d - seq) MINUTE, 'mcp-db', 'db_select query=SELECT 1', 'success' FROM seq_1_to_%[2]d`
)

// scaleDatabase times every tool on three databases. Each mcp_log is as long as the largest table.
func (l *lab) scaleDatabase() error {
	var sizes []*contender
	for _, size := range []struct{ tables, rows int }{{20, 5_000}, {200, 500_000}, {2_000, 5_000_000}} {
		script := itemsTable(size.rows) + each(size.tables, linkedTable, "\n") +
			"INSERT INTO t2 (id, note) SELECT seq, MD5(seq) FROM seq_1_to_100"
		database, err := l.database(fmt.Sprint("scale", size.tables), script)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%d tables, %d rows", size.tables, size.rows)
		c := l.mcpDB(name, database, size.rows-100, everyDatabaseTool)
		if err := c.command("`call`", "call", "db_databases"); err != nil {
			return err
		}
		if _, err := database.DB.Exec(fmt.Sprintf(logRows, database.Own("mcp_log"), size.rows)); err != nil {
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
