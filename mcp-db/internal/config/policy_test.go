package config

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func TestAccess(t *testing.T) {
	policy, err := ParsePolicy(`{
		"_comment": ["anything", {"at": "all"}],
		"allowed_databases": ["shop", "blog", "empty", "mysql"],
		"allowed_tables": {"_comment": "x", "Shop": ["orders", "log_*", "y[0-9]?", "mcp_*", "a[b]"], "empty": [],
			"vault": ["*"]},
		"read_only_tables": {"shop": ["LOG_*"], "blog": ["old*", "`+"cafe\u0301"+`"]}
	}`, "ignored")
	testkit.Must(t, err)
	folding := policy.On(Server{FoldsCase: true})
	for _, c := range []struct {
		policy          *Policy
		database, table string
		read, write     string // the reason for a denial
	}{
		{policy, "shop", "orders", "", ""},
		{policy, "shop", "y1é", "", ""},
		{policy, "shop", "a[b]", "", ""},
		{policy, "blog", "anything", "", ""},
		{policy, "blog", "mcp_undone", "", ""},
		{policy, "shop", "log_2026", "", "read_only_tables"},
		{policy, "blog", "old/posts", "", "read_only_tables"},
		{policy, "blog", "café", "", "read_only_tables"},
		{policy, "blog", "MCP_LOG", "audit log", "audit log"},
		{policy, "shop", "mcp_undo", "undo journal", "undo journal"},
		{policy, "blog", "Mcp_Undo_12", "undo journal", "undo journal"},
		{policy, "shop", "users", "allowed_tables", "allowed_tables"},
		{policy, "empty", "orders", "allowed_tables", "allowed_tables"},
		{policy, "vault", "orders", "Allowed databases: shop, blog, empty", "not allowed"},
		{policy, "ignored", "orders", "not allowed", "not allowed"},
		{policy, "mysql", "user", "belongs to the server", "belongs to the server"},
		{policy, "shop", "Orders", "allowed_tables", "allowed_tables"},
		{policy, "SHOP", "orders", "not allowed", "not allowed"},
		{folding, "SHOP", "Orders", "", ""},
		{folding, "SHOP", "Users", "allowed_tables", "allowed_tables"},
	} {
		wantDenial(t, c.policy.CheckRead(c.database, c.table), c.read)
		wantDenial(t, c.policy.CheckWrite(c.database, c.table), c.write)
		if c.policy.CanRead(c.database, c.table) != (c.read == "") ||
			c.policy.CanWrite(c.database, c.table) != (c.write == "") {
			t.Errorf("CanRead or CanWrite is wrong for %s.%s", c.database, c.table)
		}
	}
}

func wantDenial(t *testing.T, err error, reason string) {
	t.Helper()
	if reason == "" && err == nil {
		return
	}
	if reason == "" || err == nil || contracts.CodeOf(err) != contracts.Denied ||
		!strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want the denial %q", err, reason)
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]Limits{
		`{}`: {1000, 20000, 30 * time.Second, 1800 * time.Second},
		`{"limits": {"max_rows": 5.0, "max_query_length": 1e2, "query_timeout_sec": 0.5, "ddl_timeout_sec": 7}}`: {5,
			100, time.Second / 2, 7 * time.Second},
	} {
		policy, err := ParsePolicy(text)
		testkit.Must(t, err)
		if policy.Limits != want {
			t.Errorf("%s gives %+v", text, policy.Limits)
		}
	}
}

func TestBrokenPolicyNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                       "line 1: the file is empty",
		"[]":                        "line 1: the policy must be an object",
		"null":                      "line 1: the policy must be an object",
		"{}\n{}":                    "line 2: invalid character '{'",
		"{\n\"limits\": {":          "line 2: unexpected end",
		"{\r\n\"limits\": {},\r\n}": "line 3: invalid character '}'",
		"{\r// why\r}":              "line 2: invalid character '/'",
		"{\n“limits”: {}}":          "line 2: invalid character",
		"{\n\"_comment\": \"caf\xe9\",\n\"allowed_databases\": [\"caf\xe9\"]}": "line 3: allowed_databases has",
		"{\n\"allowed_table\": {}}":                `line 2: unknown key "allowed_table"`,
		"{\n\"Limits\": {}}":                       `line 2: unknown key "Limits"`,
		"{\"limits\": {},\n\n\"limits\": {}}":      `line 3: the policy has the key "limits" twice`,
		"{\"limits\": {\n\"rows\": 1}}":            `line 2: unknown limit "rows"`,
		`{"limits": {"max_rows": "5"}}`:            "max_rows must be a whole number",
		`{"limits": {"max_rows": 0}}`:              "max_rows must be a whole number",
		`{"limits": {"max_rows": 1e999}}`:          "max_rows must be a whole number",
		`{"limits": {"query_timeout_sec": 0}}`:     "query_timeout_sec must be a number of seconds",
		`{"allowed_databases": null}`:              "must be a list of strings",
		`{"allowed_databases": "a"}`:               "must be a list of strings",
		`{"allowed_databases": [["a"]]}`:           "must be a list of strings",
		`{"allowed_databases": ["a,b"]}`:           "not one database's name",
		`{"allowed_tables": ["a"]}`:                "allowed_tables must be an object",
		`{"allowed_tables": {"a": null}}`:          "allowed_tables.a must be a list",
		`{"allowed_tables": {"a": [], "A": []}}`:   "twice",
		`{"allowed_tables": {"a ": []}}`:           "ends with a space",
		`{"read_only_tables": {"*": ["t"]}}`:       "not one database's name",
		`{"read_only_tables": {"a": ["t_%"]}}`:     "with * for any text",
		`{"read_only_tables": {"a": ["a.t"]}}`:     "without its database",
		`{"read_only_tables": {"a": ["t["]}}`:      "not a valid glob",
		`{"read_only_tables": {"a": ["\u200bt"]}}`: "invisible character",
		`{"blocked_keywords": ["sleep("]}`:         "not a keyword",
	} {
		if _, err := ParsePolicy(text, "a"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestExamplePolicy(t *testing.T) {
	text, err := os.ReadFile("../../../deploy/policy.example.json")
	testkit.Must(t, err)
	policy, err := ParsePolicy(string(text))
	testkit.Must(t, err)
	if !slices.Equal(policy.Databases(), []string{"ki_dev", "ki_content"}) || policy.Limits != NewPolicy().Limits {
		t.Errorf("the example should show the default databases and limits: %+v", policy)
	}
	wantDenial(t, policy.CheckWrite("ki_content", "articles"), "")
	wantDenial(t, policy.CheckWrite("ki_dev", "schema_migrations"), "read_only_tables")
	wantDenial(t, policy.CheckRead("ki_content", "users"), "allowed_tables")
}
