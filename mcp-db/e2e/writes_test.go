package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const items = `CREATE TABLE item (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(5) UNIQUE, qty INT DEFAULT 7, ` +
	`price DECIMAL(6,2),
		at DATETIME, twice INT AS (qty * 2) VIRTUAL);
	INSERT INTO item (name, qty, price, at) VALUES ('a', 1, 1.10, '2026-01-01'), ('b', 2, 9.99, '2026-02-01'), ('0', 3,
		NULL, NULL), ('a%', NULL, 5, NULL);
	CREATE VIEW cheap AS SELECT id, name FROM item WHERE price < 5;`

func TestEveryWriteToolOnEachProtocol(t *testing.T) {
	for _, protocol := range testkit.Protocols {
		db := newDatabase(t, items)
		c := testkit.Connect(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env(), Protocol: protocol})
		c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
		c.OK(t, "db_insert", `{"table":"item","data":{"name":"Xyzzy"}}`).Want(t, "table", "item", "inserted_id", "5",
			"affected_rows", "1", "undo_id", "1")
		c.OK(t, "db_update", `{"table":"item","where":{"name":"Xyzzy"},"data":{"price":"2.50"},`+
			`"expressions":{"qty":"qty + 1"}}`).
			Want(t, "affected_rows", "1", "remaining", "0", "undo_id", "2")
		wantValue(t, db, "SELECT CONCAT(qty, ' ', price) FROM item WHERE id = 5", "8 2.50")
		c.OK(t, "db_delete", `{"table":"item","where":{"id":[1,2,99]}}`).Want(t, "deleted_rows", "2", "remaining", "0",
			"undo_id", "3")
		c.OK(t, "db_execute", `{"statement":"ALTER TABLE item ADD note VARCHAR(9) DEFAULT ?",`+
			`"params":["it's"]}`).Want(t, "undo_id", "4")
		c.OK(t, "db_undo", `{"undo_id":3}`).Want(t, "restored_rows", "2")
		wantValue(t, db, "SELECT GROUP_CONCAT(name, note ORDER BY id) FROM item WHERE id < 3", "ait's,bit's")
		c.OK(t, "db_undo", `{}`).Want(t, "changes.#", "4", "changes.1.operation", "delete", "changes.1.undone", "true",
			"changes.1.rows", "2", "changes.2.undone", "false", "changes.2.columns", `["qty","price"]`,
			"changes.3.table", "item",
			"changes.3.by", "testkit")
		c.Refused(t, "db_insert", `{"table":"item","data":{"name":"Xyzzy"}}`, "Duplicate", "Xyzzy",
			"Nothing was changed")
		c.Stop()
		wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log"), "8")
		wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+
			" WHERE CONCAT_WS('', request, error_message) LIKE '%Xyzzy%'", "0")
	}
}

