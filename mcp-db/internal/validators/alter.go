package validators

import (
	"strings"

	"mcp-servers/mcp-db/internal/lexer"
)

func (d *ddlWalker) alter() {
	d.object()
	d.IfExists = d.Accept("IF", "EXISTS")
	d.target()
	if d.Object == ViewObject {
		d.view()
		return
	}
	for d.clause(); d.Accept(","); {
		d.clause()
	}
	for _, renaming := range d.Renames {
		// MySQL looks for a parent in the database that the child moves to.
		for _, parent := range d.parents {
			d.fail(d.policy.CheckRead(renaming.To.Database, parent))
		}
	}
}

// clause walks one of the comma-separated parts of an ALTER TABLE.
func (d *ddlWalker) clause() {
	switch t := d.Peek(0); {
	case d.Accept("DROP", "PARTITION"), d.Accept("TRUNCATE", "PARTITION"):
		d.Accept("IF", "EXISTS")
		if d.AllPartitions = d.Accept("ALL"); !d.AllPartitions {
			d.EmptiedPartitions = append(d.EmptiedPartitions, d.names()...)
		}
	case d.Accept("REORGANIZE", "PARTITION"):
		d.AcceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
		if !d.AtEnd() {
			d.ReorganizedPartitions = d.names()
			d.expect("INTO")
		}
	case d.Accept("EXCHANGE", "PARTITION"), d.Accept("CONVERT", "PARTITION"):
		d.identifier()
		d.AcceptAny("WITH", "TO")
		d.expect("TABLE")
		d.Partners = append(d.Partners, d.writableTable())
	case d.Accept("CONVERT", "TABLE"):
		d.Partners = append(d.Partners, d.writableTable())
	case d.Accept("CONVERT", "TO"):
		d.ConvertsTo = d.charset()
	case d.At("DISCARD"), d.At("IMPORT"):
		d.refuse(t, "%s TABLESPACE is not allowed, as it works on the server's files; ask the database's administrator", t.Key)
	case d.Accept("ORDER", "BY"):
		d.definitions()
		for d.At(",") && d.Peek(1).IsName() && endsSortColumn(d.Peek(2)) {
			d.Next()
			d.definitions()
		}
	case d.Accept("DROP"):
		d.dropClause()
	case d.Accept("RENAME"):
		d.renameClause()
	case d.AcceptAny("MODIFY", "CHANGE"):
		d.changeClause(t.Key == "CHANGE")
	case !d.At("ADD", "PARTITION") && d.AcceptAny("ADD", "ALTER"):
		d.definitions()
	}
	for !d.AtEnd() && !d.At(",") {
		d.option()
	}
}

// endsSortColumn tells a further column of ORDER BY from a further clause, by the token after its first word.
func endsSortColumn(t lexer.Token) bool {
	return t.Kind == lexer.End || t.Key == "," || t.Key == "ASC" || t.Key == "DESC"
}

func (d *ddlWalker) atClauseEnd() bool {
	return d.AtEnd() || d.At(",") || d.At("PARTITION", "BY")
}

// definitions walks the rest of a clause about a column or an index, in which ENGINE is a name like any other.
func (d *ddlWalker) definitions() {
	for !d.atClauseEnd() {
		d.definition()
	}
}

func (d *ddlWalker) names() []string {
	names := []string{d.identifier()}
	for d.Accept(",") {
		names = append(names, d.identifier())
	}
	return names
}

// columnName reads a column's name, which MariaDB lets its table and database precede.
func (d *ddlWalker) columnName() string {
	d.Accept(".")
	name := d.identifier()
	for d.Accept(".") {
		name = d.identifier()
	}
	return name
}

func (d *ddlWalker) dropClause() {
	switch {
	case d.Accept("SYSTEM", "VERSIONING"):
		d.DropsHistory = true
	case d.AcceptAny("INDEX", "KEY", "PRIMARY", "FOREIGN", "CONSTRAINT", "CHECK"), d.At("PERIOD", "FOR"), d.At("PERIOD", "IF"):
	default:
		d.Accept("COLUMN")
		d.Accept("IF", "EXISTS")
		d.DroppedColumns = append(d.DroppedColumns, d.columnName())
	}
	d.definitions()
}

func (d *ddlWalker) renameClause() {
	if d.AcceptAny("COLUMN", "INDEX", "KEY") {
		d.definitions()
		return
	}
	d.AcceptAny("TO", "AS", "=")
	// Of several RENAME clauses, the last one counts.
	d.Renames = []Renaming{{d.Targets[0], d.writableTable()}}
}

func (d *ddlWalker) changeClause(renames bool) {
	d.Accept("COLUMN")
	d.Accept("IF", "EXISTS")
	change := ColumnChange{Name: d.columnName()}
	change.NewName = change.Name
	if renames {
		change.NewName = d.columnName()
	}
	d.columnType(&change)
	for !d.atClauseEnd() {
		d.columnAttribute(&change)
	}
	d.ChangedColumns = append(d.ChangedColumns, change)
}

func (d *ddlWalker) columnType(change *ColumnChange) {
	change.Type = strings.ToLower(d.columnName()) // a type may have a schema before it, as in mariadb_schema.date
	for t := d.Peek(0); !d.At("CHARACTER", "SET") && !d.At("CHAR", "SET") &&
		d.AcceptAny("PRECISION", "VARYING", "CHAR", "CHARACTER", "VARCHAR", "VARBINARY"); t = d.Peek(0) {
		change.Type += " " + strings.ToLower(t.Key)
	}
	if d.At("(") {
		d.brackets(func() {
			for ; !d.atClose(); d.definition() {
				if !d.At(",") {
					change.Arguments = append(change.Arguments, d.Name(d.Peek(0)))
				}
			}
		})
	}
}

func (d *ddlWalker) columnAttribute(change *ColumnChange) {
	switch t := d.Peek(0); {
	case d.AcceptAny("UNSIGNED", "ZEROFILL"):
		change.Unsigned = true
	case d.Accept("AS"):
		change.Generated = true
	case d.Accept("AUTO_INCREMENT"), d.Accept("SERIAL", "DEFAULT", "VALUE"):
		change.AutoIncrement = true
	case d.Accept("NOT", "NULL"):
		change.NotNull = true
	case d.Accept("AFTER"):
		d.identifier()
	case d.At("CHARSET"), d.At("CHARACTER", "SET"), d.At("CHAR", "SET"):
		change.Charset = d.charset()
	case d.AcceptAny("ASCII", "UNICODE", "BYTE"):
		change.Charset = map[string]string{"ASCII": "latin1", "UNICODE": "ucs2", "BYTE": "binary"}[t.Key]
	case change.Charset == "" && d.Accept("COLLATE"):
		// MariaDB's uca1400 collations belong to no one character set.
		if charset, _, _ := strings.Cut(strings.ToLower(d.Name(d.Next())), "_"); charset != "uca1400" && charset != "default" {
			change.Charset = charset
		}
	default:
		d.definition()
	}
}

func (d *ddlWalker) charset() string {
	if !d.Accept("CHARSET") && !d.Accept("CHAR", "SET") {
		d.expect("CHARACTER", "SET")
	}
	return strings.ToLower(d.Name(d.Next()))
}
