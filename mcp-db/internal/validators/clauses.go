package validators

// level is what the walker knows within one pair of brackets.
type level struct {
	selects   bool // there is a SELECT, so a FROM starts a list of tables
	inTables  bool // within that list, so a comma comes before a table
	arguments bool // there was a FROM of SUBSTRING, TRIM or EXTRACT
}

func (w *walker) atClose() bool {
	key := w.peek(0).key
	return w.atEnd() || key == ")" || key == "}"
}

// atQuery reports whether a query starts here, within any number of brackets.
func (w *walker) atQuery() bool {
	n := 0
	for w.peek(n).key == "(" {
		n++
	}
	return startsQuery(w.peek(n).key)
}

func startsQuery(key string) bool {
	return key == "SELECT" || key == "WITH" || key == "VALUES" || key == "TABLE"
}

// body walks a query or an expression, up to the bracket that closes it.
func (w *walker) body() {
	outer := w.ctes
	if w.at("WITH") {
		w.with()
	}
	w.rest(level{})
	w.ctes = outer
}

func (w *walker) rest(l level) {
	for !w.atClose() {
		w.step(&l)
	}
}

// brackets runs walk between the opening bracket that comes next and its partner.
func (w *walker) brackets(walk func()) {
	w.next()
	walk()
	if !w.acceptAny(")", "}") {
		w.refuse(w.peek(0), "expected a closing bracket")
	}
}

// step walks one token, or the whole of what it starts.
func (w *walker) step(l *level) {
	t := w.peek(0)
	switch {
	case t.key == "(" || t.key == "{":
		w.brackets(w.body)
	case w.peek(1).key == "." && w.atName():
		w.qualifiedName()
	case t.key == "" || !w.keyword(l):
		if t.isName() && w.peek(1).key == "(" {
			w.call()
		} else {
			w.next()
		}
	}
}

// keyword walks a word or symbol that leads to a table or is refused, and reports whether it moved.
func (w *walker) keyword(l *level) bool {
	t := w.peek(0)
	if w.leadsToTable(l) {
		w.next()
		w.tableReference()
		return true
	}
	switch t.key {
	case "SELECT":
		*l = level{selects: true}
	case "INTO":
		w.refuse(t, "INTO is not allowed, as it writes to a file or a variable; remove it, and the rows come back in the reply")
	case ":=":
		w.refuse(t, "assigning to a variable is not allowed; use a window function or a CTE")
	case "FOR", "LOCK":
		if w.at("FOR", "UPDATE") || w.at("FOR", "SHARE") && !l.arguments || w.at("LOCK", "IN") {
			w.refuse(t, "a locking clause (FOR UPDATE, FOR SHARE, LOCK IN SHARE MODE) is not allowed; remove it")
		}
	case "NEXT", "PREVIOUS":
		if w.accept(t.key, "VALUE", "FOR") {
			w.sequence(t, t.key == "NEXT")
			return true
		}
	default:
		l.inTables = l.inTables && !w.endsTables()
	}
	return false
}

func (w *walker) leadsToTable(l *level) bool {
	switch w.peek(0).key {
	case ",", "STRAIGHT_JOIN":
		return l.inTables
	case "TABLE":
		return true
	case "JOIN":
		return w.peek(-1).key != "FOR" // USE INDEX FOR JOIN
	case "FROM":
		if l.inTables && w.peek(-2).key == "FOR" && w.peek(-1).key == "SYSTEM_TIME" {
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
	switch next := w.peek(1).key; w.peek(0).key {
	case "WHERE", "HAVING", "LIMIT", "UNION":
		return true
	case "GROUP", "ORDER":
		return next == "BY" && w.peek(-1).key != "FOR" // USE INDEX FOR ORDER BY
	case "EXCEPT", "INTERSECT":
		return next == "ALL" || next == "DISTINCT" || startsQuery(next)
	case "WINDOW":
		return w.peek(1).isName() && w.peek(2).key == "AS" && w.peek(3).key == "("
	}
	return false
}

// tableReference walks what stands in the place of a table, up to its alias.
func (w *walker) tableReference() {
	switch {
	case w.accept("DUAL"):
	case w.at("JSON_TABLE", "("), w.at("LATERAL", "("):
		w.next()
	case w.at("(") && startsQuery(w.peek(1).key):
		w.brackets(w.body)
	case w.at("("):
		w.brackets(w.tableList)
	case w.at("{"):
		w.brackets(func() {
			w.identifier() // OJ, though MariaDB takes any name
			w.tableList()
		})
	default:
		table, qualified := w.tableName(w.database)
		read := tableRead{Table: table}
		if !qualified {
			read.ctes = w.ctes
		}
		w.reads = append(w.reads, read)
	}
}

func (w *walker) tableList() {
	w.tableReference()
	w.rest(level{inTables: true})
}

// qualifiedName walks a.b or a.b.c in an expression. Of a column's name only a database needs a check,
// since its table must be among those of the query, perhaps by an alias.
func (w *walker) qualifiedName() {
	first := w.identifier()
	second, parts := w.peek(1), 1
	for w.accept(".") && (w.atName() || w.at("*")) {
		w.next()
		parts++
	}
	if parts > 2 || parts == 2 && w.at("(") {
		w.checkDatabase(first)
	}
	if parts > 1 && w.at("(") {
		w.calls = append(w.calls, Table{first, w.name(second)})
	}
}