func TestBadWritesAreRefusedWhole(t *testing.T) {
	db := newDatabase(t, items+`CREATE TABLE locked (id INT PRIMARY KEY); CREATE TABLE secret (id INT PRIMARY KEY); `+
		`INSERT INTO secret VALUES (1);
		SET GLOBAL log_bin_trust_function_creators = 1;
		CREATE FUNCTION sneak() RETURNS INT MODIFIES SQL DATA BEGIN INSERT INTO locked VALUES (1); RETURN 1; END`)
	c := connect(t, db, policyVariable(t, fmt.Sprintf(`{"allowed_tables":{%q:["item","cheap","locked","fresh",`+
		`"mcp_*"]},"read_only_tables":{%[1]q:["locked"]}}`, db.Name)))
	for _, bad := range []struct{ tool, args, reason string }{
		{"db_delete", `"where":{}`, "where is empty"},
		{"db_delete", `"where":{"id":"abc"}`, "pass a number"},
		{"db_delete", `"where":{"id":{}}`, "object is empty"},
		{"db_delete", `"where":{"id":{"~":1}}`, "unknown operator"},
		{"db_delete", `"where":{"id":{">":null}}`, "null has no order"},
		{"db_delete", `"where":{"id":{"not in":[]}}`, "every row"},
		{"db_delete", `"where":{"name":[["a"]]}`, "one value"},
		{"db_delete", `"where":{"name":{"_truncated":"a","length":9}}`, "cut short"},
		{"db_delete", `"where":{"id":{">":0,">":3}}`, "twice"},
		{"db_delete", `"where":{"id":{">":3},"id":{"<":9}}`, "twice"},
		{"db_delete", `"where":{"nmae":"a"}`, "nearest names: name"},
		{"db_delete", `"where":{"id":1},"limit":0`, "limit"},
		{"db_delete", `"where":{"id":1},"limit":100001`, "limit"},
		{"db_delete", `"where":{"id":1},"dryrun":true`, "dry_run"},
		{"db_update", `"where":{"id":1}`, "nothing to set"},
		{"db_update", `"where":{"id":1},"data":{"qty":1.5}`, "round"},
		{"db_update", `"where":{"id":1},"data":{"price":"1.234"}`, "round"},
		{"db_update", `"where":{"id":1},"data":{"at":"2026-01-01 00:00:00.5"}`, "round"},
		{"db_update", `"where":{"id":1},"data":{"name":"abc     "}`, "characters"},
		{"db_update", `"where":{"id":1},"data":{"twice":2}`, "generated"},
		{"db_update", `"where":{"id":1},"data":{"qty":1},"expressions":{"QTY":"2"}`, "twice"},
		{"db_update", `"where":{"id":[1,2]},"data":{"name":"same"}`, "Duplicate"},
		{"db_update", `"where":{"id":[1,2]},"expressions":{"price":"price * 1.1"}`, "10.989"},
		{"db_update", `"where":{"id":1},"expressions":{"qty":"qty / 2"}`, "round"},
		{"db_update", `"where":{"id":1},"expressions":{"at":"at + INTERVAL 5 MICROSECOND"}`, "round"},
		{"db_update", `"where":{"id":1},"expressions":{"qty":"(SELECT id FROM secret)"}`, "not allowed"},
		{"db_update", `"where":{"id":1},"expressions":{"qty":"1), name = ('x'"}`, "bracket"},
		{"db_update", `"where":{"id":1},"expressions":{"qty":"sneak()"}`, "read-only"},
		{"db_update", `"where":{"id":1},"expressions":{"id":"MAX(id) + 9"}`, "group function"},
		{"db_update", `"where":{"id":1},"expressions":{"id":"name + 9"}`, "computed exactly"},
		{"db_update", `"where":{"id":1},"expressions":{"qty":"qtty + 1"}`, "nearest names: qty"},
		{"db_insert", `"data":{}`, "exactly one"},
		{"db_insert", `"data":{"qty":1},"rows":[{"qty":1}]`, "exactly one"},
		{"db_insert", `"rows":[{"qty":1},{"qty":"x"}]`, "row 2 of 2"},
		{"db_insert", `"rows":[{"name":"new"},{"qty":1,"name":"a"}]`, "Duplicate"},
		{"db_insert", `"rows":[` + strings.Repeat(`{"qty":1},`, 1000) + `{"qty":1}]`, "1000"},
		{"db_insert", `"select":"SELECT qty + 1 FROM item"`, "with AS"},
		{"db_insert", `"select":"SELECT price AS qty FROM item"`, "round"},
		{"db_insert", `"select":"SELECT 1 / 0 AS qty"`, "Division by 0"},
		{"db_insert", `"select":"SELECT id AS qty FROM secret"`, "not allowed"},
		{"db_insert", `"select":"SELECT sneak() AS qty"`, "read-only"},
		{"db_insert", `"select":"SELECT n AS qty FROM ` + numbers(10001) + `"`, "more than 10000 rows"},
	} {
		refusedWhole(t, db, c, bad.tool, `{"table":"item","confirm":true,`+bad.args+`}`, bad.reason)
	}
	for table, reason := range map[string]string{
		"cheap": "view", "locked": "read-only", "secret": "not allowed", "mcp_log": "protected",
		"mcp_undo": "protected", "fresh": "doesn't exist",
	} {
		refusedWhole(t, db, c, "db_insert",
			testkit.Args{"table": table, "data": testkit.Args{"id": 9}, "confirm": true}, reason)
		refusedWhole(t, db, c, "db_delete",
			testkit.Args{"table": table, "where": testkit.Args{"id": 1}, "confirm": true}, reason)
	}
	refusedWhole(t, db, c, "db_execute", `{"statement":"CREATE TABLE fresh AS SELECT sneak() + ? AS n","params":[1]}`,
		"read-only")
	c.OK(t, "db_undo", `{}`).Want(t, "changes", "[]")
}

