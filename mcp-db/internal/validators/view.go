package validators

import "mcp-servers/mcp-db/internal/config"

// View is what the definition of a view shows of it.
type View struct {
	// Head is the text before its query.
	Head string
	// Tables are the tables and views that its query names, in any database.
	Tables []Table
	// Inert says that the query itself calls no stored function, and does nothing that the guard refuses in a read.
	Inert bool
}

// ReadView reads what SHOW CREATE VIEW prints for a view of a database.
func ReadView(server config.Server, database, definition string) View {
	source, err := lex(definition, false, server)
	w := walker{source: source, policy: config.NewPolicy().On(server), database: database, lenient: true}
	for !w.atEnd() && !w.accept("AS") {
		w.next()
	}
	view := View{Head: definition[:w.peek(0).start], Inert: err == nil && !w.atEnd()}
	for n := 0; w.peek(n).kind != tokenEnd; n++ {
		// The server prints a stored function's name in backticks, and a built-in one's bare.
		view.Inert = view.Inert && (w.peek(n).kind != tokenQuoted || w.peek(n+1).start > w.peek(n).end || w.peek(n+1).key != "(")
	}
	w.body()
	for _, read := range w.reads {
		if w.isStored(read) {
			view.Tables = append(view.Tables, read.Table)
		}
	}
	view.Inert = view.Inert && w.err == nil && w.atEnd()
	return view
}
