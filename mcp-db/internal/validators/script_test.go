package validators

import (
	"cmp"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dev/testkit"
)

// checkScript is CheckScript, with the check that it leaves to the write pipeline: that of the table whose column an
// UPDATE assigns without naming it.
func (f fixture) checkScript(script string) ([]Step, error) {
	steps, err := CheckScript(f.policy, "app", script, nil)
	for _, step := range steps {
		if step.Rows == nil {
			continue
		}
		for _, a := range step.Rows.Set {
			for _, source := range step.Rows.Sources {
				if a.Source < 0 && f.hasColumn(source.Table, a.Column) {
					err = cmp.Or(err, f.policy.CheckWrite(source.Table.Database, source.Table.Name))
				}
			}
		}
	}
	return steps, err
}

func (f fixture) hasColumn(table domain.Name, column string) bool {
	_, err := f.admin.Exec("SELECT " + domain.QuoteName(column) + " FROM " + table.Quoted() + " LIMIT 0")
	return err == nil
}

func TestScriptScenarios(t *testing.T) {
	f := newFixture(t)
	f.oracle.SetMaxOpenConns(1) // so that the steps share their variables
	f.runScenarios(t, "scripts.txt", f.oracle, func(script string) (string, error) {
		steps, err := f.checkScript(script)
		if err != nil {
			return "", err
		}
		for _, step := range steps {
			if step.Kind == NoStep {
				continue
			}
			if _, err := f.oracle.Exec(step.SQL); err != nil {
				return "", step.Fail(err)
			}
		}
		return "DO 0", nil
	})
}

func TestScriptIsCutIntoBoundSteps(t *testing.T) {
	const script = "\ufeff-- Merge two rows\r\nBEGIN;\r\n\r\nUPDATE t200 a JOIN (SELECT id FROM u) d ON d.id = " +
		"a.id\r\n" +
		"SET a.n = %s, n = RAND() WHERE a.id BETWEEN 1 AND %s AND n IN (SELECT 1 FROM o);\r\n" +
		"INSERT t200 SET id = -1, n = '5%%'; COMMIT"
	steps, err := CheckScript(parsePolicy(t, fixturePolicy), "app", script, []string{"'a?b'", "9"})
	testkit.Must(t, err)
	var lines []int
	for _, step := range steps {
		lines = append(lines, step.Line)
	}
	if !reflect.DeepEqual(lines, []int{2, 4, 6, 6}) {
		t.Fatalf("lines = %v", lines)
	}
	named := func(name string) domain.Name { return domain.Name{Database: "app", Name: name} }
	update := domain.RowStatement{
		Verb: domain.Update,
		From: domain.Fragment{
			SQL:    "t200 a JOIN (SELECT id FROM u) d ON d.id = a.id",
			Tables: []domain.Name{named("t200"), named("u")}, Names: strings.Fields("t200 a id u d d id a id"),
		},
		Sources: []domain.RowSource{{Table: named("t200"), Alias: "a"}, {Alias: "d"}},
		Set: []domain.Assignment{
			{Qualifier: "a", Column: "n", Value: domain.Fragment{SQL: "'a?b'", Constant: true}},
			{Column: "n", Value: domain.Fragment{SQL: "RAND()", Volatile: true, Names: []string{"RAND"}}},
		},
		Where: []domain.Fragment{
			{SQL: "a.id BETWEEN 1 AND 9", Names: []string{"a", "id"}},
			{SQL: "n IN (SELECT 1 FROM o)", Tables: []domain.Name{named("o")}, Names: []string{"n", "o"}},
		},
	}
	insert := domain.RowStatement{
		Verb: domain.Insert, Table: named("t200"), Columns: []string{"id", "n"},
		Values: [][]domain.Fragment{{{SQL: "-1", Constant: true}, {SQL: "'5%'", Constant: true}}},
	}
	for i, want := range []domain.RowStatement{update, insert} {
		if got := *steps[i+1].Rows; !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestScriptLimits(t *testing.T) {
	policy := parsePolicy(t, `{"blocked_keywords": ["UPDATE", "UNION"], "limits": {"max_query_length": 40}}`)
	_, err := CheckScript(policy, "app", strings.Repeat("UPDATE t SET n = 1; -- "+strings.Repeat("x", 50)+"\n", 9), nil)
	testkit.Must(t, err)
	for script, reason := range map[string]string{
		"SELECT 1; SELECT '" + strings.Repeat("x", 40) + "'":     "statement 2 (line 1): the SQL has 49 characters",
		strings.Repeat("SELECT 1;", MaxSteps+1):                  "more than 10000 statements",
		strings.Repeat(" ", MaxScriptBytes+1):                    "the limit is 4194304",
		"SELECT (" + strings.Repeat("1,", 99):                    "max_query_length is 40",
		"INSERT t VALUES (1+2+3+4+5+6+7+8+9+10+11+12); SELECT 1": "the SQL has 42",
		"INSERT t SELECT 1 UNION SELECT 2":                       "blocked_keywords",
		"DELETE FROM t -- old\rWHERE id = 1":                     "carriage return",
	} {
		_, err := CheckScript(policy, "app", script, nil)
		wantRefusal(t, script, err, contracts.Denied, reason)
	}
	for script, reason := range map[string]string{
		"-- no\n;": "empty", "SELECT ?; SELECT ?": "2 placeholder(s)", "SELECT 1": "0 placeholder(s)",
	} {
		_, err := CheckScript(policy, "app", script, []string{"1"})
		wantRefusal(t, script, err, contracts.Invalid, reason)
	}
}

func TestAStatementPastALimitIsRefusedInLittleMemory(t *testing.T) {
	policy := parsePolicy(t, fixturePolicy)
	for _, c := range []struct{ start, unit, end, reason string }{
		{"INSERT t VALUES ", "(1),", "(1)", "at most 100000"},
		{"INSERT t VALUES (", "1,", "1)", "max_query_length"},
		{"INSERT t VALUES (", "a+", "1)", "max_query_length"},
		{"INSERT t (", "a,", "a) VALUES (1)", "max_query_length"},
		{"INSERT t SELECT ", "(1),", "1", "max_query_length"},
		{"SELECT ", "a.", "a", "max_query_length"},
	} {
		script := c.start + strings.Repeat(c.unit, 200_000) + c.end
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := CheckScript(policy, "app", WithHexStrings(script), nil)
		runtime.ReadMemStats(&after)
		wantRefusal(t, script[:40], err, contracts.Denied, c.reason)
		if used := after.TotalAlloc - before.TotalAlloc; used > 10*uint64(len(script)) {
			t.Errorf("%.40s: %d bytes for a script of %d", script, used, len(script))
		}
	}
}

func TestDoubleQuotesFollowTheServer(t *testing.T) {
	policy := parsePolicy(t, fixturePolicy).On(config.Server{ANSIQuotes: true})
	query, err := CheckQuery(policy, "app", `SELECT "a\", 'x"y', "b""c`+"`\"`d`"+` FROM "app"."u"`, 0)
	testkit.Must(t, err)
	if want := "SELECT `a\\`, 'x\"y', `b\"c```/**/`d` FROM `app`.`u`"; query.SQL != want {
		t.Errorf("got  %s\nwant %s", query.SQL, want)
	}
	const hiding = `SELECT 1 AS "\" FROM "hidden" -- "`
	_, err = CheckQuery(policy, "app", hiding, 0)
	wantRefusal(t, hiding, err, contracts.Denied, "allowed_tables")
}
