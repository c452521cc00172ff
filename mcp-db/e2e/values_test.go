package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

// sample is a value of a column type: as SQL, and as a reply must give it.
// Where JSON is empty, it is the SQL in double quotes.
type sample struct {
	declared, sql, json string
	only                string // mariadb, mysql or utf8mb4
}

var samples = []sample{
	{"TINYINT(1)", "-128", "-128", ""},
	{"TINYINT UNSIGNED", "255", "255", ""},
	{"SMALLINT(5) ZEROFILL", "42", "42", ""},
	{"MEDIUMINT", "-8388608", "-8388608", ""},
	{"INT UNSIGNED", "4294967295", "4294967295", ""},
	{"BIGINT", "9007199254740992", "9007199254740992", ""},
	{"BIGINT", "9007199254740993", "", ""},
	{"BIGINT", "-9223372036854775808", "", ""},
	{"BIGINT UNSIGNED", "18446744073709551615", "", ""},
	{"DECIMAL(65,30)", "-12345678901234567890123456789012345.123456789012345678901234567891", "", ""},
	{"DECIMAL(10,2)", "5.10", "", ""},
	{"FLOAT", "1.2345678", "1.2345678", ""},
	{"FLOAT", "16777216", "16777216", ""},
	{"FLOAT", "3.4028234e38", "3.4028235e+38", ""},
	{"FLOAT", "1.17549435e-38", "1.1754944e-38", ""},
	{"FLOAT(9,2)", "12345.67", "12345.67", ""},
	{"DOUBLE", "0.30000000000000004", "0.30000000000000004", ""},
	{"DOUBLE", "-1.7976931348623157e308", "-1.7976931348623157e+308", ""},
	{"DOUBLE", "5e-324", "5e-324", ""},
	{"DOUBLE(12,4)", "1234.5678", "1234.5678", ""},
	{"BIT(1)", "1", "1", ""},
	{"BIT(12)", "4095", "4095", ""},
	{"BIT(64)", "18446744073709551615", "", ""},
	{"YEAR", "2155", "2155", ""},
	{"YEAR", "0", "0", ""},
	{"DATE", "'1000-01-01'", "", ""},
	{"DATE", "'0000-00-00'", "", ""},
	{"DATE", "'2026-00-00'", "", ""},
	{"DATETIME", "'2026-03-29 02:30:00'", "", ""},
	{"DATETIME", "'0000-00-00 00:00:00'", "", ""},
	{"DATETIME(6)", "'9999-12-31 23:59:59.999999'", "", ""},
	{"DATETIME(3)", "'2026-01-02 00:00:00.000'", "", ""},
	{"TIMESTAMP(6) NULL", "'2026-01-02 03:04:05.000001'", "", ""},
	{"TIMESTAMP NULL", "'0000-00-00 00:00:00'", "", ""},
	{"TIME", "'-838:59:59'", "", ""},
	{"TIME", "'00:00:00'", "", ""},
	{"TIME(4)", "'-00:00:00.0100'", "", ""},
	{"CHAR(9)", "' Größe'", "", ""},
	{"VARCHAR(20)", "'ends in space '", "", ""},
	{"VARCHAR(20)", "''", "", ""},
	{"VARCHAR(20)", "'0x41'", "", ""},
	{"VARCHAR(20)", "'007'", "", ""},
	{"TEXT", `'<a> ''q'' "d" \\ ? %s €\n\0'`, `"<a> 'q' \"d\" \\ ? %s €\n\u0000"`, ""},
	{"TEXT", "'名前 😀'", "", "utf8mb4"},
	{"VARCHAR(9) COLLATE latin1_bin", "'ÿé'", "", ""},
	{"VARCHAR(9) CHARACTER SET utf16", "'😀'", "", ""},
	{"ENUM('2','1','é')", "'1'", "", ""},
	{"ENUM('2','1','é')", "'é'", "", ""},
	{"SET('a','b','c')", "'a,c'", "", ""},
	{"SET('a','b','c')", "''", "", ""},
	{"JSON", `'{"a": [1, 18446744073709551615, "é"]}'`, `"{\"a\": [1, 18446744073709551615, \"é\"]}"`, ""},
	{"JSON", `'null'`, "", ""},
	{"BINARY(4)", "x'00ff'", `"0x00ff0000"`, ""},
	{"VARBINARY(9)", "x''", `"0x"`, ""},
	{"BLOB", "x'275c00c328'", `"0x275c00c328"`, ""},
	{"POINT", "POINT(1,2)", `"0x000000000101000000000000000000f03f0000000000000040"`, ""},
	{"GEOMETRY", "ST_GeomFromText('POINT(2 2)', 4326)", `"0xe6100000010100000000000000000000400000000000000040"`, ""},
	{"UUID", "'123e4567-e89b-12d3-a456-426655440000'", "", "mariadb"},
	{"INET6", "'2001:db8::1'", "", "mariadb"},
	{"INET4", "'192.0.2.1'", "", "mariadb"},
	{"INT", "NULL", "null", ""},
	{"FLOAT", "NULL", "null", ""},
	{"BLOB", "NULL", "null", ""},
}

