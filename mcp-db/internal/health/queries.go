package health

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/reply"
)

const (
	// slowQuery is the time in seconds from which a running query is a warning.
	slowQuery       = 10
	maxRunningShown = 10
	maxDigestsShown = 5
	maxQueryBytes   = 1000
)

// Visible reports whether SQL that ran with a current database, or none, may be shown.
type Visible func(database, sql string) bool

// RunningQueries reports the statements that have run longest so far.
func RunningQueries(queries []domain.RunningQuery, visible Visible) (findings []Finding) {
	for _, q := range queries {
		sql := withoutValues(q.SQL)
		if len(findings) == maxRunningShown || !visible(q.Database, sql) {
			continue
		}
		finding := Finding{
			Check: "running_query", Severity: Info, Query: shorten(sql), Remedy: remedyFor(sql),
			Evidence: fmt.Sprintf("Connection %d has run this for %d s%s", q.Connection, q.Seconds, within(q.Database)),
		}
		if q.State != "" {
			finding.Evidence += " (" + q.State + ")"
		}
		if finding.Evidence += "."; q.Seconds >= slowQuery {
			finding.Severity = Warning
		}
		findings = append(findings, finding)
	}
	return findings
}

// Digests reports the reads and row changes that have taken the most time altogether.
func Digests(digests []domain.Digest, visible Visible) (findings []Finding) {
	for _, d := range digests {
		sql := withoutValues(strings.ReplaceAll(d.SQL, "` . `", "`.`"))
		if len(findings) == maxDigestsShown || d.Calls == 0 || !usesRows(sql) || !visible(d.Database, sql) {
			continue
		}
		findings = append(findings, Finding{
			Check: "costly_query", Severity: Info, Query: shorten(sql), Remedy: remedyFor(sql),
			Evidence: fmt.Sprintf("%d call(s)%s took %.3f s together; on average one examined %d rows and returned %d.",
				d.Calls, within(d.Database), d.Seconds, d.RowsExamined/d.Calls, d.RowsSent/d.Calls),
		})
	}
	return findings
}

// NoDigests says that the server does not count its statements.
func NoDigests() Finding {
	return Finding{
		Check: "digests", Severity: Info, Evidence: "The server does not record which queries cost the most.",
		Remedy: "To see them here, start it with performance_schema=ON.",
	}
}

// withoutValues removes a statement's literals, and the limits that mcp-db puts before a query on MariaDB.
func withoutValues(sql string) string {
	// Whether a backslash escapes a quote depends on the other session's mode, so what follows
	// could be inside a string.
	for _, doubtful := range []string{`\'`, `\"`} {
		sql, _, _ = strings.Cut(sql, doubtful)
	}
	sql = lexer.WithoutLiterals(sql)
	if c := lexer.Read(sql); c.Accept("SET", "STATEMENT") && c.Find("FOR") {
		return sql[c.Peek(0).Start:]
	}
	return sql
}

// usesRows is false for settings, schema changes, and looks at the server's variables and catalogue.
func usesRows(sql string) bool {
	c := lexer.Read(sql)
	if !c.AcceptAny("SELECT", "WITH", "(") {
		return c.AcceptAny("INSERT", "REPLACE", "UPDATE", "DELETE", "CALL")
	}
	return c.Find("FROM") && !slices.ContainsFunc(c.Tokens, func(t lexer.Token) bool {
		return t.IsName() && c.UpperName(t) == "INFORMATION_SCHEMA"
	})
}

func remedyFor(sql string) string {
	if lexer.Read(sql).AcceptAny("SELECT", "WITH", "(") {
		return "Pass it to db_explain, with values for its ?."
	}
	return "If it searches for rows, pass db_explain a SELECT with the same conditions."
}

func within(database string) string {
	if database == "" {
		return ""
	}
	return " in " + database
}

func shorten(sql string) string {
	if cut := reply.CutText(sql, maxQueryBytes); len(cut) < len(sql) {
		return cut + " ..."
	}
	return sql
}
