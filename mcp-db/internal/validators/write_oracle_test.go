package validators

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/dev/testkit"
)

// effectOf runs a write as the oracle, returns the rows that it leaves, and takes it back.
func (f fixture) effectOf(t *testing.T, sql string) (string, error) {
	t.Helper()
	tx, err := f.oracle.Beginx()
	testkit.Must(t, err)
	defer func() { testkit.Must(t, tx.Rollback()) }()
	if _, err := tx.Exec(sql); err != nil {
		if dbpool.Number(err) == 0 {
			t.Fatalf("lost the server at %q: %v", sql, err)
		}
		return "", err
	}
	var rows []string
	testkit.Must(t, tx.Select(&rows,
		"SELECT CONCAT_WS(' ', 'a', id, n) FROM t200 UNION ALL SELECT CONCAT_WS(' ', 'b', id, m) FROM t201 ORDER BY 1"))
	return fmt.Sprint(rows), nil
}

// rebuild writes a statement from its parts alone, each expression in brackets.
func rebuild(r *domain.RowStatement) string {
	list := func(fragments []domain.Fragment, separator string) string {
		var parts []string
		for _, f := range fragments {
			parts = append(parts, "("+f.SQL+")")
		}
		return strings.Join(parts, separator)
	}
	clause := func(keyword, text string) string {
		if text == "" {
			return ""
		}
		return " " + keyword + " " + text
	}
	source := func(i int) string {
		if s := r.Sources[i]; s.Alias == "" {
			return s.Table.Quoted()
		}
		return r.Sources[i].Alias
	}
	var set, targets, rows []string
	for _, a := range append(r.Set, r.OnDuplicate...) {
		if r.Verb == domain.Update && a.Source >= 0 {
			a.Column = source(a.Source) + "." + a.Column
		}
		set = append(set, a.Column+" = ("+a.Value.SQL+")")
	}
	for _, i := range r.Targets {
		targets = append(targets, source(i))
	}
	for _, row := range r.Values {
		rows = append(rows, "("+list(row, ", ")+")")
	}
	sql := string(r.Verb) + " "
	if r.Ignore {
		sql += "IGNORE "
	}
	switch {
	case r.Verb == domain.Update:
		sql += r.From.SQL + " SET " + strings.Join(set, ", ")
	case r.Verb == domain.Delete && len(r.Sources) == 1 && r.Sources[0].Alias == "":
		sql += "FROM " + r.From.SQL
	case r.Verb == domain.Delete:
		sql += strings.Join(targets, ", ") + " FROM " + r.From.SQL
	default:
		sql += r.Table.Quoted() + " (" + domain.QuoteAll(r.Columns) + ") " +
			cmp.Or(r.Select.SQL, "VALUES "+strings.Join(rows, ", ")) +
			clause("ON DUPLICATE KEY UPDATE", strings.Join(set, ", "))
	}
	return sql + clause("WHERE", list(r.Where, " AND ")) + clause("ORDER BY", r.OrderBy.SQL) + clause("LIMIT", r.Limit)
}

func TestGuardAgreesWithGrantsOnWrites(t *testing.T) {
	f, g := newFixture(t), newGenerator()
	_, err := f.admin.Exec("REPLACE t200 VALUES (1, 1), (2, 0), (3, NULL)")
	testkit.Must(t, err)
	var n tally
	for range *oracleCases {
		sql := g.join(g.words("<write>", 3+g.IntN(3)))
		steps, guardErr := f.checkScript(sql)
		effect, serverErr := f.effectOf(t, sql)
		if n.agree(t, sql, guardErr, serverErr) {
			rebuilt := rebuild(steps[0].Rows)
			if got, err := f.effectOf(t, rebuilt); err != nil || got != effect {
				t.Fatalf("%q left %s, but its parts, as %q, leave %s, %v", sql, effect, rebuilt, got, err)
			}
		}
	}
	n.check(t, 10)
}

func TestNoDamagedWriteEscapes(t *testing.T) {
	f, g := newFixture(t), newGenerator()
	// Damage makes new names, which the fixture's glob would allow although the oracle has no grant on them.
	f.policy = parsePolicy(t, strings.Replace(fixturePolicy, "t[0-9]*", "t20[01]", 1)).On(f.policy.Server)
	var n tally
	for passed := 0; passed < *oracleCases; {
		sql := g.join(g.damage(g.words("<write>", 3+g.IntN(2))))
		steps, err := f.checkScript(sql)
		if err != nil {
			n.refused++
			continue
		}
		passed++
		for _, step := range steps {
			if _, err = f.effectOf(t, step.SQL); lacksGrant(err) {
				t.Fatalf("escape: %q\n%v", sql, err)
			} else if err == nil {
				n.ran++
			}
		}
	}
	n.check(t, 3)
}
