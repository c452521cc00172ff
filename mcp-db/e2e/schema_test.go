package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

func TestDescribe(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop)
	c := connect(t, db)
	purchase := testkit.Args{"table": "purchase"}
	c.OK(t, "db_describe", purchase).Want(t, "table", "purchase", "create_statement", "",
		"columns.2", `{"Field":"total","Type":"decimal(8,2)","Null":"NO","Key":"","Default":"0.00","Extra":""}`,
		"indexes",
		`[{"name":"PRIMARY","columns":["id"],"unique":true},`+
			`{"name":"by_customer","columns":["customer_id"],"unique":false}]`,
		"foreign_keys",
		`[{"name":"buyer","columns":["customer_id"],"referenced_table":"customer","referenced_columns":["id"],`+
			`"on_delete":"SET NULL","on_update":"CASCADE"}]`)
	c.OK(t, "db_describe", testkit.Args{"table": "customer"}).Want(t, "columns.1.Comment", "for receipts",
		"foreign_keys", "[]")
	if got := c.OK(t, "db_describe", testkit.Args{"table": "purchase",
		"show_create": true}); !strings.Contains(got.Get("create_statement"), "REFERENCES `customer`") {
		t.Errorf("show_create gave %s", got.Text)
	}

	// What is remembered of a table never outlasts a change by someone else.
	c.OK(t, "db_describe", testkit.Args{"table": "spending"}).Want(t, "columns.1.Type", "decimal(30,2)", "indexes",
		"[]")
	db.Exec(t, "ALTER TABLE purchase DROP FOREIGN KEY buyer, MODIFY total DECIMAL(9,3), ADD note TEXT, "+
		"ADD KEY by_note (note(5), id DESC)")
	c.OK(t, "db_describe", purchase).Want(t, "columns.3.Field", "note", "indexes.2.columns", `["note(5)","id DESC"]`,
		"foreign_keys", "[]")
	db.Exec(t, "DROP TABLE purchase")
	c.Refused(t, "db_describe", purchase, "doesn't exist")
	c.OK(t, "db_describe", testkit.Args{"table": "spending", "show_create": true}) // to see why the view is now broken
	c.OK(t, "db_schema", testkit.Args{"search": "spend"}).Want(t, "tables.0.view", "true")
}

func TestAnyLegalNameIsDescribed(t *testing.T) {
	t.Parallel()
	other := newDatabase(t, "CREATE TABLE `a.b` (`x``, ``y` INT, `?` INT, PRIMARY KEY (`x``, ``y`, `?`))")
	db := newDatabase(t,
		"CREATE TABLE `größe's ``?` (`select` INT, `名前` INT, "+
			"CONSTRAINT `k)` FOREIGN KEY (`select`, `名前`) REFERENCES "+
			other.Name+".`a.b` (`x``, ``y`, `?`)); CREATE TABLE up (a INT); CREATE TABLE UP (b INT); "+
			"INSERT INTO UP VALUES (1)")
	c := connect(t, db, "MCP_DB_DATABASES="+db.Name+","+other.Name, "LOG_DB_NAME="+other.Name)
	c.OK(t, "db_describe", testkit.Args{"table": "größe's `?"}).Want(t, "foreign_keys.0.name", "k)",
		"foreign_keys.0.columns", `["select","名前"]`,
		"foreign_keys.0.referenced_database", other.Name, "foreign_keys.0.referenced_table", "a.b",
		"foreign_keys.0.referenced_columns.0", "x`, `y")
	c.OK(t, "db_schema", testkit.Args{"search": "名"}).Want(t, "total", "1", "tables.0.foreign_keys",
		"(select,名前) -> "+other.Name+".a.b(x`, `y,?)")
	c.OK(t, "db_schema", testkit.Args{"search": "%"}).Want(t, "tables", "[]")
	c.OK(t, "db_schema", testkit.Args{"search": "B"}).Want(t, "total", "1", "tables.0.TABLE_NAME", "UP")
	c.OK(t, "db_tables", testkit.Args{"include_row_count": true}).Want(t, "tables.0.row_count", "1", "tables.1.name",
		"größe's `?", "tables.2.row_count", "0")
}

