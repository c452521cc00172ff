package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcp-servers/shared/dev/testkit"
)

const maskingPolicy = `{"masked_columns": {"DB": ["users.email", "orders.email"]}}`

// newMaskedDatabase loads the schema whose masked values hold CANARY.
func newMaskedDatabase(t testing.TB) *testkit.Database {
	t.Helper()
	schema, err := os.ReadFile("testdata/masking/schema.sql")
	testkit.Must(t, err)
	return newDatabase(t, string(schema))
}

func maskingVariable(t testing.TB, db *testkit.Database) string {
	return policyVariable(t, strings.ReplaceAll(maskingPolicy, "DB", db.Name))
}

func wantNoCanary(t testing.TB, about, text string) {
	t.Helper()
	if strings.Contains(text, "CANARY") ||
		strings.Contains(strings.ToLower(text), hex.EncodeToString([]byte("CANARY"))) {
		t.Errorf("%s\nshows a masked value: %s", about, text)
	}
}

var pseudonym = regexp.MustCompile(`"\[masked:[0-9a-f]{16}]"`)

// shortMarkers writes * for the marker of a secret, and #1, #2 for pseudonyms as they first appear.
func shortMarkers(text string) string {
	var seen []string
	return pseudonym.ReplaceAllStringFunc(strings.ReplaceAll(text, `"[masked]"`, "*"), func(marker string) string {
		if !slices.Contains(seen, marker) {
			seen = append(seen, marker)
		}
		return fmt.Sprintf("#%d", slices.Index(seen, marker)+1)
	})
}

var scenarioStatus = map[string]string{"runs": "success", "denied": "denied", "fails": "error"}

// maskingScenarios calls run with each line of a file, and the outcome and the reason in the heading above it.
func maskingScenarios(t *testing.T, file, database string, run func(line, outcome, reason string)) {
	t.Helper()
	text, err := os.ReadFile("testdata/masking/" + file) //nolint:gosec // The tests' own data.
	testkit.Must(t, err)
	var outcome, reason string
	for line := range strings.Lines(string(text)) {
		if heading, found := strings.CutPrefix(strings.TrimSpace(line), "-- "); found {
			outcome, reason, _ = strings.Cut(heading, ": ")
		} else if heading != "" && !strings.HasPrefix(heading, "==") {
			run(strings.ReplaceAll(heading, "DB.", database+"."), outcome, reason)
		}
	}
}

func TestMaskedReads(t *testing.T) {
	db := newMaskedDatabase(t)
	client := connect(t, db, maskingVariable(t, db))
	maskingScenarios(t, "reads.txt", db.Name, func(line, outcome, reason string) {
		query, want, _ := strings.Cut(line, " => ")
		reply, err := client.Call(context.Background(), "db_select", testkit.Args{"query": query, "format": "table"})
		testkit.Must(t, err)
		wantNoCanary(t, query, reply.Text)
		status := scenarioStatus[outcome]
		if reply.Get("status") != status || !strings.Contains(reply.Text, reason) ||
			outcome == "runs" && shortMarkers(reply.Raw("rows")) != want {
			t.Errorf("%s\n got: %s\nwant: %s %s%s", query, shortMarkers(reply.Text), status, reason, want)
		}
	})
}

func TestSecretsAreMaskedWithoutAPolicy(t *testing.T) {
	db := newMaskedDatabase(t)
	client, edit := connectWithPolicy(t, db)
	query := testkit.Args{"query": "SELECT id, password AS p, api_key, token_type FROM users WHERE id = 2"}
	client.OK(t, "db_select", query).Want(t, "masked", `["p","api_key"]`,
		"data", `[{"id":2,"p":"[masked]","api_key":null,"token_type":"bearer"}]`)
	edit(`{"unmasked_columns": {"DB": ["users.password"]}}`)
	client.OK(t, "db_select", query).Want(t, "masked", `["api_key"]`, "data.0.p", "a-CANARY-1")
	client.OK(t, "db_select", testkit.Args{"query": "SELECT p FROM logins WHERE p LIKE 'a%'"}).Want(t, "row_count", "2")
}

