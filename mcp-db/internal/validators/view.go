package validators

import (
	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// View is what the definition of a view shows of it.
type View struct {
	// Head is the text before its query.
	Head string
	// Tables are the tables and views that its query names, in any database.
	Tables []domain.Name
	// Inert says that the query itself calls no stored function, and does nothing that the guard refuses in a read.
	Inert bool
}

// ReadView reads what SHOW CREATE VIEW prints for a view of a database.
func ReadView(server config.Server, database, definition string) View {
	source, err := lexer.Lex(definition, lexer.Mode{MySQL: server.MySQL})
	w := walker{Cursor: lexer.Cursor{Source: source}, policy: config.NewPolicy().On(server), database: database,
		lenient: true}
	for !w.AtEnd() && !w.Accept("AS") {
		w.Next()
	}
	view := View{Head: definition[:w.Peek(0).Start], Inert: err == nil && !w.AtEnd()}
	for n := 0; w.Peek(n).Kind != lexer.End; n++ {
		// The server prints a stored function's name in backticks, and a built-in one's bare.
		name, next := w.Peek(n), w.Peek(n+1)
		view.Inert = view.Inert && (name.Kind != lexer.Quoted || next.Start > name.End || next.Key != "(")
	}
	w.body()
	for _, read := range w.reads {
		if w.isStored(read) {
			view.Tables = append(view.Tables, read.Name)
		}
	}
	view.Inert = view.Inert && w.err == nil && w.AtEnd()
	return view
}
