package validators

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

func TestReadScenarios(t *testing.T) {
	f := newFixture(t)
	f.runScenarios(t, "reads.txt", f.oracle, func(sql string) (string, error) {
		query, err := CheckQuery(f.policy, "app", sql, 0)
		if err != nil {
			return "", err
		}
		return query.SQL, nil
	})
}

func TestTextThatIsSent(t *testing.T) {
	for _, c := range []struct {
		sql    string
		params int
		want   string
	}{
		{"\ufeff /* a */ SELECT 1 ; -- b", 0, "SELECT 1"},
		{"SELECT 1 -- a?\r\n, 2 # b\n, /* c */ 3", 0, "SELECT 1 /**/\n, 2 /**/\n, /**/ 3"},
		{"SELECT /*+ NO_ICP(u) */ /*+ SET_VAR(a=1) */ 1", 0, "SELECT /*+ NO_ICP(u) */ /**/ 1"},
		{"SELECT ?, (?) = ?", 3, "SELECT ?, (?) = ?"},
		{"SELECT %s, '%s', '100%' LIMIT %s;", 2, "SELECT ?, '%s', '100%' LIMIT ?"},
		{"SELECT DATE_FORMAT(%s, '%%Y-%m'), 7 %% 2, 7%%s, 7%size, `a%%`", 1,
			"SELECT DATE_FORMAT(?, '%Y-%m'), 7 % 2, 7%s, 7%size, `a%`"},
		{"SELECT '%%s', n%s, ?", 1, "SELECT '%%s', n%s, ?"},
		{"SELECT '%%'", 0, "SELECT '%%'"},
		{"SELECT ?e0, --?, x?", 3, "SELECT ?/**/e0, --/**/?, x/**/?"},
	} {
		query, err := CheckQuery(config.NewPolicy("app"), "app", c.sql, c.params)
		testkit.Must(t, err)
		bound := query.Bound(slices.Repeat([]string{"7"}, c.params)).Text
		if query.SQL != c.want || strings.Count(bound, "7")-strings.Count(c.want, "7") != c.params {
			t.Errorf("%q is sent as %q and bound as %q, want %q", c.sql, query.SQL, bound, c.want)
		}
	}
}

func TestMalformedQueries(t *testing.T) {
	for _, c := range []struct {
		sql    string
		params int
		code   contracts.Code
		reason string
	}{
		{" /* nothing */ ;", 0, contracts.Invalid, "empty"},
		{"SELECT '\xff'", 0, contracts.Invalid, "UTF-8"},
		{"SELECT ?", 0, contracts.Invalid, "1 placeholder(s) but params has 0"},
		{"SELECT 1 WHERE 1 = %s", 0, contracts.Invalid, "1 placeholder(s) but params has 0"},
		{"SELECT '?', '%s' -- ?", 1, contracts.Invalid, "0 placeholder(s) but params has 1"},
		{"SELECT 7%%s", 1, contracts.Invalid, "0 placeholder(s) but params has 1"},
		{"SELECT ?, %s", 2, contracts.Invalid, "mixes"},
		{"SELECT * FROM ?", 1, contracts.Denied, "expected a name"},
		{"SELECT 1\x00", 0, contracts.Denied, "position 9"},
		{"SELECT\u00a01", 0, contracts.Denied, `SELECT\u00a01`},
		{"SELECT " + strings.Repeat("(", lexer.MaxNesting+1), 0, contracts.Denied, "nested more than 256 deep"},
		{"SELECT '" + strings.Repeat("é", 19992) + "'", 0, contracts.Denied, "20001 characters"},
	} {
		_, err := CheckQuery(config.NewPolicy("app"), "app", c.sql, c.params)
		wantRefusal(t, c.sql, err, c.code, c.reason)
	}
	for _, atLimit := range []string{
		"SELECT '" + strings.Repeat("é", 19991) + "'",
		"SELECT " + strings.Repeat("(", lexer.MaxNesting) + "1" + strings.Repeat(")", lexer.MaxNesting),
	} {
		_, err := CheckQuery(config.NewPolicy("app"), "app", atLimit, 0)
		testkit.Must(t, err)
	}
}

func TestQueryDescription(t *testing.T) {
	for _, c := range []struct {
		sql    string
		kind   QueryKind
		tables []domain.Name
	}{
		{"WITH c AS (SELECT * FROM a LIMIT 1) SELECT * FROM c, other.`b``c`", Select,
			[]domain.Name{{Database: "app", Name: "a"}, {Database: "other", Name: "b`c"}}},
		{"(SELECT 1 FROM DUAL)", Select, nil},
		{"EXPLAIN SELECT 1", Explain, nil},
		{"EXPLAIN extended", Describe, []domain.Name{{Database: "app", Name: "extended"}}},
		{"SHOW INDEX FROM a FROM other", Show, []domain.Name{{Database: "other", Name: "a"}}},
	} {
		query, err := CheckQuery(config.NewPolicy("app", "other"), "app", c.sql, 0)
		testkit.Must(t, err)
		if query.Kind != c.kind || !slices.Equal(query.Tables, c.tables) {
			t.Errorf("%s is described as %+v", c.sql, query)
		}
	}
}

