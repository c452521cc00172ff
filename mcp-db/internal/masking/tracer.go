package masking

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// tracer reads one text of a statement. It addresses tokens by their indexes, as it must read FROM before SELECT.
type tracer struct {
	*trace
	lexer.Source
	partner  []int  // for each opening bracket, the index of the one that closes it
	queries  []bool // for each opening bracket, see isQuery
	database string // of the tables that are written without one
	printed  bool   // the text is a definition, as the server prints it

	takesHints bool // the text is a read, which is sent with hints
	hints      []hint
}

// span is the tokens from first up to, but not including, last.
type span struct{ first, last int }

// read starts on SQL that the guard has passed. In it, as in the server's own text, no comment hides anything.
func (t *trace) read(sql string) (*tracer, span) { return t.readTokens(lexer.Printed(sql)) }

func (t *trace) readTokens(source lexer.Source) (*tracer, span) {
	tr := &tracer{trace: t, Source: source, database: t.Database}
	tr.partner, tr.queries = make([]int, len(tr.Tokens)), make([]bool, len(tr.Tokens))
	var open []int
	for i, token := range tr.Tokens {
		switch token.Key {
		case "(", "{":
			tr.partner[i], open = len(tr.Tokens), append(open, i)
		case ")", "}":
			if n := len(open); n > 0 {
				tr.partner[open[n-1]] = i
				tr.queries[open[n-1]], open = tr.holdsQuery(open[n-1]), open[:n-1]
			}
		}
	}
	return tr, span{0, len(tr.Tokens)}
}

func (t *tracer) token(i int) lexer.Token {
	if i < 0 || i >= len(t.Tokens) {
		return lexer.Token{}
	}
	return t.Tokens[i]
}

func (t *tracer) key(i int) string { return t.token(i).Key }

func (t *tracer) isAny(i int, keys ...string) bool { return slices.Contains(keys, t.key(i)) }

// isName is false for a reserved word.
func (t *tracer) isName(i int) bool { return t.token(i).IsName() && !lexer.IsReserved(t.key(i)) }

func (t *tracer) name(i int) string { return t.Name(t.token(i)) }

// after returns the index that follows a token, or the whole pair of brackets that it opens.
func (t *tracer) after(i int) int {
	if t.isAny(i, "(", "{") {
		return t.partner[i] + 1
	}
	return i + 1
}

// inside returns what the brackets that open at i hold.
func (t *tracer) inside(i int) span { return span{i + 1, t.partner[i]} }

// find returns the first index outside brackets that passes a test, or the end of the span.
func (t *tracer) find(s span, test func(i int) bool) int {
	for i := s.first; i < s.last; i = t.after(i) {
		if test(i) {
			return i
		}
	}
	return s.last
}

// split cuts a span at its commas outside brackets.
func (t *tracer) split(s span) (parts []span) {
	for s.first < s.last {
		comma := t.find(s, func(i int) bool { return t.key(i) == "," })
		parts, s.first = append(parts, span{s.first, comma}), comma+1
	}
	return parts
}

// names returns the list of names in the brackets that open at i.
func (t *tracer) names(i int) (names []string) {
	for _, part := range t.split(t.inside(i)) {
		names = append(names, t.name(part.first))
	}
	return names
}

// reference reads name, table.name or database.table.name at i, and returns the index after it.
func (t *tracer) reference(i int) (ref reference, end int) {
	ref.name = t.name(i)
	for end = i + 1; t.key(end) == "." && t.token(end+1).IsName(); end += 2 {
		ref = reference{table: ref.name, name: t.name(end + 1), hasDatabase: ref.table != ""}
	}
	return ref, end
}

// objectName reads the name of a table or function at i, and returns the index after it.
func (t *tracer) objectName(i int) (name domain.Name, end int) {
	ref, end := t.reference(i)
	if ref.table == "" {
		ref.table = t.database
	}
	return domain.Name{Database: ref.table, Name: ref.name}, end
}

// isQuery reports whether the brackets that open at i hold a query, and not just start with one.
func (t *tracer) isQuery(i int) bool { return t.key(i) == "(" && t.queries[i] }

// holdsQuery finds that out for brackets whose inner ones are known.
func (t *tracer) holdsQuery(i int) bool {
	if t.key(i+1) == "(" {
		next := t.after(i + 1)
		return t.isQuery(i+1) && (next == t.partner[i] || t.isSetOperator(next) ||
			t.isAny(next, "ORDER", "LIMIT", "OFFSET", "FETCH"))
	}
	return t.isAny(i+1, "SELECT", "WITH", "TABLE") || t.key(i+1) == "VALUES" && !t.isInsertedValue(i+1)
}

func (t *tracer) isSetOperator(i int) bool { return t.isAny(i, "UNION", "EXCEPT", "INTERSECT") }

// isInsertedValue reports whether the function VALUES(column) of an upsert starts at i.
func (t *tracer) isInsertedValue(i int) bool {
	return t.upsert && t.isAny(i, "VALUES", "VALUE") && t.key(i+1) == "(" && t.token(i+2).IsName()
}