func TestListingsShowNothingThatThePolicyHides(t *testing.T) {
	t.Parallel()
	hidden := newDatabase(t, "CREATE TABLE t (n INT)")
	db := newDatabase(t, `CREATE TABLE a_secret (id INT PRIMARY KEY, token INT); CREATE TABLE b_secret (n INT);
		CREATE TABLE mcp_undo (n INT);
		CREATE TABLE visible (id INT PRIMARY KEY, CONSTRAINT link FOREIGN KEY (id) REFERENCES a_secret (id));
		CREATE VIEW vista AS SELECT SLEEP(0) AS id FROM visible WHERE id IN (SELECT token FROM a_secret)`)
	c := connect(t, db, policyVariable(t, `{"allowed_tables": {`+strconv.Quote(db.Name)+`: ["vis*", "mcp_u*"]}}`))
	for _, r := range []testkit.Reply{
		c.OK(t, "db_databases", nil).Want(t, "databases", `[{"name":"`+db.Name+`","table_count":2}]`),
		c.OK(t, "db_tables", nil).Want(t, "tables",
			`[{"name":"visible","type":"BASE TABLE"},{"name":"vista","type":"VIEW"}]`, "total", "2"),
		c.OK(t, "db_schema", nil).Want(t, "tables.#", "2"),
		c.OK(t, "db_describe", testkit.Args{"table": "vista", "show_create": true}),
		c.OK(t, "db_schema", testkit.Args{"search": "token"}).Want(t, "total", "0"),
		c.OK(t, "db_describe", testkit.Args{"table": "visible"}),
		c.OK(t, "db_describe", testkit.Args{"table": "visible", "show_create": true}),
		c.OK(t, "db_health", nil),
		c.OK(t, "db_select", testkit.Args{"query": "SHOW FULL TABLES", "max_rows": 2}).Want(t, "row_count", "2",
			"truncated", ""),
		c.OK(t, "db_select", query("SHOW TABLE STATUS")).Want(t, "data.0.Name", "visible"),
		c.OK(t, "db_select", query("SHOW DATABASES")).Want(t, "row_count", "1"),
	} {
		if strings.Contains(r.Text, "secret") || strings.Contains(r.Text, "mcp_undo") ||
			strings.Contains(r.Text, hidden.Name+".") {
			t.Errorf("a hidden name is in %s", r.Text)
		}
	}
	c.Refused(t, "db_describe", testkit.Args{"table": "a_secret"}, "allowed_tables").Want(t, "status", "denied")
	for _, tool := range []string{"db_schema", "db_tables", "db_health"} {
		c.Refused(t, tool, testkit.Args{"database": hidden.Name}, "not allowed").Want(t, "status", "denied")
	}
}

func TestALargeTableGetsAMarkedEstimate(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, thousand+"CREATE TABLE big ENGINE=MyISAM SELECT a.n FROM k a, k b WHERE b.n < 120; "+
		"CREATE VIEW all_k AS SELECT * FROM k")
	connect(t, db).OK(t, "db_tables", testkit.Args{"include_row_count": true}).Want(t, "tables.0",
		`{"name":"all_k","type":"VIEW"}`,
		"tables.1.row_count", "120000", "tables.1.estimated", "true", "tables.2.row_count", "1000",
		"tables.2.estimated", "")
}

func TestAVeryWideTableSaysWhatIsCut(t *testing.T) {
	t.Parallel()
	var columns []string
	for i := range 900 {
		columns = append(columns, fmt.Sprintf("a_rather_long_column_name_%d INT", i))
	}
	c := connect(t, newDatabase(t, "CREATE TABLE a_wide (id INT PRIMARY KEY, "+strings.Join(columns, ", ")+")"))
	wantNote(t, c.OK(t, "db_describe", testkit.Args{"table": "a_wide"}).Want(t, "indexes.0.name", "PRIMARY"),
		"of 901 columns")
	if outline := c.OK(t, "db_schema", nil).Get("tables.0.columns"); !strings.HasSuffix(outline,
		"db_describe has the rest)") {
		t.Errorf("the outline is %s", outline)
	}
}

