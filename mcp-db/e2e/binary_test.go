package e2e

import (
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const (
	binaryID  = "a9f7c1d2e3f405162738495a6b7c8d9e"
	dashedID  = "a9f7c1d2-e3f4-0516-2738-495a6b7c8d9e"
	binaryIDs = `CREATE TABLE customer (id BINARY(16) PRIMARY KEY, wallet VARCHAR(40), tag VARBINARY(64), n INT);
		CREATE TABLE purchase (id INT PRIMARY KEY, customer_id BINARY(16));
		CREATE VIEW bought AS SELECT customer_id AS buyer FROM purchase;
		INSERT INTO customer VALUES (0x` + binaryID + `, NULL, 0x` + binaryID + `, 1), (UNHEX(REPEAT('01', 16)), '0x` +
		binaryID + `', 'x', 2);
		INSERT INTO purchase VALUES (1, 0x` + binaryID + `), (2, 0x` + binaryID + `)`
)

func TestABinaryIDFindsItsRowAsItWasRead(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, binaryIDs))
	id := c.OK(t, "db_select", query("SELECT id FROM customer WHERE n = 1")).Want(t, "data.0.id",
		"0x"+binaryID).Get("data.0.id")
	with := func(sql, value string) testkit.Args { return testkit.Args{"query": sql, "params": []string{value}} }
	for sql, want := range map[string]string{
		"SELECT COUNT(*) AS n FROM purchase WHERE customer_id = ?":                                 "2",
		"SELECT COUNT(*) AS n FROM bought WHERE buyer IN (%s)":                                     "2",
		"SELECT SUM(p.id) AS n FROM purchase p JOIN customer c ON c.id = customer_id AND c.id = ?": `3`,
		"SELECT n FROM customer WHERE id = UNHEX(?)":                                               "1",
		"SELECT n FROM customer WHERE LOWER(HEX(id)) = ?":                                          "1",
		"SELECT n FROM customer WHERE wallet = ?":                                                  "2",
		"SELECT n FROM (SELECT n, wallet AS id FROM customer) c WHERE id = CONCAT(?)":              "2",
	} {
		c.OK(t, "db_select", with(sql, id)).Want(t, "row_count", "1", "data.0.n", want)
	}
	c.Refused(t, "db_select", with("SELECT n FROM (SELECT n, wallet AS id FROM customer) c WHERE id = ?", id),
		"UNHEX(?)")

	byID := "SELECT n FROM customer WHERE id = ?"
	c.OK(t, "db_select", with(byID, binaryID)).Want(t, "data.0.n", "1")
	c.OK(t, "db_select", with(byID, strings.ToUpper(id))).Want(t, "data.0.n", "1")
	c.Refused(t, "db_select", query("SELECT n FROM customer WHERE id = '0X"+binaryID+"'"), "drop the quotes")
	const asBytes = "UNHEX(REPLACE(?, '-', ''))"
	c.Refused(t, "db_select", with("SELECT n FROM customer WHERE tag = ?", dashedID), asBytes, "CONCAT(?)")
	c.OK(t, "db_select", with("SELECT n FROM customer WHERE tag = "+asBytes, dashedID)).Want(t, "data.0.n", "1")
	c.Refused(t, "db_select", with(byID, dashedID), "as db_select returns them")
	c.OK(t, "db_explain", with(byID, id)).Want(t, "plan.0", "customer: one row by index PRIMARY, about 1 row(s)")
}