func TestListingsHideWhatThePolicyHides(t *testing.T) {
	for sql, rows := range map[string]struct{ shown, hidden []string }{
		"SHOW DATABASES":                      {[]string{"app"}, []string{"vault"}},
		"SHOW FULL TABLES":                    {[]string{"u", "VIEW"}, []string{"hidden", "VIEW"}},
		"SHOW TABLE STATUS FROM other":        {[]string{"hidden"}, []string{"mcp_undo"}},
		"SHOW TABLES FROM information_schema": {[]string{"TABLES"}, []string{"PROCESSLIST"}},
		"SHOW TRIGGERS":                       {[]string{"tr", "INSERT", "u"}, []string{"u", "INSERT", "hidden"}},
		"SHOW OPEN TABLES":                    {[]string{"app", "u"}, []string{"vault", "u"}},
		"SHOW PROCEDURE STATUS":               {[]string{"other", "p"}, []string{"mysql", "p"}},
	} {
		query, err := CheckQuery(parsePolicy(t, fixturePolicy), "app", sql, 0)
		testkit.Must(t, err)
		visible := func(row []string) bool { return query.Listing.Visible(func(i int) string { return row[i] }) }
		if !visible(rows.shown) || visible(rows.hidden) {
			t.Errorf("%s should show %v and hide %v", sql, rows.shown, rows.hidden)
		}
	}
}

func TestCurrentDatabaseMustBeAllowed(t *testing.T) {
	_, err := CheckQuery(config.NewPolicy("app"), "vault", "SELECT peek()", 0)
	wantRefusal(t, "SELECT peek()", err, contracts.Denied, `"vault" is not allowed`)
	_, err = CheckQuery(config.NewPolicy("app"), "information_schema", "SELECT * FROM processlist", 0)
	wantRefusal(t, "SELECT * FROM processlist", err, contracts.Denied, "only the views")
}

func TestServerThatFoldsCase(t *testing.T) {
	policy := parsePolicy(t, fixturePolicy).On(config.Server{MySQL: true, FoldsCase: true})
	_, err := CheckQuery(policy, "App", "WITH C AS (SELECT APP.twice(1)) SELECT * FROM APP.U, c", 0)
	testkit.Must(t, err)
	_, err = CheckQuery(policy, "App", "SELECT * FROM APP.Hidden", 0)
	wantRefusal(t, "APP.Hidden", err, contracts.Denied, "allowed_tables")
}

func TestBlockedKeywords(t *testing.T) {
	policy := parsePolicy(t, `{"blocked_keywords": ["DROP", "DELETE", "INSERT", "UPDATE", "TRUNCATE", "ALTER",
		"CREATE", "RENAME",
		"GRANT", "REVOKE", "LOAD_FILE", "INTO OUTFILE", "INTO DUMPFILE", "BENCHMARK", "SLEEP", "md5", "union  all"]}`)
	for _, sql := range []string{
		"SELECT 'DROP', `update`, u.update, updated_at, sleep, md5 FROM u -- DELETE",
		"SELECT 1 UNION SELECT ALL 2",
	} {
		_, err := CheckQuery(policy, "app", sql, 0)
		testkit.Must(t, err)
	}
	for sql, word := range map[string]string{
		"SELECT Md5 ('a')": "MD5", "SELECT `md5`('a')": "MD5", "SELECT 1 UNION /**/ ALL SELECT 2": "UNION ALL",
	} {
		_, err := CheckQuery(policy, "app", sql, 0)
		wantRefusal(t, sql, err, contracts.Denied, word+" is blocked by the policy")
	}
	_, err := CheckStatement(policy, "app", "DROP TABLE u", 0)
	testkit.Must(t, err)
}

func TestExpressions(t *testing.T) {
	policy := parsePolicy(t, fixturePolicy)
	for sql, want := range map[string]Expression{
		"n + 1 -- more":  {SQL: "(n + 1)"},
		"default":        {SQL: "DEFAULT"},
		"CONCAT(a, ')')": {SQL: "(CONCAT(a, ')'))", Functions: []domain.Name{{Database: "app", Name: "CONCAT"}}},
		"SELECT o.id FROM o, u;": {SQL: "(SELECT o.id FROM o, u)",
			Tables: []domain.Name{{Database: "app", Name: "o"}, {Database: "app", Name: "u"}}},
		"(SELECT other.f() FROM other.pub)": {SQL: "((SELECT other.f() FROM other.pub))",
			Tables:    []domain.Name{{Database: "other", Name: "pub"}},
			Functions: []domain.Name{{Database: "other", Name: "f"}}},
	} {
		got, err := CheckExpression(policy, "app", sql)
		testkit.Must(t, err)
		if diff := cmp.Diff(want, *got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", sql, diff)
		}
	}
	for sql, reason := range map[string]string{
		"1), admin = (1":                        "closes nothing",
		"1, admin = 1":                          "one value",
		"1 /* ":                                 "never closed",
		"1; DROP TABLE u":                       "second statement",
		"SLEEP(1)":                              "SLEEP",
		"NEXTVAL(sq)":                           "sequence",
		"(SELECT 1) UNION SELECT 1 FROM hidden": "allowed_tables",
	} {
		_, err := CheckExpression(policy, "app", sql)
		wantRefusal(t, sql, err, contracts.Denied, reason)
	}
	_, err := CheckSelect(policy, "app", "SHOW TABLES", 0)
	wantRefusal(t, "SHOW TABLES", err, contracts.Denied, "only a SELECT")
}

func BenchmarkCheckQuery(b *testing.B) {
	policy := parsePolicy(b, `{"limits": {"max_query_length": 1000000}}`)
	join := " JOIN (SELECT uid, SUM(amt) s FROM o WHERE ts > '2026-01-01' GROUP BY uid) d ON d.uid = u.id"
	for name, sql := range map[string]string{
		"by key":      "SELECT id, name, email FROM customers WHERE id = ?",
		"100 joins":   "SELECT ? FROM u" + strings.Repeat(join, 100),
		"10000 joins": "SELECT ? FROM u" + strings.Repeat(join, 10000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(sql)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := CheckQuery(policy, "app", sql, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
