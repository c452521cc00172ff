package validators

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// fragment runs walk, and describes the tokens that it moved past.
func (w *walker) fragment(walk func()) domain.Fragment {
	first, reads := w.Pos, len(w.reads)
	walk()
	w.checkBlockedKeywords(first, w.Pos)
	if w.err != nil {
		return domain.Fragment{}
	}
	tokens := w.Tokens[first:w.Pos]
	f := domain.Fragment{SQL: w.Render(first, w.Pos), Constant: isConstant(tokens)}
	for _, read := range w.reads[reads:] {
		if w.isStored(read) {
			f.Tables = append(f.Tables, read.Name)
		}
	}
	for i, t := range tokens {
		if t.IsName() && !lexer.IsReserved(t.Key) {
			f.Names = append(f.Names, w.Name(t))
		}
		if t.Kind == lexer.Variable && i+1 < len(tokens) && tokens[i+1].Key == ":=" {
			f.Sets = append(f.Sets, w.UpperName(t))
		} else if t.Kind == lexer.Variable {
			f.Reads = append(f.Reads, w.UpperName(t))
		}
		called := i+2 < len(tokens) && tokens[i+1].Key == "("
		f.Volatile = f.Volatile || t.Key == ":=" || called && isVolatile(w.UpperName(t), tokens[i+2].Key != ")")
	}
	return f
}

func isConstant(tokens []lexer.Token) bool {
	if len(tokens) == 2 && tokens[1].Kind == lexer.Number {
		return tokens[0].Key == "-" || tokens[0].Key == "+"
	}
	if len(tokens) != 1 {
		return false
	}
	t := tokens[0]
	return t.Kind == lexer.String || t.Kind == lexer.Number || t.Kind == lexer.Placeholder ||
		t.Key == "NULL" || t.Key == "TRUE" || t.Key == "FALSE"
}

// isVolatile reports whether two calls of a built-in function can differ although the session's time stands still.
func isVolatile(function string, hasArguments bool) bool {
	switch function {
	case "RAND", "RANDOM_BYTES", "UUID", "UUID_SHORT", "UUID_V4", "UUID_V7", "SYS_GUID", "SYSDATE", "ROWNUM", "ENCRYPT":
		return true
	}
	return function == "LAST_INSERT_ID" && hasArguments
}

// expression walks one expression of a row statement, up to one of the words or symbols.
func (w *walker) expression(ends ...string) domain.Fragment {
	return w.expressionUntil(func() bool { return slices.Contains(ends, w.Peek(0).Key) })
}

// expressionUntil refuses the clauses of a query outside brackets. They are syntax errors
// as written, but might not be in the query that the expression becomes a part of.
func (w *walker) expressionUntil(atEnd func() bool) domain.Fragment {
	if w.atClose() || atEnd() {
		w.refuse(w.Peek(0), "expected an expression")
	}
	return w.fragment(func() {
		for l := (level{}); !w.atClose() && !atEnd(); w.step(&l) {
			w.refuseReturning()
			switch t := w.Peek(0); t.Key {
			case "SELECT", "WITH", "TABLE", "FROM", "JOIN", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "SET",
				"UNION", "EXCEPT", "INTERSECT", "PROCEDURE", "FETCH", "INSERT", "UPDATE", "DELETE":
				if t.Key != "INSERT" || w.Peek(1).Key != "(" { // the function
					w.refuse(t, "%s is not expected here; a subquery needs brackets, and a statement ends with ;",
						t.Key)
				}
			}
		}
	})
}

func (w *walker) refuseReturning() {
	if w.At("RETURNING") && !w.policy.Server.MySQL {
		w.refuse(w.Peek(0), "RETURNING is not allowed; put a SELECT before or after the statement, in the same script")
	}
}

// terms walks the condition of an UPDATE or DELETE, and cuts it at each AND that joins two whole conditions.
func (w *walker) terms() (terms []domain.Fragment) {
	splits := true
	for ahead := w.Cursor; !ahead.AtEnd(); ahead.Skip() {
		splits = splits && !slices.Contains([]string{"OR", "XOR", "||", ":="}, ahead.Peek(0).Key)
	}
	for more := true; more; more = w.Accept("AND") {
		betweens := 0
		terms = append(terms, w.expressionUntil(func() bool {
			key := w.Peek(0).Key
			switch {
			case key == "CASE": // its END can't be told from a column of that name
				splits = false
			case key == "BETWEEN":
				betweens++
			case key == "AND" && betweens > 0:
				betweens--
			case key == "AND":
				return splits
			case key == ",":
				return true
			}
			return key == "ORDER" || key == "LIMIT"
		}))
	}
	return terms
}
