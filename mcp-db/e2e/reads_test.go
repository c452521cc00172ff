package e2e

import (
	"strconv"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const shop = `CREATE TABLE customer (id INT PRIMARY KEY AUTO_INCREMENT,
	email VARCHAR(80) NOT NULL UNIQUE COMMENT 'for receipts');
	CREATE TABLE purchase (id INT PRIMARY KEY, customer_id INT, total DECIMAL(8,2) NOT NULL DEFAULT 0,
		KEY by_customer (customer_id),
		CONSTRAINT buyer FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE SET NULL ON UPDATE CASCADE);
	CREATE VIEW spending AS SELECT customer_id, SUM(total) AS total FROM purchase GROUP BY customer_id;
	INSERT INTO customer VALUES (1, 'a@example.com'), (2, 'b@example.com');
	INSERT INTO purchase VALUES (1, 1, 10.10), (2, 1, 0.20), (3, 2, 5);`

// readCalls has one call of each read tool on the shop, and something that its reply must hold.
var readCalls = []struct {
	tool       string
	args       testkit.Args
	path, want string
}{
	{"db_select", testkit.Args{"query": "SELECT total FROM spending WHERE customer_id = ?", "params": []int{1}}, "data",
		`[{"total":"10.30"}]`},
	{"db_schema", testkit.Args{"search": "purch"}, "tables.0.foreign_keys", "customer_id -> customer(id)"},
	{"db_databases", nil, "databases.#", "1"},
	{"db_tables", testkit.Args{"include_row_count": true}, "tables.0",
		`{"name":"customer","type":"BASE TABLE","row_count":2}`},
	{"db_describe", testkit.Args{"table": "customer"}, "columns.0.Extra", "auto_increment"},
	{"db_health", nil, "findings.0.check", "privileges"},
	{"db_stats", testkit.Args{"limit": 1}, "logs.0.request", "db_health"},
}

func TestEveryReadToolOnEachProtocolLeavesOneLogRow(t *testing.T) {
	t.Parallel()
	for _, protocol := range testkit.Protocols {
		t.Run(protocol, func(t *testing.T) {
			db := newDatabase(t, shop)
			c := testkit.Connect(t, testkit.Binary(t, "mcp-db"), testkit.Options{Env: db.Env(), Protocol: protocol})
			var want []string
			for _, call := range readCalls {
				c.OK(t, call.tool, call.args).Want(t, "status", "success", call.path, call.want)
				want = append(want, call.tool+":success")
			}
			c.Refused(t, "db_select", query("DELETE FROM purchase"), "db_delete").Want(t, "status", "denied")
			c.Refused(t, "db_tables", testkit.Args{"database": "mysql"}, "not allowed").Want(t, "status", "denied")
			c.Refused(t, "db_stats", testkit.Args{"limit": 101}, "100").Want(t, "status", "denied")
			c.Refused(t, "db_select", testkit.Args{"query": "SELECT ? FORM purchase WHERE id = ?",
				"params": []string{"x", "private"}}, "syntax", "private")
			stats := c.OK(t, "db_stats", testkit.Args{"status": "denied"}).Want(t, "count", "3", "logs.2.request",
				"db_select query=DELETE FROM purchase",
				"summary.by_status", `{"denied":3,"error":1,"success":7}`, "summary.by_tool.db_select", "3")
			want = append(want, "db_select:denied", "db_tables:denied", "db_stats:denied", "db_select:error",
				"db_stats:success")

			c.Stop()
			got := testkit.Value[string](t, db.DB, "SELECT GROUP_CONCAT(SUBSTRING_INDEX(request, ' ', 1), ':', "+
				"status ORDER BY id) FROM "+db.Own("mcp_log"))
			if got != strings.Join(want, ",") {
				t.Errorf("mcp_log has %s, want %s; db_stats gave %s", got, want, stats.Text)
			}
			if testkit.Value[bool](t, db.DB, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+" WHERE CONCAT_WS(' ', "+
				"request, error_message) LIKE '%private%'") {
				t.Error("a bound value is in mcp_log")
			}
		})
	}
}

func TestReadsWorkForAnAccountThatCannotWriteTheLog(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, shop)
	db.Exec(t, "CREATE USER "+db.Name+" IDENTIFIED BY 'p'; GRANT SELECT ON "+db.Name+".* TO "+db.Name)
	c := connect(t, db, "DB_USER="+db.Name, "DB_PASSWORD=p")
	for _, call := range readCalls[:5] {
		c.OK(t, call.tool, call.args).Want(t, call.path, call.want)
	}
	c.OK(t, "db_describe", testkit.Args{"table": "purchase"}).Want(t, "foreign_keys.0.on_delete", "SET NULL")
	c.OK(t, "db_describe", testkit.Args{"table": "spending"}).Want(t, "columns.1.Field", "total")
	testkit.Eventually(t, "the failure to log on stderr", func() bool {
		return strings.Contains(c.Stderr(), "mcp_log")
	})
}

func TestStatsFitTheReply(t *testing.T) {
	t.Parallel()
	c := connect(t, testkit.NewDatabase(t))
	for i := range 30 {
		c.OK(t, "db_select", query("SELECT "+strconv.Itoa(i)+" -- "+strings.Repeat("x", 1900)))
	}
	stats := c.OK(t, "db_stats", nil)
	wantNote(t, stats.Want(t, "logs.0.id", "30", "count", stats.Get("logs.#"), "summary.total", "30"), "before_id")
}

func TestDoctorChecksPolicyDatabaseGrantsAndLog(t *testing.T) {
	t.Parallel()
	db := testkit.NewDatabase(t)
	for _, c := range []struct {
		policy string
		exit   int
		lines  []string
	}{
		{`{}`, 0, []string{"ok    policy: allows " + db.Name, "ok    database: " + db.Name, "warn  grants: ",
			"on the whole server", "ok    mcp_log"}},
		{`{"allowed_databases": ["absent"]}`, 0, []string{`"absent" is missing`}},
		{"{\n,}", 1, []string{"FAIL  policy: ", "line 2", "ok    database: "}},
	} {
		got := testkit.Run(t, testkit.Binary(t, "mcp-db"),
			testkit.Options{Env: db.Env(policyVariable(t, c.policy)), Args: []string{"doctor"}})
		for _, line := range c.lines {
			if got.ExitCode != c.exit || !strings.Contains(got.Stdout, line) {
				t.Errorf("under %s, doctor gave %+v; want %q", c.policy, got, line)
			}
		}
	}
}