func TestWhiteSpaceIsNeverCutOff(t *testing.T) {
	db := testkit.NewDatabase(t)
	c := connect(t, db)
	for columnType, full := range map[string]string{
		"CHAR(2)":                 "é\n",
		"VARCHAR(2)":              "é ",
		"TINYTEXT":                strings.Repeat("é", 127) + " ",
		"TINYTEXT CHARSET latin1": strings.Repeat("é", 254) + " ",
		"TINYTEXT CHARSET utf16":  strings.Repeat("😀", 63) + " ",
		"TINYTEXT CHARSET gbk":    strings.Repeat("名", 127) + " ",
		"TEXT":                    "a" + strings.Repeat(" ", 65534),
	} {
		db.Exec(t, "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT PRIMARY KEY, s "+columnType+") CHARSET utf8mb4")
		c.OK(t, "db_insert", testkit.Args{"table": "t", "data": testkit.Args{"id": 1, "s": full}})
		c.OK(t, "db_update", testkit.Args{"table": "t", "where": firstRow,
			"expressions": testkit.Args{"s": "CONCAT(s, '')"}})
		wantValue(t, db, "SELECT s FROM t", full)
		for _, space := range []string{"\n", "\t ", "\f"} {
			longer := "CONCAT(s, '" + space + "')"
			for _, call := range []toolCall{
				{"db_insert", testkit.Args{"table": "t", "data": testkit.Args{"id": 2, "s": full + space}}},
				{"db_insert", testkit.Args{"table": "t", "select": "SELECT 2 AS id, " + longer + " AS s FROM t"}},
				{"db_update", testkit.Args{"table": "t", "where": firstRow, "expressions": testkit.Args{"s": longer}}},
			} {
				refusedWhole(t, db, c, call.tool, call.args, "are kept; shorten it")
			}
		}
	}
}

func TestExpressionsSeeTheRowsAsTheyWere(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT DEFAULT 5); INSERT INTO t SELECT n, n, "+
		"-n FROM "+numbers(450))
	c := connect(t, db)
	for _, step := range [][2]string{
		{`"expressions":{"a":"b","b":"a"}`, "-450 450"},
		{`"expressions":{"b":"a"},"data":{"a":1}`, "1 -450"},
		{`"expressions":{"a":"(SELECT MAX(o.a) FROM t o) + 1"}`, "2 -450"},
		{`"expressions":{"b":"default"}`, "2 5"},
	} {
		c.OK(t, "db_update", `{"table":"t","where":{"id":{">":0}},"limit":450,`+step[0]+`}`).Want(t, "affected_rows",
			"450")
		wantValue(t, db, "SELECT CONCAT(a, ' ', b) FROM t WHERE id = 450", step[1])
	}
}

func TestInsertKeepsTheOrderOfItsSelect(t *testing.T) {
	db := newDatabase(t, items)
	c := connect(t, db)
	c.OK(t, "db_insert", `{"table":"item","select":"SELECT qty FROM item WHERE qty > 0 ORDER BY qty DESC"}`).Want(t,
		"affected_rows", "3", "inserted_id", "5")
	c.OK(t, "db_insert", `{"table":"item",`+
		`"select":"WITH q AS (SELECT qty FROM item) SELECT qty FROM q ORDER BY qty DESC LIMIT 1"}`)
	c.OK(t, "db_insert", `{"table":"item","select":"SELECT qty FROM item WHERE FALSE"}`).Want(t, "affected_rows", "0",
		"undo_id", "")
	wantValue(t, db, "SELECT GROUP_CONCAT(qty ORDER BY id) FROM item WHERE id > 4", "3,2,1,3")
}

func TestASampleThatDoesNotFitSaysSo(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, a TEXT); INSERT INTO t VALUES (1, 'short'), (2, "+
		"REPEAT('x', 9000))")
	c := connect(t, db, "MCP_MAX_REPLY_BYTES=2000")
	c.OK(t, "db_delete", `{"table":"t","where":{"id":1},"dry_run":true}`).Want(t, "sample.before.0.a", "short",
		"sample.truncated", "")
	c.OK(t, "db_delete", `{"table":"t","where":{"id":2},"dry_run":true}`).Want(t, "matched_rows", "1",
		"sample.truncated", "true")
}