func TestHexadecimalThatMayMissItsRowIsRefused(t *testing.T) {
	t.Parallel()
	db, quoted := newDatabase(t, binaryIDs), "'0x"+binaryID+"'"
	c := connect(t, db)
	bare := func(key, sql string) testkit.Args { return testkit.Args{key: sql, "params": []string{binaryID}} }
	c.Refused(t, "db_select", bare("query", "SELECT n FROM customer WHERE tag = ?"), "UNHEX(?)", "CONCAT(?)")
	c.OK(t, "db_select", bare("query", "SELECT n FROM (SELECT n, id AS k FROM customer) d WHERE k = ?")).Want(t,
		"data.0.n", "1")
	for _, sql := range []string{
		"SELECT 1 FROM (SELECT MAX(id) AS code FROM customer) d WHERE code = ?",
		"WITH d (k) AS (SELECT id FROM customer) SELECT 1 FROM d WHERE d.k = ?",
		"SELECT 1 FROM customer WHERE ? IN (SELECT customer_id FROM purchase)",
		"SELECT 1 FROM customer WHERE COALESCE(id, tag) = ?",
	} {
		c.Refused(t, "db_select", bare("query", sql), "UNHEX(?)")
	}
	c.Refused(t, "db_apply", bare("sql", "UPDATE customer SET n = 7 WHERE tag IN (?)"), "UNHEX(?)")
	c.Refused(t, "db_select", query("SELECT n FROM customer WHERE id = "+quoted), `"id"`, "drop the quotes")
	c.Refused(t, "db_apply", testkit.Args{"sql": "UPDATE customer SET n = 7 WHERE id IN (" + quoted + ")"},
		"drop the quotes")

	c.OK(t, "db_select", bare("query", "SELECT n FROM customer WHERE tag = UNHEX(?)")).Want(t, "data.0.n", "1")
	c.OK(t, "db_select", query("SELECT n FROM customer WHERE id = 0x"+binaryID)).Want(t, "data.0.n", "1")
	c.OK(t, "db_select", query("SELECT n FROM customer WHERE wallet = "+quoted)).Want(t, "data.0.n", "2")
	// What is stored is the text that was given.
	c.OK(t, "db_apply", bare("sql", "UPDATE customer SET n = 3, tag = ? WHERE n = 2"))
	c.OK(t, "db_select", bare("query", "SELECT n FROM customer WHERE tag = CONCAT(?)")).Want(t, "data.0.n", "3")
	c.OK(t, "db_apply", testkit.Args{"sql": "UPDATE customer SET tag = " + quoted + " WHERE n = 3"})
	c.OK(t, "db_select", query("SELECT n FROM customer WHERE tag = CONCAT("+quoted+")")).Want(t, "data.0.n", "3")
}

func TestBareHexadecimalInAWritesWhere(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, binaryIDs+"; ALTER TABLE customer ADD ip BINARY(4)")
	db.Exec(t, "UPDATE customer SET ip = 0xc0a80001 WHERE n = 1")
	c := connect(t, db)
	for _, where := range []testkit.Args{{"id": binaryID}, {"tag": binaryID}, {"tag": dashedID}, {"ip": "c0a80001"}} {
		increase := testkit.Args{"table": "customer", "where": where, "expressions": testkit.Args{"n": "n + 10"}}
		c.OK(t, "db_update", increase).Want(t, "affected_rows", "1")
	}
	others := testkit.Args{"customer_id": testkit.Args{"not in": []string{binaryID}}}
	c.OK(t, "db_delete", testkit.Args{"table": "purchase", "where": others}).Want(t, "deleted_rows", "0")
}

func TestBinaryIDsInAScriptsParams(t *testing.T) {
	t.Parallel()
	db, id := newDatabase(t, binaryIDs), "0x"+binaryID
	connect(t, db).OK(t, "db_apply", testkit.Args{"params": []string{id, id, id}, "sql": `
		INSERT INTO purchase VALUES (3, ?); UPDATE customer SET wallet = ? WHERE id = ?`}).Want(t, "affected_rows", "2")
	const joined = "SELECT wallet FROM customer c JOIN purchase p ON p.customer_id = c.id WHERE p.id = 3"
	if wallet := testkit.Value[string](t, db.DB, joined); wallet != id {
		t.Errorf("the wallet is %q", wallet)
	}
}
