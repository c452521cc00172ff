package validators

import (
	"mcp-servers/mcp-db/internal/config"
)

// Listing tells which rows of a SHOW the policy hides.
type Listing struct {
	policy *config.Policy
	// database is that of every row, unless databaseColumn gives it.
	database                    string
	databaseColumn, tableColumn int
}

const noColumn = -1

// Visible reports whether a row may be shown, given the text of its cells by position.
func (l *Listing) Visible(cell func(column int) string) bool {
	database := l.database
	if l.databaseColumn != noColumn {
		database = cell(l.databaseColumn)
	}
	if l.tableColumn == noColumn {
		return l.policy.AllowsDatabase(database)
	}
	return CheckReadable(l.policy, Table{database, cell(l.tableColumn)}) == nil
}

// show walks what follows SHOW.
func (w *walker) show() *Listing {
	for w.acceptAny("FULL", "EXTENDED", "GLOBAL", "SESSION", "LOCAL", "STORAGE") {
	}
	var listing *Listing
	switch {
	case w.accept("CREATE"):
		w.showCreate()
		return nil
	case w.acceptAny("COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS"):
		if !w.acceptAny("FROM", "IN") {
			w.refuse(w.peek(0), "expected FROM and a table")
		}
		table, _ := w.tableName(w.database)
		table.Database = w.showDatabase(table.Database)
		w.reads = append(w.reads, tableRead{Table: table})
	case w.accept("TABLES"), w.accept("TABLE", "STATUS"):
		listing = &Listing{w.policy, w.showDatabase(w.database), noColumn, 0}
	case w.accept("TRIGGERS"):
		listing = &Listing{w.policy, w.showDatabase(w.database), noColumn, 2}
	case w.accept("OPEN", "TABLES"):
		listing = &Listing{w.policy, w.showDatabase(w.database), 0, 1}
	case w.accept("EVENTS"):
		w.showDatabase(w.database)
	case w.acceptAny("DATABASES", "SCHEMAS"), w.accept("FUNCTION", "STATUS"), w.accept("PROCEDURE", "STATUS"):
		listing = &Listing{w.policy, "", 0, noColumn}
	case w.acceptAny("VARIABLES", "STATUS", "CHARSET", "COLLATION", "ENGINES", "PLUGINS"),
		w.accept("CHARACTER", "SET"), w.accept("CHAR", "SET"):
	default:
		w.refuseShow()
	}
	if w.acceptAny("LIKE", "WHERE") {
		w.rest(level{})
	}
	return listing
}

func (w *walker) showDatabase(database string) string {
	if w.acceptAny("FROM", "IN") {
		database = w.identifier()
	}
	w.checkDatabase(database)
	return database
}

func (w *walker) showCreate() {
	switch t := w.peek(0); {
	case w.acceptAny("TABLE", "VIEW", "SEQUENCE"):
		w.readTable()
	case w.acceptAny("DATABASE", "SCHEMA"):
		w.accept("IF", "NOT", "EXISTS")
		w.checkDatabase(w.identifier())
	case w.acceptAny("FUNCTION", "PROCEDURE", "TRIGGER", "EVENT"):
		program, _ := w.tableName(w.database)
		w.fail(w.policy.CheckDatabase(program.Database))
		if !w.policy.AllowsEveryTable(program.Database) {
			w.refuse(t, "SHOW CREATE %s is not allowed where the policy hides tables (allowed_tables), as the code may be about them", t.key)
		}
	default:
		w.refuseShow()
	}
}

func (w *walker) refuseShow() {
	w.refuse(w.peek(0), "this form of SHOW is not allowed: only those that describe allowed objects or server settings are, "+
		"such as TABLES, COLUMNS, INDEX, CREATE TABLE, TABLE STATUS, VARIABLES and STATUS; db_health reports on connections and locks")
}