// TestValuesNeverChange runs on a server whose defaults are all unlike ours, from a process in yet another zone.
func TestValuesNeverChange(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t, "--default-time-zone=+05:30", "--character-set-server=latin1",
		"--sql-mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH")
	for _, charset := range []string{"latin1", "utf8mb4"} {
		t.Run(charset, func(t *testing.T) {
			db := server.NewDatabase(t)
			var columns, literals, wants []string
			for _, s := range samples {
				if s.only == "" || s.only == charset || s.only == "mariadb" && !server.IsMySQL {
					columns, literals = append(columns, fmt.Sprintf("c%d %s", len(columns), s.declared)),
						append(literals, s.sql)
					wants = append(wants, cmp.Or(s.json, `"`+strings.Trim(s.sql, "'")+`"`))
				}
			}
			db.Exec(t, "CREATE TABLE v (id INT PRIMARY KEY, "+strings.Join(columns, ", ")+") CHARSET "+charset)
			db.Exec(t, "INSERT INTO v VALUES (1, "+strings.Join(literals, ", ")+")")
			c := connect(t, db, "TZ=America/St_Johns")

			// A FLOAT brings on the binary protocol, and a BIT of digits the wrapped query.
			db.Exec(t, "CREATE TABLE digits (b BIT(8)); INSERT INTO digits VALUES (49)")
			whole := c.OK(t, "db_select", query("SELECT * FROM v"))
			wrapped := c.OK(t, "db_select", testkit.Args{"query": "SELECT * FROM digits, v"}).Want(t, "data.0.b", "49")
			for i, want := range wants {
				name := fmt.Sprintf("c%d", i)
				c.OK(t, "db_select", query("SELECT id FROM v")) // after a result with no FLOAT, a read starts as text
				alone := c.OK(t, "db_select", query("SELECT "+name+" FROM v"))
				binary := c.OK(t, "db_select", query("SELECT CAST(1 AS FLOAT), "+name+" FROM v"))
				for way, reply := range map[string]testkit.Reply{"alone": alone, "whole": whole, "binary": binary,
					"wrapped": wrapped} {
					if got := reply.Raw("data.0." + name); got != want {
						t.Errorf("%s, read %s: got %s, want %s", columns[i], way, got, want)
					}
				}
			}
			checkWritingBack(t, db, c, columns, wants)
		})
	}
}

// checkWritingBack passes the values of row 1, as they were read, to an insert, an update and a where.
func checkWritingBack(t *testing.T, db *testkit.Database, c *testkit.Client, columns, read []string) {
	data := map[string]json.RawMessage{}
	for i, value := range read {
		data[fmt.Sprintf("c%d", i)] = json.RawMessage(value)
	}
	db.Exec(t, "INSERT INTO v (id) VALUES (2)")
	c.OK(t, "db_update", testkit.Args{"table": "v", "data": data, "where": testkit.Args{"id": 2}})
	data["id"] = json.RawMessage("3")
	c.OK(t, "db_insert", testkit.Args{"table": "v", "data": data})
	for i, column := range columns {
		name := fmt.Sprintf("c%d", i)
		same := testkit.Value[int](t, db.DB, fmt.Sprintf(
			"SELECT COUNT(*) FROM v a, v b WHERE a.id = 1 AND a.%[1]s <=> b.%[1]s AND CAST(a.%[1]s AS BINARY) <=> "+
				"CAST(b.%[1]s AS BINARY)", name))
		again := c.OK(t, "db_select", query("SELECT DISTINCT "+name+" FROM v")).Raw("data")
		if same != 3 || again != `[{"`+name+`":`+read[i]+`}]` {
			t.Errorf("%s: %s was written back as %s", column, read[i], again)
		}
		for _, condition := range []any{data[name], []any{data[name], data[name]}} {
			r := c.OK(t, "db_delete", testkit.Args{"table": "v", "where": testkit.Args{name: condition},
				"dry_run": true})
			if r.Get("matched_rows") != "3" {
				t.Errorf("%s: where %s matches %s rows", column, condition, r.Get("matched_rows"))
			}
		}
	}
}

