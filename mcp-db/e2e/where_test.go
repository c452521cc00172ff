package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestWhere(t *testing.T) {
	db := newDatabase(t, items)
	c := connect(t, db)
	for where, ids := range map[string]string{
		`{"name":0}`: "3", `{"name":"a%"}`: "4", `{"name":{"like":"a%"}}`: "1,4", `{"name":{"NOT LIKE":"a%"}}`: "2,3",
		`{"qty":null}`: "4", `{"qty":{"!=":null}}`: "1,2,3", `{"qty":[1,null]}`: "1,4", `{"qty":[]}`: "NULL",
		`{"qty":{">=":2}}`: "2,3", `{"qty":{">":1,"<":3}}`: "2", `{"qty":{"between":[1,2]}}`: "1,2",
		`{"qty":{"not in":[1,2]}}`: "3",
		`{"QTY":"2","price":9.99}`: "2", `{"qty":2,"price":1.1}`: "NULL", `{"qty":1.5}`: "NULL", `{"twice":6}`: "3",
		`{"at":{"<":"2026-01-15"}}`: "1", `{"name":"' OR 1=1 -- "}`: "NULL",
	} {
		r := c.OK(t, "db_update", `{"table":"item","data":{"at":"2000-01-01"},"where":`+where+`}`)
		wantValue(t, db, "SELECT GROUP_CONCAT(id ORDER BY id) FROM item WHERE at = '2000-01-01' /* "+where+" */", ids)
		if ids == "NULL" {
			r.Want(t, "affected_rows", "0", "undo_id", "")
		} else {
			c.OK(t, "db_undo", undoOf(r))
		}
	}
}

func TestWhereWithACharacterThatTheColumnCannotHold(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) CHARSET latin1, u TEXT CHARSET utf8mb3); "+
		"INSERT INTO t VALUES (1, '?', '?'), (2, 'é', 'é')")
	c := connect(t, db)
	for _, where := range []string{`{"s":"😀"}`, `{"u":"😀"}`, `{"s":["é","😀"]}`, `{"s":["a","é","李"]}`,
		`{"s":{"like":"%😀"}}`, `{"s":{"between":["a","😀"]}}`} {
		refusedWhole(t, db, c, "db_delete", `{"table":"t","where":`+where+`}`, "character set lacks")
		refusedWhole(t, db, c, "db_update", `{"table":"t","data":{"s":"x"},"where":`+where+`}`, "character set lacks")
	}
	c.OK(t, "db_delete", `{"table":"t","where":{"s":"é"}}`).Want(t, "deleted_rows", "1")
}

func TestLimitTakesRowsInKeyOrder(t *testing.T) {
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT, KEY (n)); INSERT INTO t SELECT n, -n FROM "+
		numbers(350))
	c := connect(t, db)
	refusedWhole(t, db, c, "db_delete", `{"table":"t","where":{"n":{"<":0}},"confirm":true}`, "matches 350 rows",
		"limit").Want(t, "status", "denied")
	c.OK(t, "db_delete", `{"table":"t","where":{"n":{"<":0}},"limit":250}`).Want(t, "deleted_rows", "250", "remaining",
		"100")
	wantValue(t, db, "SELECT MIN(id) FROM t", "251")
	c.OK(t, "db_delete", `{"table":"t","where":{"n":{"<":0}}}`).Want(t, "deleted_rows", "100", "remaining", "0")
}

func TestAnObjectMistakenForOperatorsStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id INT PRIMARY KEY, a TEXT)")
	c := connect(t, db)
	c.Refused(t, "db_delete", `{"table":"t","where":{"a":{"private":1}}}`, "unknown operator 'private'")
	c.OK(t, "db_stats", `{}`).Want(t, "logs.0.status", "denied")
	if logged := testkit.Value[string](t, db.DB,
		"SELECT error_message FROM "+db.Own("mcp_log")+" ORDER BY id LIMIT 1"); strings.Contains(logged, "private") {
		t.Errorf("the log holds %q", logged)
	}
}

func TestSQLInAWhereValueIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, customers)
	c := connect(t, db)
	const subquery = `"(SELECT email FROM purchase)"`
	for _, test := range []string{
		`{"not in":` + subquery + `}`, `{"in":"('a@x', 'b@x')"}`, `{"NOT IN":[` + subquery + `]}`, `{"!=":` +
			subquery + `}`,
		`{"not in":["select email from purchase"]}`, `{">":" ( select 1)"}`,
		`{"not in":"[\"a@x\"]"}`, `{"not in":"'a@x'"}`, `{"!=":"ALL (SELECT email FROM purchase)"}`,
	} {
		refusedWhole(t, db, c, "db_delete", `{"table":"customer","where":{"email":`+test+`}}`, "db_apply")
	}
	c.OK(t, "db_delete", `{"table":"customer","where":{"email":{"not in":["a@x","select one"]},"id":{"in":3}}}`).
		Want(t, "deleted_rows", "1")
}

func TestAPatternOfHexadecimalDigitsIsRefusedForBytes(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE t (id VARBINARY(4) PRIMARY KEY, s TEXT); "+
		"INSERT INTO t VALUES (x'a9f7', '0xa9f7'), ('ab', '')")
	c := connect(t, db)
	refusedWhole(t, db, c, "db_delete", `{"table":"t","where":{"id":{"not like":"0xa9%"}}}`, "HEX(column) LIKE")
	c.OK(t, "db_delete", `{"table":"t","where":{"id":{"like":"a%"}}}`).Want(t, "deleted_rows", "1")
	c.OK(t, "db_delete", `{"table":"t","where":{"s":{"like":"0xa9%"}}}`).Want(t, "deleted_rows", "1")
}
