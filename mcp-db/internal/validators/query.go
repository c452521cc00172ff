package validators

import (
	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/contracts"
)

// QueryKind is the form of a read.
type QueryKind int

// The forms of a read.
const (
	Select   QueryKind = iota // SELECT, WITH, VALUES, TABLE or a bracketed query
	Explain                   // EXPLAIN or ANALYZE of a Select
	Describe                  // DESCRIBE of a table
	Show
)

// Query is a read that passed the guard.
type Query struct {
	// SQL is the text to send, with ? for each placeholder. Source is the caller's own, which must never be sent.
	SQL    string
	Source lexer.Source
	Kind   QueryKind
	// Tables are the stored tables, views and sequences that it names, in order and with repeats.
	Tables []domain.Name
	// Functions are those that it may call, built in or stored.
	Functions []domain.Name
	// Listing is set for a SHOW whose rows name databases or tables. The caller must drop the rows that it hides.
	Listing *Listing
}

// Bound returns the SQL to send and its tokens, with a literal in the place of each placeholder.
func (q *Query) Bound(literals []string) lexer.Source {
	source := q.Source
	source.Bind(literals)
	if sql := source.Sent(); sql != source.Text {
		return lexer.Printed(sql)
	}
	return source
}

// CheckQuery checks a read that will run in a database with a number of params.
// It returns a Denied or Invalid error with the reason.
func CheckQuery(policy *config.Policy, database, sql string, params int) (*Query, error) {
	w, err := newWalker(policy, database, sql, params)
	if err != nil {
		return nil, err
	}
	w.assigns = true
	query := &Query{SQL: w.Sent(), Source: w.Source}
	switch {
	case w.atQuery():
		w.body()
	case w.Accept("SHOW"):
		query.Kind, query.Listing = Show, w.show()
	case w.AcceptAny("EXPLAIN", "DESCRIBE", "DESC"), w.At("ANALYZE"):
		query.Kind = w.explain()
	default:
		w.refuseStatement("only a read is allowed here: SELECT, WITH, VALUES, SHOW, DESCRIBE or EXPLAIN")
	}
	if query.Tables, err = w.finishRead(); err != nil {
		return nil, err
	}
	query.Functions = w.calls
	return query, nil
}

// CheckSelect is CheckQuery for a query that will be part of another statement, so it refuses SHOW, DESCRIBE and
// EXPLAIN.
func CheckSelect(policy *config.Policy, database, sql string, params int) (*Query, error) {
	query, err := CheckQuery(policy, database, sql, params)
	if err == nil && query.Kind != Select {
		return nil, contracts.Errorf(contracts.Denied,
			"only a SELECT, WITH or VALUES query is allowed here, without SHOW, DESCRIBE, EXPLAIN or ANALYZE")
	}
	return query, err
}

// Expression is a scalar expression that passed the guard.
type Expression struct {
	// SQL is in brackets of its own, which nothing in it can close. DEFAULT alone has none.
	SQL string
	// Tables are those that its subqueries name.
	Tables []domain.Name
	// Functions are those that it may call, built in or stored.
	Functions []domain.Name
}

// CheckExpression checks one expression without placeholders by the rules for a read.
func CheckExpression(policy *config.Policy, database, sql string) (*Expression, error) {
	w, err := newWalker(policy, database, sql, 0)
	if err != nil {
		return nil, err
	}
	expression := &Expression{SQL: "(" + w.Sent() + ")"}
	if len(w.Tokens) == 1 && w.At("DEFAULT") {
		expression.SQL = "DEFAULT"
	}
	if startsQuery(w.Peek(0).Key) {
		w.body()
	}
	for l := (level{}); !w.AtEnd(); w.step(&l) {
		if w.At(",") && !l.selects {
			w.refuse(w.Peek(0), "an expression gives one value; give each column its own entry")
		}
	}
	if expression.Tables, err = w.finishRead(); err != nil {
		return nil, err
	}
	expression.Functions = w.calls
	return expression, nil
}

func (w *walker) finishRead() ([]domain.Name, error) {
	w.expectEnd()
	w.checkBlockedKeywords(0, len(w.Tokens))
	tables := w.checkReads()
	return tables, w.err
}

// explain walks what follows EXPLAIN or DESCRIBE, which are synonyms.
func (w *walker) explain() QueryKind {
	start := w.Pos
	for w.AcceptAny("ANALYZE", "EXTENDED", "ALL", "PARTITIONS") ||
		w.Accept("FORMAT", "=") && w.Next().Kind != lexer.End {
	}
	if w.atQuery() && (w.Tokens[0].Key != "ANALYZE" || !w.At("TABLE")) { // ANALYZE TABLE writes statistics
		w.body()
		return Explain
	}
	w.Pos = start // EXTENDED is also a table's name
	if !w.atName() && !w.At(".") {
		w.refuse(w.Peek(0), "only a read can be explained or analyzed; try a write with its tool's dry_run")
	}
	w.readTable()
	if t := w.Peek(0); w.atName() || t.Kind == lexer.String || t.Kind == lexer.Placeholder {
		w.Next() // a column, or a pattern
	}
	if !w.AtEnd() {
		w.refuse(w.Peek(0),
			"only a table can be described, and only a read explained; try a write with its tool's dry_run")
	}
	return Describe
}

// refuseStatement refuses a statement for its first word, and names the tool that does the job.
func (w *walker) refuseStatement(rule string) {
	t := w.Peek(0)
	advice := ""
	switch t.Key {
	case "INSERT", "REPLACE", "LOAD":
		advice = "; add rows with db_insert, or run the SQL with db_apply"
	case "UPDATE":
		advice = "; change rows with db_update, or run the SQL with db_apply"
	case "DELETE":
		advice = "; remove rows with db_delete, or run the SQL with db_apply"
	case "CREATE", "ALTER", "DROP", "TRUNCATE", "RENAME":
		advice = "; change the schema with db_execute"
	case "SELECT", "WITH", "SHOW", "DESCRIBE", "EXPLAIN":
		advice = "; read with db_select"
	case "SET", "BEGIN", "START", "ANALYZE":
		advice = "; db_apply runs a script"
	case "USE":
		advice = "; choose a database with the parameter database"
	}
	w.refuse(t, "%.40q is not allowed: %s%s", w.UpperName(t), rule, advice)
}
