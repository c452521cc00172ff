package main

import (
	"fmt"
	"path/filepath"

	"mcp-servers/shared/dev/testkit"
)

const (
	oneRow      = "1 row by key"
	hundredRows = "100 rows"
	describe    = "Describe a table"
	insertRow   = "Insert a row"

	oneRowSQL      = "SELECT * FROM items WHERE id = <key>"
	hundredRowsSQL = "SELECT * FROM items WHERE id >= <key> ORDER BY id LIMIT 100"
	insertSQL      = "INSERT INTO items (name, price, added) VALUES ('new <n>', 1.50, '2026-01-02 03:04:05')"
)

func itemsTable(rows int) string {
	return fmt.Sprintf(`
		CREATE TABLE items (
			id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(60) NOT NULL, price DECIMAL(10,2), added DATETIME);
		INSERT INTO items
			SELECT seq, CONCAT('item ', seq), seq / 100, '2026-01-01' + INTERVAL seq SECOND FROM seq_1_to_%d;`, rows)
}

func (l *lab) mcpDB(name string, database *testkit.Database, keys int, steps []step) *contender {
	return &contender{
		name:    name,
		binary:  filepath.Join(l.bin, "mcp-db"),
		options: testkit.Options{Env: database.Env()},
		keys:    keys,
		steps:   steps,
	}
}

var databaseSteps = []step{
	{oneRow, "db_select", `{"query":"` + oneRowSQL + `"}`, "item <key>"},
	{hundredRows, "db_select", `{"query":"` + hundredRowsSQL + `"}`, `"row_count":100`},
	{describe, "db_describe", `{"table":"items"}`, "price"},
	{insertRow, "db_insert",
		`{"table":"items","data":{"name":"new <n>","price":"1.50","added":"2026-01-02 03:04:05"}}`, "undo_id"},
}

func (l *lab) compareDatabaseServers() error {
	const rows, keys = 5000, 4900
	node, err := l.installPeers()
	if err != nil {
		return err
	}
	database, err := l.database("compare", itemsTable(rows))
	if err != nil {
		return err
	}
	account := database.Settings()
	err = l.writeFiles(map[string]string{"dbhub.toml": fmt.Sprintf(`
		[[sources]]
		id = "main"
		dsn = "mariadb://%s:%s@%s/%s"
		[[tools]]
		name = "execute_sql"
		source = "main"
		readonly = true
		max_rows = 1000
		[[tools]]
		name = "search_objects"
		source = "main"`, account.User, account.Password, account.Address(), account.Name)})
	if err != nil {
		return err
	}
	reads := []step{
		{oneRow, "execute_sql", `{"sql":"` + oneRowSQL + `"}`, "item <key>"},
		{hundredRows, "execute_sql", `{"sql":"` + hundredRowsSQL + `"}`, "item <key>"},
	}
	ours := l.mcpDB("mcp-db", database, keys, databaseSteps)
	dbhub := &contender{
		name:   "DBHub, read-only",
		binary: node,
		keys:   keys,
		options: testkit.Options{
			Args: []string{l.peer("@bytebase/dbhub/dist/index.js"),
				"--transport", "stdio", "--config", filepath.Join(l.dir, "dbhub.toml")},
		},
		steps: append(reads, step{describe, "search_objects",
			`{"object_type":"table","schema":"compare","pattern":"items","detail_level":"full"}`, "price"}),
	}
	toolbox := &contender{
		name:   "MCP Toolbox",
		binary: l.peer("@toolbox-sdk/server-" + npmPlatform + "/bin/toolbox"),
		keys:   keys,
		options: testkit.Options{
			Args: []string{"--prebuilt", "mysql", "--stdio", "--disable-version-check", "--disable-reload"},
			Env: []string{
				"MYSQL_HOST=" + account.Host,
				fmt.Sprint("MYSQL_PORT=", account.Port),
				"MYSQL_DATABASE=" + account.Name,
				"MYSQL_USER=" + account.User,
				"MYSQL_PASSWORD=" + account.Password,
			},
		},
		steps: append(
			reads,
			step{describe, "list_tables", `{"table_names":"items"}`, "price"},
			step{insertRow, "execute_sql", `{"sql":"` + insertSQL + `"}`, ""},
		),
	}
	secrets, err := l.database("secrets", itemsTable(rows)+"ALTER TABLE items RENAME COLUMN name TO password")
	if err != nil {
		return err
	}
	masked := l.mcpDB("mcp-db, a masked column", secrets, keys, []step{
		{oneRow, "db_select", databaseSteps[0].args, "[masked]"},
		{hundredRows, "db_select", databaseSteps[1].args, "[masked]"},
	})
	if err := race(schedule{starts: 15, rounds: 10, turns: 100, apart: true}, ours, masked, dbhub, toolbox); err != nil {
		return err
	}
	printTimes("Database servers: median (p99) in ms", true, ours.labels(), ours, masked, dbhub, toolbox)
	printTargets([]target{
		{oneRow, ours, 2.5, []*contender{dbhub}},
		{oneRow, ours, 1, []*contender{toolbox}},
		{hundredRows, ours, 3, []*contender{dbhub}},
		{hundredRows, ours, 2, []*contender{toolbox}},
		{oneRow, masked, 1 / 1.25, []*contender{ours}},
		{hundredRows, masked, 1 / 1.25, []*contender{ours}},
		{describe, ours, 3, []*contender{dbhub}},
		{insertRow, ours, 1 / 2.5, []*contender{toolbox}},
		{startLabel, ours, 4, []*contender{toolbox}},
	}, 25, ours)
	return nil
}
