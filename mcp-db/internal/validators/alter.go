package validators

import (
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

func (d *ddlWalker) alter() {
	d.object()
	d.IfExists = d.Accept("IF", "EXISTS")
	d.target()
	if d.Object == domain.ViewObject {
		d.view()
		return
	}
	for d.clause(); d.Accept(","); {
		d.clause()
	}
	for _, renaming := range d.Renamings {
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
	case d.At("DISCARD"), d.At("IMPORT"):
		d.refuse(t, "%s TABLESPACE is not allowed, as it works on the server's files; "+
			"ask the database's administrator", t.Key)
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
	case d.AcceptAny("INDEX", "KEY", "PRIMARY", "FOREIGN", "CONSTRAINT", "CHECK"),
		d.At("PERIOD", "FOR"), d.At("PERIOD", "IF"):
	default:
		d.Accept("COLUMN")
		d.Accept("IF", "EXISTS")
		d.DroppedColumns = append(d.DroppedColumns, d.columnName())
	}
	d.definitions()
}

func (d *ddlWalker) renameClause() {
	if d.Accept("COLUMN") {
		d.Accept("IF", "EXISTS")
		name := d.columnName()
		d.expect("TO")
		d.ChangedColumns = append(d.ChangedColumns, domain.ColumnChange{Name: name, NewName: d.columnName()})
		return
	}
	if d.AcceptAny("INDEX", "KEY") {
		d.definitions()
		return
	}
	d.AcceptAny("TO", "AS", "=")
	// Of several RENAME clauses, the last one counts.
	d.Renamings = []domain.Renaming{{From: d.Targets[0], To: d.writableTable()}}
}

func (d *ddlWalker) changeClause(renames bool) {
	d.Accept("COLUMN")
	d.Accept("IF", "EXISTS")
	change := domain.ColumnChange{Name: d.columnName()}
	change.NewName = change.Name
	if renames {
		change.NewName = d.columnName()
	}
	d.definitions()
	d.ChangedColumns = append(d.ChangedColumns, change)
}