func TestMasksFollowChangesThatOthersMake(t *testing.T) {
	db := newMaskedDatabase(t)
	client := connect(t, db)
	swap := func(table string) string {
		return fmt.Sprintf("DROP TABLE %s; CREATE VIEW %[1]s AS SELECT password AS n FROM users WHERE id = 1", table)
	}
	for _, step := range []struct{ change, query, rows string }{
		{"", "SELECT * FROM posts WHERE id = 2", `[[2,null,"y"]]`},
		{"ALTER TABLE posts ADD token TEXT FIRST; UPDATE posts SET token = 'CANARY'",
			"SELECT * FROM posts WHERE id = 2", `[[*,2,null,"y"]]`},
		{"ALTER TABLE posts ADD n INT DEFAULT 7 FIRST", "SELECT * FROM posts WHERE id = 2", `[[7,*,2,null,"y"]]`},
		{"ALTER TABLE posts MODIFY token TEXT FIRST",
			"WITH c (a, b, c, d, e) AS (SELECT * FROM posts) SELECT a, b FROM c WHERE c = 2", `[[*,7]]`},
		{"ALTER TABLE posts ADD start CHAR(6) AS (LEFT(token, 6))",
			"SELECT start FROM posts WHERE id = 2", `[[*]]`},
		{"ALTER TABLE posts RENAME COLUMN note TO secret", "SELECT secret AS s FROM posts WHERE id = 2", `[[*]]`},
		{"CREATE VIEW v AS SELECT login FROM users WHERE id = 1", "SELECT login FROM v", `[["ann"]]`},
		{"ALTER VIEW v AS SELECT password AS login FROM users WHERE id = 1", "SELECT login FROM v", `[[*]]`},
		{"CREATE TABLE a (n TEXT); CREATE TABLE b LIKE a; CREATE TABLE c LIKE a; CREATE TABLE d LIKE a; " +
			"CREATE VIEW over_d AS SELECT n FROM d", "SELECT 1 FROM a, b, c, over_d", `[]`},
		{swap("a"), "SELECT n FROM a AS x WHERE n IS NOT NULL", `[[*]]`},
		{swap("b"), "SELECT (SELECT n FROM b) AS n", `[[*]]`},
		{swap("c"), "SELECT n FROM c, (SELECT id FROM posts GROUP BY id) p LIMIT 1", `[[*]]`},
		{swap("d"), "SELECT * FROM over_d", `[[*]]`},
	} {
		if step.change != "" {
			_, _ = client.Call(context.Background(), "db_select", testkit.Args{"query": step.query, "max_rows": 1})
			db.Exec(t, step.change)
		}
		// The limit on rows stays in the session, and must not cut the next table's list of columns.
		reply := client.OK(t, "db_select", testkit.Args{"query": step.query, "format": "table", "max_rows": 1})
		if got := shortMarkers(reply.Raw("rows")); got != step.rows {
			t.Errorf("after %s\n%s gives %s, want %s", step.change, step.query, got, step.rows)
		}
	}
}

func TestCodeThatCannotBeTracedIsRefused(t *testing.T) {
	db := newMaskedDatabase(t)
	user := "v_" + db.Name[max(len(db.Name)-20, 0):]
	db.Exec(t, fmt.Sprintf(`CREATE USER %s IDENTIFIED BY 'x'; GRANT SELECT ON logins TO %[1]s;
		CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN 2 * n;
		CREATE VIEW hashes AS SELECT hash_of(1) AS h`, user))
	account := func(env ...string) *testkit.Client {
		return connect(t, db, append(env, "DB_USER="+user, "DB_PASSWORD=x", "MCP_DB_READ_ONLY=true")...)
	}
	account().Refused(t, "db_select", query("SELECT login FROM logins"), "grant SHOW VIEW")
	opened := policyVariable(t, `{"unmasked_columns": {"`+db.Name+`": ["logins.*", "login_of.*"]}}`)
	account(opened).OK(t, "db_select", query("SELECT login FROM logins"))

	db.Exec(t, "GRANT SELECT, SHOW VIEW, EXECUTE ON "+db.Name+".* TO "+user)
	client := account()
	client.OK(t, "db_select", query("SELECT p, twice(id) AS n FROM logins WHERE id = 1")).Want(t,
		"data", `[{"p":"[masked]","n":2}]`)
	for _, sql := range []string{"SELECT hash_of(1)", "SELECT 1 WHERE outer_of(1) < 'b'", "SELECT * FROM hashes"} {
		client.Refused(t, "db_select", query(sql), "may not read its code")
	}
	account(opened).OK(t, "db_select", query("SELECT login_of(1)"))

	db.Exec(t, `DROP VIEW logins, layered, parsed; DROP TABLE uses, grants, accounts;
		ALTER TABLE users DROP password, DROP api_key`)
	account().OK(t, "db_select", query("SELECT login_of(1) AS l")).Want(t, "data.0.l", "ann")
}