func TestDryRunChangesAndFiresNothing(t *testing.T) {
	db := newDatabase(t, items+
		`CREATE TABLE line (id INT PRIMARY KEY, item INT, FOREIGN KEY (item) REFERENCES item (id) ON DELETE CASCADE);
		INSERT INTO line SELECT n, 1 FROM `+numbers(150)+`;
		CREATE TABLE fired (n INT) ENGINE=MyISAM;
		CREATE TRIGGER watch BEFORE UPDATE ON line FOR EACH ROW INSERT INTO fired VALUES (1)`)
	c := connect(t, db)
	before := checksums(t, db)
	c.OK(t, "db_insert", `{"table":"item","rows":[{"price":3},{"price":4}],"dry_run":true}`).
		Want(t, "dry_run", "true", "matched_rows", "2", "undoable", "true", "sample.before", "[]",
			"sample.after.1.price", "4.00", "undo_id", "")
	c.OK(t, "db_update", `{"table":"item","where":{"id":[1,2]},"data":{"name":"z"},`+
		`"expressions":{"price":"price * 2"},"dry_run":true}`).
		Want(t, "matched_rows", "2", "sample.before.1.price", "9.99", "sample.after.1.price", "19.98",
			"sample.after.1.name", "z", "sample.after.1.id", "2")
	c.OK(t, "db_delete", `{"table":"item","where":{"id":1},"dry_run":true}`).
		Want(t, "matched_rows", "1", "cascades", `[{"table":"line","deleted":150}]`, "sample.before.0.name", "a",
			"sample.after", "[]", "undoable", "true")
	for args, texts := range map[string][]string{
		`{"table":"item","where":{"id":1},"data":{"id":9},"dry_run":true}`: {"would refuse it: rows of line"},
		`{"table":"line","where":{"item":1},"data":{"item":2},"dry_run":true}`: {`"matched_rows":150`,
			"would be denied", `"undoable":false`, "watch"},
	} {
		for _, text := range texts {
			if r := c.OK(t, "db_update", args); !strings.Contains(r.Text, text) {
				t.Errorf("%s lacks %s", r.Text, text)
			}
		}
	}
	c.OK(t, "db_execute", `{"statement":"DROP TABLE line","dry_run":true}`).Want(t, "matched_rows", "150", "undoable",
		"true", "needs_confirm", "true")
	c.OK(t, "db_execute", `{"statement":"CREATE TABLE more AS SELECT * FROM line","dry_run":true}`).Want(t,
		"matched_rows", "0", "undoable", "true")
	c.Refused(t, "db_execute", `{"statement":"CREATE TABLE more (id INTT)","dry_run":true}`, "INTT")
	if after := checksums(t, db); after != before {
		t.Errorf("%s became %s", before, after)
	}
	wantValue(t, db, "SELECT COUNT(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA LIKE CONCAT(DATABASE(), "+
		"'\\_mcp') AND TABLE_NAME LIKE 'mcp_undo_%'", "0")
	c.OK(t, "db_insert", `{"table":"item","data":{"qty":1}}`).Want(t, "inserted_id", "5")
}

func TestAMigrationOf50000Rows(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE sale (id INT PRIMARY KEY, price DECIMAL(8,2)); INSERT INTO sale SELECT n, "+
		"n / 100 FROM "+numbers(50000))
	c := connect(t, db)
	c.OK(t, "db_execute", `{"statement":"ALTER TABLE sale ADD cents INT"}`)
	const backfill = `{"table":"sale","where":{"cents":null},"expressions":{"cents":"price * 100"},"limit":10000}`
	c.OK(t, "db_undo", undoOf(c.OK(t, "db_update", backfill))).Want(t, "restored_rows", "10000")
	var last testkit.Reply
	for remaining := 40000; remaining >= 0; remaining -= 10000 {
		last = c.OK(t, "db_update", backfill).Want(t, "affected_rows", "10000", "remaining", fmt.Sprint(remaining))
	}
	refusedWhole(t, db, c, "db_execute", `{"statement":"ALTER TABLE sale DROP price"}`, "50000 rows", "can be undone",
		"confirm")
	c.OK(t, "db_execute", `{"statement":"ALTER TABLE sale DROP price","confirm":true}`)
	wantValue(t, db, "SELECT COUNT(*) FROM sale WHERE cents = id", "50000")
	c.OK(t, "db_undo", undoOf(last)).Want(t, "restored_rows", "10000")
}