func TestBitExpressionsKeepTheirValueAndOrder(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, `CREATE TABLE b (id INT PRIMARY KEY, b BIT(64));
		INSERT INTO b VALUES (1, 5), (2, 18446744073709551615), (3, 12594)`)
	c := connect(t, db)
	for query, want := range map[string]string{
		"SELECT MAX(b) FROM b WHERE id <> 2": `[[12594]]`,

		"SELECT COALESCE(b), id FROM b ORDER BY id DESC": `[[12594,3],["18446744073709551615",2],[5,1]]`,

		"WITH w AS (SELECT * FROM b) SELECT COALESCE(b) FROM w ORDER BY -id LIMIT 2; -- two": "" +
			`[[12594],["18446744073709551615"]]`,

		"SELECT id AS n, id AS n2, id, id, b FROM b HAVING n2 <> 2 ORDER BY n DESC": `[[3,3,3,3,12594],[1,1,1,1,5]]`,

		"SELECT -id AS n, MAX(b) AS m FROM b GROUP BY n HAVING m > 0 ORDER BY n": "" +
			`[[-3,12594],[-2,"18446744073709551615"],[-1,5]]`,

		"(SELECT id AS n, b FROM b LIMIT 0) UNION (SELECT id, b FROM b WHERE id <> 2) ORDER BY n DESC": "" +
			`[[3,12594],[1,5]]`,

		"(SELECT id AS n, b FROM b WHERE id <> 2 ORDER BY n DESC LIMIT 1)": `[[3,12594]]`,

		"SELECT * FROM b x JOIN b y ON y.id = x.id WHERE x.id = 3": `[[3,12594,3,12594]]`,

		"SELECT COALESCE(b) FROM b ORDER BY id DESC OFFSET 2 ROWS": `[[5]]`,

		"WITH w AS (SELECT * FROM b) SELECT COALESCE(b) v, b FROM w WHERE id <> 2 ORDER BY id DESC": "" +
			`[[12594,12594],[5,5]]`,

		"SELECT COALESCE(MAX(b)), COUNT(*) FROM b WHERE id > 2 GROUP BY id WITH ROLLUP": `[[12594,1],[12594,1]]`,

		"SELECT DISTINCT SQL_NO_CACHE HIGH_PRIORITY MAX(b) FROM b WHERE id = 3": `[[12594]]`,

		"SELECT SQL_CALC_FOUND_ROWS COALESCE(b) FROM b WHERE id = 3": `[[12594]]`,
	} {
		if db.Server.IsMySQL {
			query = strings.Replace(query, "OFFSET 2 ROWS", "LIMIT 2, 9", 1)
		}
		c.OK(t, "db_select", testkit.Args{"query": query, "format": "table"}).Want(t, "rows", want)
	}
}

func TestRollupNeverLosesItsTotal(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, "CREATE TABLE b (id INT PRIMARY KEY, b BIT(64)); INSERT INTO b VALUES (1, 5), (3, 12594)")
	c := connect(t, db)
	const rest, want = " AS v FROM b WHERE id = 3 GROUP BY id WITH /* total */ ROLLUP", `[{"v":12594},{"v":12594}]`
	if wrapped := query("SELECT COALESCE(MAX(b))" + rest); db.Server.IsMySQL {
		c.Refused(t, "db_select", wrapped, "totals of ROLLUP", "CAST(... AS UNSIGNED)")
	} else {
		c.OK(t, "db_select", wrapped).Want(t, "data", want)
	}
	c.OK(t, "db_select", query("SELECT CAST(COALESCE(MAX(b)) AS UNSIGNED)"+rest)).Want(t, "data", want)
}

func TestABitValueThatTheServerGarblesIsNeverShown(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, "CREATE TABLE b (b BIT(8)); INSERT INTO b VALUES (49), (49)"))
	reply, err := c.Call(t.Context(), "db_select", query("SELECT COUNT(*), COALESCE(b) AS v FROM b"))
	testkit.Must(t, err)
	if reply.Get("data.0.v") != "49" && !strings.Contains(reply.Get("error"), "CAST(... AS UNSIGNED)") {
		t.Errorf("want 49 or the remedy, got %s", reply.Text)
	}
	c.OK(t, "db_select", query("SELECT COUNT(*), CAST(COALESCE(b) AS UNSIGNED) AS v FROM b")).Want(t, "data.0.v", "49")
}