func TestPlansAndTheLogHoldNoMaskedValue(t *testing.T) {
	db := newMaskedDatabase(t)
	client := connect(t, db, maskingVariable(t, db))
	const join = "SELECT o.id FROM users u JOIN orders o ON o.email = u.email WHERE u.id = 1"
	wantNoCanary(t, "db_explain", client.OK(t, "db_explain", testkit.Args{"query": join}).Text)
	wantNoCanary(t, "EXPLAIN",
		client.OK(t, "db_select", testkit.Args{"query": "EXPLAIN " + join}).Text)
	client.Refused(t, "db_explain", testkit.Args{"query": "SELECT id FROM users WHERE password = 'CANARY'"}, "masked")

	client.OK(t, "db_select", testkit.Args{"query": "SELECT id FROM logins WHERE contact = 'ann@CANARY.example'"})
	client.OK(t, "db_select", testkit.Args{"query": "SELECT id FROM users WHERE login = 'ann'"})
	client.Refused(t, "db_select", testkit.Args{"query": "UPDATE users SET password='CANARY'"}, "not allowed")
	client.Refused(t, "db_execute", testkit.Args{"statement": "INSERT users VALUES ('CANARY')"}, "not allowed")
	expressions := testkit.Args{"password": "SHA2('CANARY', 256)", "bio": "'kept'"} //nolint:gosec // A canary.
	client.OK(t, "db_update", testkit.Args{"table": "users", "where": firstRow, "expressions": expressions})
	client.Refused(t, "db_update", testkit.Args{"table": "users", "wher": firstRow, "expressions": expressions}, "wher")

	db.Exec(t, "CREATE TABLE api_keys (id INT PRIMARY KEY, value TEXT)")
	client.OK(t, "db_update",
		testkit.Args{"table": "api_keys", "where": firstRow, "expressions": testkit.Args{"value": "HEX('CANARY')"}})
	client.OK(t, "db_stats", testkit.Args{})
	wantValue(t, db, "SELECT COUNT(*) FROM "+db.Own("mcp_log")+" WHERE request LIKE BINARY '%CANARY%'", "0")
	for _, earlier := range []string{
		`db_update table=users expressions={"password": "MD5('CANARY')"}`,
		`db_select query=SELECT 1 FROM users WHERE email IN ("ann@CANARY.example", 'CANARY')`,
	} {
		_, err := db.DB.Exec("INSERT INTO "+db.Own("mcp_log")+" (client_name, request, status) "+
			"VALUES ('mcp-db', ?, 'success')", earlier)
		testkit.Must(t, err)
	}

	log := client.OK(t, "db_stats", testkit.Args{"limit": 20}).Text
	wantNoCanary(t, "db_stats", log)
	for _, kept := range []string{"login = 'ann'", "contact = ?", "SHA2(?, ?)", "MD5(?)"} {
		if !strings.Contains(log, kept) {
			t.Errorf("the log lacks %s: %s", kept, log)
		}
	}
}

func TestDoctorFindsPatternsThatHideNothing(t *testing.T) {
	db := newMaskedDatabase(t)
	const slips = `{
		"masked_columns": {"DB": ["user.email", "logins.contact"]}, "denied_tables": {"DB": ["post", "or*"]}
	}`
	for policy, want := range map[string]string{
		maskingPolicy: "masking: 5 secret and 2 personal columns",
		slips:         `"post" for DB, "user.email" for DB matches nothing`,
	} {
		variable := policyVariable(t, strings.ReplaceAll(policy, "DB", db.Name))
		doctor := testkit.Run(t, testkit.Binary(t, "mcp-db"),
			testkit.Options{Env: db.Env(variable), Args: []string{"doctor"}})
		if doctor.ExitCode != 0 || !strings.Contains(doctor.Stdout, strings.ReplaceAll(want, "DB", db.Name)) {
			t.Errorf("under %s, doctor gave %+v", policy, doctor)
		}
	}
}

func TestAFunctionIsTracedThoughItWasUnknownBefore(t *testing.T) {
	db := newMaskedDatabase(t)
	client := connect(t, db)
	client.Refused(t, "db_select", query("SELECT later()"), "does not exist")
	db.Exec(t, "CREATE FUNCTION later() RETURNS TEXT READS SQL DATA RETURN (SELECT MIN(password) FROM users)")
	client.Refused(t, "db_select", query("SELECT later()"), "users.password is masked")
}
