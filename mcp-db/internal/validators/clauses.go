package validators

import (
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// level is what the walker knows within one pair of brackets.
type level struct {
	selects   bool // there is a SELECT, so a FROM starts a list of tables
	inTables  bool // within that list, so a comma comes before a table
	arguments bool // there was a FROM of SUBSTRING, TRIM or EXTRACT
}

func (w *walker) atClose() bool {
	key := w.Peek(0).Key
	return w.AtEnd() || key == ")" || key == "}"
}

// atQuery reports whether a query starts here, within any number of brackets.
func (w *walker) atQuery() bool {
	n := 0
	for w.Peek(n).Key == "(" {
		n++
	}
	return startsQuery(w.Peek(n).Key)
}

func startsQuery(key string) bool {
	return key == "SELECT" || key == "WITH" || key == "VALUES" || key == "TABLE"
}

// body walks a query or an expression, up to the bracket that closes it.
func (w *walker) body() {
	outer, sources := w.ctes, w.sources
	w.sources = nil
	if w.At("WITH") {
		w.with()
	}
	w.rest(level{})
	w.ctes, w.sources = outer, sources
}

func (w *walker) rest(l level) {
	for !w.atClose() {
		w.step(&l)
	}
}

// brackets runs walk between the opening bracket that comes next and its partner.
func (w *walker) brackets(walk func()) {
	w.Next()
	walk()
	if !w.AcceptAny(")", "}") {
		w.refuse(w.Peek(0), "expected a closing bracket")
	}
}

// step walks one token, or the whole of what it starts.
func (w *walker) step(l *level) {
	t := w.Peek(0)
	switch {
	case t.Key == "(" || t.Key == "{":
		w.brackets(w.body)
	case w.Peek(1).Key == "." && w.atName():
		w.qualifiedName()
	case t.Key == "" || !w.keyword(l):
		if t.IsName() && w.Peek(1).Key == "(" {
			w.call()
		} else {
			w.Next()
		}
	}
}

// keyword walks a word or symbol that leads to a table or is refused, and reports whether it moved.
func (w *walker) keyword(l *level) bool {
	t := w.Peek(0)
	if w.leadsToTable(l) {
		w.Next()
		w.tableReference()
		return true
	}
	switch t.Key {
	case "SELECT":
		*l, w.sources = level{selects: true}, nil
	case "INTO":
		if w.script && w.Peek(1).Kind == lexer.Variable {
			w.refuse(t, "INTO is not allowed here; only a whole SELECT can put its row into variables")
		}
		w.refuse(t, "INTO is not allowed, as it writes to a file or a variable; "+
			"remove it, and the rows come back in the reply")
	case ":=":
		if !w.assigns {
			w.refuse(t, "assigning to a variable is not allowed here; use it in db_select, or in a script for db_apply")
		}
	case "FOR", "LOCK":
		if !w.locks && (w.At("FOR", "UPDATE") || w.At("FOR", "SHARE") && !l.arguments || w.At("LOCK", "IN")) {
			w.refuse(t, "a locking clause (FOR UPDATE, FOR SHARE, LOCK IN SHARE MODE) is not allowed; remove it")
		}
	case "NEXT", "PREVIOUS":
		if w.Accept(t.Key, "VALUE", "FOR") {
			w.sequence(t, t.Key == "NEXT")
			return true
		}
	default:
		l.inTables = l.inTables && !w.endsTables()
	}
	return false
}

func (w *walker) leadsToTable(l *level) bool {
	switch w.Peek(0).Key {
	case ",", "STRAIGHT_JOIN":
		return l.inTables
	case "TABLE":
		return true
	case "JOIN":
		return w.Peek(-1).Key != "FOR" // USE INDEX FOR JOIN
	case "FROM":
		if l.inTables && w.Peek(-2).Key == "FOR" && w.Peek(-1).Key == "SYSTEM_TIME" {
			return false
		}
		l.inTables = l.inTables || l.selects
		l.arguments = !l.inTables
		return l.inTables
	}
	return false
}

// endsTables reports whether the list of tables surely ends here. Ending it too soon
// would hide a table, so a word that some server takes as a name needs more evidence.
func (w *walker) endsTables() bool {
	switch next := w.Peek(1).Key; w.Peek(0).Key {
	case "WHERE", "HAVING", "LIMIT", "UNION":
		return true
	case "GROUP", "ORDER":
		return next == "BY" && w.Peek(-1).Key != "FOR" // USE INDEX FOR ORDER BY
	case "EXCEPT", "INTERSECT":
		return next == "ALL" || next == "DISTINCT" || startsQuery(next)
	case "WINDOW":
		return w.Peek(1).IsName() && w.Peek(2).Key == "AS" && w.Peek(3).Key == "("
	}
	return false
}

// tableReference walks what stands in the place of a table, up to its alias.
func (w *walker) tableReference() {
	switch {
	case w.Accept("DUAL"):
	case w.At("JSON_TABLE", "("), w.At("LATERAL", "("):
		w.Next()
		w.brackets(w.body)
		w.noteSource(domain.Name{})
	case w.At("(") && startsQuery(w.Peek(1).Key):
		w.brackets(w.body)
		w.noteSource(domain.Name{})
	case w.At("("):
		w.brackets(w.tableList)
	case w.At("{"):
		w.brackets(func() {
			w.identifier() // OJ, though MariaDB takes any name
			w.tableList()
		})
	default:
		table, qualified := w.tableName(w.database)
		read := tableRead{Name: table}
		if !qualified {
			read.ctes = w.ctes
		}
		if w.reads = append(w.reads, read); !w.isStored(read) {
			table = domain.Name{}
		}
		w.noteSource(table)
	}
}

func (w *walker) tableList() {
	sources := w.sources
	w.tableReference()
	w.rest(level{inTables: true})
	w.sources = sources // the list may have turned out to be a UNION
}

// qualifiedName walks a.b or a.b.c in an expression. Of a column's name only a database needs a check,
// since its table must be among those of the query, perhaps by an alias.
func (w *walker) qualifiedName() {
	first := w.identifier()
	second, parts := w.Peek(1), 1
	for w.Accept(".") && (w.atName() || w.At("*")) {
		w.Next()
		parts++
	}
	if parts > 2 || parts == 2 && w.At("(") {
		w.checkDatabase(first)
	}
	if parts > 1 && w.At("(") {
		w.calls = append(w.calls, domain.Name{Database: first, Name: w.Name(second)})
	}
}
