package validators

import "strings"

func (d *ddlWalker) alter() {
	d.object()
	d.IfExists = d.accept("IF", "EXISTS")
	d.target()
	if d.Object == ViewObject {
		d.view()
		return
	}
	for d.clause(); d.accept(","); {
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
	switch t := d.peek(0); {
	case d.accept("DROP", "PARTITION"), d.accept("TRUNCATE", "PARTITION"):
		d.accept("IF", "EXISTS")
		if d.AllPartitions = d.accept("ALL"); !d.AllPartitions {
			d.EmptiedPartitions = append(d.EmptiedPartitions, d.names()...)
		}
	case d.accept("REORGANIZE", "PARTITION"):
		d.acceptAny("NO_WRITE_TO_BINLOG", "LOCAL")
		if !d.atEnd() {
			d.ReorganizedPartitions = d.names()
			d.expect("INTO")
		}
	case d.accept("EXCHANGE", "PARTITION"), d.accept("CONVERT", "PARTITION"):
		d.identifier()
		d.acceptAny("WITH", "TO")
		d.expect("TABLE")
		d.Partners = append(d.Partners, d.writableTable())
	case d.accept("CONVERT", "TABLE"):
		d.Partners = append(d.Partners, d.writableTable())
	case d.accept("CONVERT", "TO"):
		d.ConvertsTo = d.charset()
	case d.at("DISCARD"), d.at("IMPORT"):
		d.refuse(t, "%s TABLESPACE is not allowed, as it works on the server's files; ask the database's administrator", t.key)
	case d.accept("ORDER", "BY"):
		d.definitions()
		for d.at(",") && d.peek(1).isName() && endsSortColumn(d.peek(2)) {
			d.next()
			d.definitions()
		}
	case d.accept("DROP"):
		d.dropClause()
	case d.accept("RENAME"):
		d.renameClause()
	case d.acceptAny("MODIFY", "CHANGE"):
		d.changeClause(t.key == "CHANGE")
	case !d.at("ADD", "PARTITION") && d.acceptAny("ADD", "ALTER"):
		d.definitions()
	}
	for !d.atEnd() && !d.at(",") {
		d.option()
	}
}

// endsSortColumn tells a further column of ORDER BY from a further clause, by the token after its first word.
func endsSortColumn(t token) bool {
	return t.kind == tokenEnd || t.key == "," || t.key == "ASC" || t.key == "DESC"
}

func (d *ddlWalker) atClauseEnd() bool {
	return d.atEnd() || d.at(",") || d.at("PARTITION", "BY")
}

// definitions walks the rest of a clause about a column or an index, in which ENGINE is a name like any other.
func (d *ddlWalker) definitions() {
	for !d.atClauseEnd() {
		d.definition()
	}
}

func (d *ddlWalker) names() []string {
	names := []string{d.identifier()}
	for d.accept(",") {
		names = append(names, d.identifier())
	}
	return names
}

// columnName reads a column's name, which MariaDB lets its table and database precede.
func (d *ddlWalker) columnName() string {
	d.accept(".")
	name := d.identifier()
	for d.accept(".") {
		name = d.identifier()
	}
	return name
}

func (d *ddlWalker) dropClause() {
	switch {
	case d.accept("SYSTEM", "VERSIONING"):
		d.DropsHistory = true
	case d.acceptAny("INDEX", "KEY", "PRIMARY", "FOREIGN", "CONSTRAINT", "CHECK"), d.at("PERIOD", "FOR"), d.at("PERIOD", "IF"):
	default:
		d.accept("COLUMN")
		d.accept("IF", "EXISTS")
		d.DroppedColumns = append(d.DroppedColumns, d.columnName())
	}
	d.definitions()
}

func (d *ddlWalker) renameClause() {
	if d.acceptAny("COLUMN", "INDEX", "KEY") {
		d.definitions()
		return
	}
	d.acceptAny("TO", "AS", "=")
	// Of several RENAME clauses, the last one counts.
	d.Renames = []Renaming{{d.Targets[0], d.writableTable()}}
}

func (d *ddlWalker) changeClause(renames bool) {
	d.accept("COLUMN")
	d.accept("IF", "EXISTS")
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
	for t := d.peek(0); !d.at("CHARACTER", "SET") && !d.at("CHAR", "SET") &&
		d.acceptAny("PRECISION", "VARYING", "CHAR", "CHARACTER", "VARCHAR", "VARBINARY"); t = d.peek(0) {
		change.Type += " " + strings.ToLower(t.key)
	}
	if d.at("(") {
		d.brackets(func() {
			for ; !d.atClose(); d.definition() {
				if !d.at(",") {
					change.Arguments = append(change.Arguments, d.name(d.peek(0)))
				}
			}
		})
	}
}

func (d *ddlWalker) columnAttribute(change *ColumnChange) {
	switch t := d.peek(0); {
	case d.acceptAny("UNSIGNED", "ZEROFILL"):
		change.Unsigned = true
	case d.accept("AS"):
		change.Generated = true
	case d.accept("AUTO_INCREMENT"), d.accept("SERIAL", "DEFAULT", "VALUE"):
		change.AutoIncrement = true
	case d.accept("NOT", "NULL"):
		change.NotNull = true
	case d.accept("AFTER"):
		d.identifier()
	case d.at("CHARSET"), d.at("CHARACTER", "SET"), d.at("CHAR", "SET"):
		change.Charset = d.charset()
	case d.acceptAny("ASCII", "UNICODE", "BYTE"):
		change.Charset = map[string]string{"ASCII": "latin1", "UNICODE": "ucs2", "BYTE": "binary"}[t.key]
	case change.Charset == "" && d.accept("COLLATE"):
		// MariaDB's uca1400 collations belong to no one character set.
		if charset, _, _ := strings.Cut(strings.ToLower(d.name(d.next())), "_"); charset != "uca1400" && charset != "default" {
			change.Charset = charset
		}
	default:
		d.definition()
	}
}

func (d *ddlWalker) charset() string {
	if !d.accept("CHARSET") && !d.accept("CHAR", "SET") {
		d.expect("CHARACTER", "SET")
	}
	return strings.ToLower(d.name(d.next()))
}