func TestAFloatDoesNotChangeTheColumnsBesideIt(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, "CREATE TABLE m (f FLOAT, d DOUBLE, s VARCHAR(30)); "+
		"INSERT INTO m VALUES (1.2345678, 0.3, '2026-01-02 03:04:05.6')"))
	for _, expression := range []string{
		"PI()", "ROUND(d / 7, 2)", "d / 7", "SEC_TO_TIME(d)", "FROM_UNIXTIME(d)", "STR_TO_DATE('1', CONCAT('%', s))",
		"TIME(s)",
		"s + INTERVAL 1 DAY", "TIMESTAMP(s)", "DATE(s)", "TIMEDIFF(s, s)", "MAKETIME(1, 2, d)", "NULL", "1 / 3", "0x41",
		"'?'",
	} {
		c.OK(t, "db_select", query("SELECT 1 FROM m"))
		want := c.OK(t, "db_select", query("SELECT "+expression+" AS v FROM m")).Get("data.0.v")
		c.OK(t, "db_select", query("SELECT f, "+expression+" AS v FROM m")).Want(t, "data.0.f", "1.2345678", "data.0.v",
			want)
		c.OK(t, "db_select", query("SELECT "+expression+" AS v FROM m")).Want(t, "data.0.v", want)
	}
}

func TestParamsKeepTheirValue(t *testing.T) {
	t.Parallel()
	c := connect(t, testkit.NewDatabase(t))
	c.OK(t, "db_select", `{"query": "SELECT ?, ?, ?, ?, ?, ?, UNHEX(?), 1-?, '?'", "format": "table", "params":
		[18446744073709551615, 0.12345678901234567890123, 1e300, "a'\\'; -- ?", null, true, "00ff", -1]}`).
		Want(t, "rows.0",
			`["18446744073709551615","0.12345678901234567890123",1e+300,"a'\\'; -- ?",null,1,"0x00ff",2,"?"]`)
	c.OK(t, "db_select", testkit.Args{"query": "SELECT %s AS a, '100%%' AS b LIMIT %s",
		"params": []any{"x", 1}}).Want(t, "data", `[{"a":"x","b":"100%"}]`)
	c.Refused(t, "db_select", `{"query": "SELECT 1 IN (?)", "params": [[1, 2]]}`, "one placeholder for each item")
}

func TestAFloatThatWasReadFindsItsRow(t *testing.T) {
	t.Parallel()
	c := connect(t, newDatabase(t, `CREATE TABLE m (id INT PRIMARY KEY, f FLOAT, cents FLOAT(7,2), d DOUBLE);
		INSERT INTO m VALUES (1, 1.1, 1.1, 1.1), (2, -19.99, -19.99, -19.99), (3, 123456789, 0.5, 123456789),
			(4, 1e-7, 0, 1e-7)`))
	found := func(condition string, params ...string) testkit.Reply {
		return c.OK(t, "db_select", `{"query": "SELECT GROUP_CONCAT(id ORDER BY id) AS ids FROM m WHERE `+condition+
			`", "params": [`+strings.Join(params, ",")+`]}`)
	}
	for _, id := range []string{"1", "2", "3", "4"} {
		row := c.OK(t, "db_select", query("SELECT * FROM m WHERE id = "+id))
		for _, column := range []string{"f", "cents", "d"} {
			shown := row.Raw("data.0." + column)
			found(column+" = ?", shown).Want(t, "data.0.ids", id)
			found("m."+column+" IN (77, ?)", shown).Want(t, "data.0.ids", id)
			found(column+" BETWEEN ? AND ?", shown, shown).Want(t, "data.0.ids", id)
		}
	}
	found("f > ?", "1.1").Want(t, "data.0.ids", "3")
	found("(f, id) > (?, ?)", "1.1", "1").Want(t, "data.0.ids", "3") // the next page does not repeat the row
	found("(id, f) IN ((?, ?), (?, ?))", "1", "1.1", "2", "-19.99").Want(t, "data.0.ids", "1,2")
	found("? BETWEEN f AND f", "1.1").Want(t, "data.0.ids", "1")
	found("f = ? AND d = ?", "1.1", "1.1").Want(t, "data.0.ids", "1")
	found("f = ? OR f = ? OR id = 4", "1.10000001", "1.100000023841858").Want(t, "data.0.ids", "1,4")
	found("f - ? > 0", "1.1").Want(t, "data.0.ids", "1,3") // arithmetic gets the number as it is written
	found("id = 1 AND EXISTS (SELECT 1 FROM information_schema.ENGINES WHERE LENGTH(ENGINE) > ?)", "1.1").
		Want(t, "data.0.ids", "1")

	c.OK(t, "db_apply", `{"sql": "UPDATE m SET f = ?, d = ? WHERE f = ?", "params": [2.2, 2.2, 1.1]}`)
	c.OK(t, "db_select", query("SELECT f, d FROM m WHERE id = 1")).Want(t, "data", `[{"f":2.2,"d":2.2}]`)

	c.OK(t, "db_apply", `{"sql": "INSERT INTO m (id, f) VALUES (123456790, 3.3)"}`) // as a FLOAT, the id is 123456792
	found("(f, id) = (?, ?)", "3.3", "123456790").Want(t, "data.0.ids", "123456790")
}
