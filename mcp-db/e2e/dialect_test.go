package e2e

import (
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestSQLIsReadInTheServersOwnMode(t *testing.T) {
	db := testkit.NewServer(t, "--sql-mode=ANSI").NewDatabase(t)
	db.Exec(t, `CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR(20), password TEXT);
		CREATE TABLE salaries (n INT);
		INSERT INTO people VALUES (1, 'Ann', 'CANARY')`)
	client := connect(t, db, policyVariable(t, `{"denied_tables": {"`+db.Name+`": ["salaries"]}}`))
	read := func(query string) testkit.Args { return testkit.Args{"query": query, "format": "table"} }

	client.OK(t, "db_select", read(`SELECT "name", name || '!', 'a "b"', "password" FROM "people"`)).
		Want(t, "rows", `[["Ann","Ann!","a \"b\"","[masked]"]]`)
	client.Refused(t, "db_select", read(`SELECT 1 AS "\" FROM "salaries" -- "`), "denied_tables")
	client.Refused(t, "db_select", read(`SELECT "password" || '' FROM people`), "masked")
	client.Refused(t, "db_select", read(`SELECT 'x' || password IS NULL FROM people`), "masked")

	client.OK(t, "db_execute", testkit.Args{"statement": `ALTER TABLE "people" ADD "full name" VARCHAR(20)`})
	id := client.OK(t, "db_update", testkit.Args{
		"table": "people", "where": firstRow, "expressions": testkit.Args{"full name": `"name" || ' B'`},
	}).Raw("undo_id")
	client.OK(t, "db_select", read(`SELECT "full name" FROM people`)).Want(t, "rows", `[["Ann B"]]`)
	client.OK(t, "db_undo", testkit.Args{"undo_id": id})
	client.OK(t, "db_select", read(`SELECT "full name" FROM people`)).Want(t, "rows", `[[null]]`)
}

func TestDoubleQuotesAreAStringOnOtherServers(t *testing.T) {
	connect(t, newDatabase(t, policySchema)).
		OK(t, "db_select", testkit.Args{"query": `SELECT "n" a, 0 || n b FROM notes WHERE id = 2`}).
		Want(t, "data", `[{"a":"n","b":1}]`)
}

func TestNoUserVariableOutlivesItsCall(t *testing.T) {
	client := connect(t, newDatabase(t, policySchema))
	for _, tool := range []string{"db_select", "db_explain", "db_select"} {
		reply := client.OK(t, tool, testkit.Args{
			"query": "SELECT CAST(@n := @n + 1 AS SIGNED) AS place FROM notes, (SELECT @n := COALESCE(@n, 0)) start",
		})
		if tool == "db_select" {
			reply.Want(t, "data", `[{"place":1},{"place":2},{"place":3}]`)
		}
		client.OK(t, "db_select", testkit.Args{"query": "SELECT @n IS NULL AS unset"}).Want(t, "data.0.unset", "1")
	}
	client.Refused(t, "db_select", testkit.Args{"query": "SELECT @n := 1, (SELECT n FROM notes)"}, "more than 1 row")
	client.OK(t, "db_select", testkit.Args{"query": "SELECT @n IS NULL AS unset"}).Want(t, "data.0.unset", "1")
}
