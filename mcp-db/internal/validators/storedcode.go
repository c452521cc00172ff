package validators

import (
	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Effects is what the body of a trigger or stored function may do.
type Effects struct {
	// Writes says that it may change rows or files, or that its text could not be read.
	Writes bool
	// Sets are the columns of NEW that it may assign.
	Sets []string
	// Calls are the words before its brackets: functions, built in or stored, and some keywords.
	Calls []domain.Name
}

// EffectsOf reads the body of stored code that belongs to a database. It errs towards more effects.
func EffectsOf(server config.Server, database, body string) Effects {
	source, err := lexer.Lex(body, modeOf(server))
	effects := Effects{Writes: err != nil || body == ""}
	w := walker{Cursor: lexer.Cursor{Source: source}}
	for ; err == nil && !w.AtEnd(); w.Pos++ {
		t, before, after := w.Peek(0), w.Peek(-1).Key, w.Peek(1).Key
		switch {
		case t.Key == "DELETE", t.Key == "CALL", t.Key == "OUTFILE", t.Key == "DUMPFILE", t.Key == "UPDATE" &&
			before != "FOR",
			(t.Key == "INSERT" || t.Key == "REPLACE") && after != "(":
			effects.Writes = true
		case !t.IsName():
		case after == "(" && before == ".":
			effects.Calls = append(effects.Calls, domain.Name{Database: w.Name(w.Peek(-2)), Name: w.Name(t)})
		case after == "(":
			effects.Calls = append(effects.Calls, domain.Name{Database: database, Name: w.Name(t)})
		case w.UpperName(t) == "NEW" && after == "." && (before == "SET" || before == ",") && (w.Peek(3).Key == "=" ||
			w.Peek(3).Key == ":="):
			effects.Sets = append(effects.Sets, w.Name(w.Peek(2)))
		}
	}
	return effects
}
