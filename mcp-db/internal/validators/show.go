package validators

import (
	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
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
	return CheckReadable(l.policy, domain.Name{Database: database, Name: cell(l.tableColumn)}) == nil
}

// show walks what follows SHOW.
func (w *walker) show() *Listing {
	for w.AcceptAny("FULL", "EXTENDED", "GLOBAL", "SESSION", "LOCAL", "STORAGE") {
	}
	var listing *Listing
	switch {
	case w.Accept("CREATE"):
		w.showCreate()
		return nil
	case w.AcceptAny("COLUMNS", "FIELDS", "INDEX", "INDEXES", "KEYS"):
		if !w.AcceptAny("FROM", "IN") {
			w.refuse(w.Peek(0), "expected FROM and a table")
		}
		table, _ := w.tableName(w.database)
		table.Database = w.showDatabase(table.Database)
		w.reads = append(w.reads, tableRead{Name: table})
	case w.Accept("TABLES"), w.Accept("TABLE", "STATUS"):
		listing = &Listing{w.policy, w.showDatabase(w.database), noColumn, 0}
	case w.Accept("TRIGGERS"):
		listing = &Listing{w.policy, w.showDatabase(w.database), noColumn, 2}
	case w.Accept("OPEN", "TABLES"):
		listing = &Listing{w.policy, w.showDatabase(w.database), 0, 1}
	case w.Accept("EVENTS"):
		w.showDatabase(w.database)
	case w.AcceptAny("DATABASES", "SCHEMAS"), w.Accept("FUNCTION", "STATUS"), w.Accept("PROCEDURE", "STATUS"):
		listing = &Listing{w.policy, "", 0, noColumn}
	case w.AcceptAny("VARIABLES", "STATUS", "CHARSET", "COLLATION", "ENGINES", "PLUGINS"),
		w.Accept("CHARACTER", "SET"), w.Accept("CHAR", "SET"):
	default:
		w.refuseShow()
	}
	if w.AcceptAny("LIKE", "WHERE") {
		w.rest(level{})
	}
	return listing
}

func (w *walker) showDatabase(database string) string {
	if w.AcceptAny("FROM", "IN") {
		database = w.identifier()
	}
	w.checkDatabase(database)
	return database
}

func (w *walker) showCreate() {
	switch t := w.Peek(0); {
	case w.AcceptAny("TABLE", "VIEW", "SEQUENCE"):
		w.readTable()
	case w.AcceptAny("DATABASE", "SCHEMA"):
		w.Accept("IF", "NOT", "EXISTS")
		w.checkDatabase(w.identifier())
	case w.AcceptAny("FUNCTION", "PROCEDURE", "TRIGGER", "EVENT"):
		program, _ := w.tableName(w.database)
		w.fail(w.policy.CheckDatabase(program.Database))
		if !w.policy.AllowsEveryTable(program.Database) {
			w.refuse(t, "SHOW CREATE %s is not allowed where the policy hides tables, as the code may be about them",
				t.Key)
		}
	default:
		w.refuseShow()
	}
}

func (w *walker) refuseShow() {
	w.refuse(w.Peek(0),
		"this form of SHOW is not allowed: only those that describe allowed objects or server settings are, "+
			"such as TABLES, COLUMNS, INDEX, CREATE TABLE, TABLE STATUS, VARIABLES and STATUS; "+
			"db_health reports on connections and locks")
}
