package validators

import "mcp-servers/mcp-db/internal/config"

// Effects is what the body of a trigger or stored function may do.
type Effects struct {
	// Writes says that it may change rows or files, or that its text could not be read.
	Writes bool
	// Sets are the columns of NEW that it may assign.
	Sets []string
	// Calls are the words before its brackets: functions, built in or stored, and some keywords.
	Calls []Table
}

// EffectsOf reads the body of stored code that belongs to a database. It errs towards more effects.
func EffectsOf(server config.Server, database, body string) Effects {
	source, err := lex(body, false, server)
	effects := Effects{Writes: err != nil || body == ""}
	w := walker{source: source}
	for ; err == nil && !w.atEnd(); w.pos++ {
		t, before, after := w.peek(0), w.peek(-1).key, w.peek(1).key
		switch {
		case t.key == "DELETE", t.key == "CALL", t.key == "OUTFILE", t.key == "DUMPFILE", t.key == "UPDATE" && before != "FOR",
			(t.key == "INSERT" || t.key == "REPLACE") && after != "(":
			effects.Writes = true
		case !t.isName():
		case after == "(" && before == ".":
			effects.Calls = append(effects.Calls, Table{w.name(w.peek(-2)), w.name(t)})
		case after == "(":
			effects.Calls = append(effects.Calls, Table{database, w.name(t)})
		case w.upperName(t) == "NEW" && after == "." && (before == "SET" || before == ",") && (w.peek(3).key == "=" || w.peek(3).key == ":="):
			effects.Sets = append(effects.Sets, w.name(w.peek(2)))
		}
	}
	return effects
}