func TestTwoThousandTables(t *testing.T) {
	t.Parallel()
	const tables = 2000
	var statements strings.Builder
	for i := range tables {
		fmt.Fprintf(&statements, "CREATE TABLE t%04d (id INT PRIMARY KEY, field_%[1]d_ VARCHAR(20)) ENGINE=MEMORY;", i)
	}
	db, logs := newDatabase(t, statements.String()), testkit.NewDatabase(t)
	proxy := testkit.NewProxy(t, db.Server)
	c := connect(t, db, append(proxy.Env(), "LOG_DB_NAME="+logs.Name)...)
	c.OK(t, "db_schema", testkit.Args{"search": "T199"}).Want(t, "total", "10", "truncated", "")
	// A pause lets connections and caches expire, so a slow run is repeated.
	testkit.Eventually(t, "two searches take 5 and 3 queries", func() bool {
		queries := countPackets(proxy, db.Name)
		c.OK(t, "db_schema", testkit.Args{"search": "field_7_"}).Want(t, "total", "1", "tables.0.TABLE_NAME", "t0007")
		c.OK(t, "db_schema", testkit.Args{"search": "field"}).Want(t, "total", "2000", "table_rows.t0999", "0")
		return queries.Load() == 5+3
	})
	for tool, key := range map[string]string{"db_schema": "TABLE_NAME", "db_tables": "name"} {
		for offset := 0; offset < tables; {
			page := c.OK(t, tool, testkit.Args{"offset": offset}).Want(t, "tables.0."+key, fmt.Sprintf("t%04d", offset))
			count, _ := strconv.Atoi(page.Get("tables.#"))
			if offset += max(count, 1); offset < tables {
				wantNote(t, page.Want(t, "next_offset", strconv.Itoa(offset)), "offset "+strconv.Itoa(offset))
			} else {
				page.Want(t, "truncated", "", "next_offset", "")
			}
		}
		c.OK(t, tool, testkit.Args{"offset": tables + 1}).Want(t, "tables", "[]", "total", "2000")
	}
}

func TestALargeSchemaComesAsNamesAndThenByTable(t *testing.T) {
	t.Parallel()
	const tables = 227
	var statements strings.Builder
	for i := range tables {
		fmt.Fprintf(&statements, "CREATE TABLE product_property_translation_%03d (id INT PRIMARY KEY", i)
		for column := range 8 {
			fmt.Fprintf(&statements, ", custom_field_%d VARCHAR(20)", column)
		}
		statements.WriteString(") ENGINE=MEMORY;")
	}
	c := connect(t, newDatabase(t, statements.String()+"INSERT INTO product_property_translation_226 (id) VALUES (1)"))
	overview := c.OK(t, "db_schema", nil).Want(t, "table_rows.product_property_translation_226", "1", "next_offset", "")
	wantNote(t, overview, "as tables")
	if names := strings.Count(overview.Text, "product_"); names != tables || len(overview.Text) >= 12_000 {
		t.Errorf("%d names take %d bytes", names, len(overview.Text))
	}
	detail := c.OK(t, "db_schema",
		`{"tables": ["product_property_translation_200", "product_property_translation_007"]}`)
	detail.Want(t, "tables.#", "2", "tables.1.TABLE_NAME", "product_property_translation_007", "truncated", "")
	if !strings.Contains(detail.Get("tables.0.columns"), "custom_field_7 varchar(20)") {
		t.Errorf("the detail is %s", detail.Text)
	}
	c.Refused(t, "db_schema", `{"tables": ["product_property_translation_7"]}`, "doesn't exist", "translation_007")
}

func TestDescribeShowsTriggersReferencesAndJSON(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop+`ALTER TABLE customer ADD settings JSON, ADD notes LONGTEXT;
		CREATE TABLE secret (id INT, FOREIGN KEY (id) REFERENCES customer (id));
		CREATE TRIGGER copies AFTER INSERT ON customer FOR EACH ROW INSERT INTO secret VALUES (NEW.id);
		CREATE TRIGGER lowers BEFORE UPDATE ON customer FOR EACH ROW SET NEW.email = LOWER(NEW.email)`)
	c := connect(t, db, policyVariable(t, `{"allowed_tables": {"`+db.Name+`": ["customer", "purchase"]}}`))
	got := c.OK(t, "db_describe", testkit.Args{"table": "customer"}).Want(t,
		"columns.2.Type", "json", "columns.3.Type", "longtext",
		"referenced_by", `[{"name":"buyer","table":"purchase","columns":["customer_id"],"referenced_columns":["id"],`+
			`"on_delete":"SET NULL","on_update":"CASCADE"}]`,
		"triggers.0",
		`{"name":"lowers","timing":"BEFORE","event":"UPDATE","statement":"SET NEW.email = LOWER(NEW.email)"}`,
		"triggers.1.name", "copies")
	if strings.Contains(got.Text, "secret") {
		t.Errorf("a hidden name is in %s", got.Text)
	}
	if columns := c.OK(t, "db_schema", nil).Get("tables.0.columns"); !strings.Contains(columns, "settings json NULL") {
		t.Errorf("db_schema gives %s", columns)
	}
	c.Refused(t, "db_schema", `{"tables": ["secret"]}`, "not allowed")
}
