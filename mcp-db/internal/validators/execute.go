package validators

import (
	"strconv"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

// maxLockWait bounds WAIT n, in seconds. While DDL waits for its lock, every other use of the table queues behind it.
const maxLockWait = 10

// ddlWalker fills in a SchemaChange as it walks.
type ddlWalker struct {
	walker
	domain.SchemaChange
	parents []string // of foreign keys, where no database is given
}

// CheckStatement checks a schema change that will run in a database with a number of params.
// It returns a Denied or Invalid error with the reason. To get its text with the params in place, use CheckScript.
func CheckStatement(policy *config.Policy, database, sql string, params int) (*domain.SchemaChange, error) {
	w, err := newWalker(policy, database, sql, params)
	if err != nil {
		return nil, err
	}
	return w.schemaChange()
}

// schemaChange walks a whole statement of DDL, alone or in a script.
func (w *walker) schemaChange() (*domain.SchemaChange, error) {
	d := &ddlWalker{walker: *w}
	d.Verb, d.defining, d.locks = domain.Verb(w.Peek(0).Key), true, false
	switch {
	case d.Accept("CREATE"):
		d.create()
	case d.Accept("ALTER"):
		d.alter()
	case d.Accept("DROP"):
		d.drop()
	case d.Accept("TRUNCATE"):
		d.Accept("TABLE")
		d.Object = domain.TableObject
		d.target()
	case d.Accept("RENAME"):
		d.rename()
	default:
		d.refuseStatement("db_execute runs only CREATE, ALTER, DROP, TRUNCATE and RENAME")
	}
	d.expectEnd()
	if d.Reads = d.checkReads(); d.err != nil {
		return nil, d.err
	}
	d.Text, w.calls = d.text(), d.calls
	return &d.SchemaChange, nil
}

func (w *walker) writableTable() domain.Name {
	table, _ := w.tableName(w.database)
	w.fail(w.policy.CheckWrite(table.Database, table.Name))
	return table
}

func (d *ddlWalker) target() domain.Name {
	table := d.writableTable()
	d.Targets = append(d.Targets, table)
	d.lockWait()
	return table
}

func (d *ddlWalker) lockWait() {
	if t := d.Peek(0); !d.Accept("NOWAIT") && d.Accept("WAIT") {
		if seconds, err := strconv.ParseFloat(d.Name(d.Next()), 64); err != nil || !(seconds <= maxLockWait) {
			d.refuse(t, "WAIT is allowed up to %d seconds, as other queries on the table queue behind it; remove it",
				maxLockWait)
		}
	}
}

// object walks the kind of object, with the words that may come before it.
func (d *ddlWalker) object() {
	for {
		switch t := d.Peek(0); {
		case d.Accept("ALGORITHM", "="):
			d.Next()
		case d.Accept("IGNORE"):
			d.Ignore = true
		case d.Accept("SQL", "SECURITY", "INVOKER"), d.AcceptAny("ONLINE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"):
		case d.At("DEFINER"), d.At("SQL", "SECURITY"):
			d.refuse(t, "DEFINER is not allowed; leave the clause out, or use SQL SECURITY INVOKER")
		case d.At("TEMPORARY"):
			d.refuse(t, "TEMPORARY is not allowed, as such a table is hidden from the checks and from the undo; "+
				"use an ordinary table and drop it afterwards")
		case d.AcceptAny("TABLE", "TABLES"):
			d.Object = domain.TableObject
			return
		case d.AcceptAny("INDEX", "VIEW", "SEQUENCE"):
			d.Object = domain.Object(t.Key)
			return
		default:
			d.refuse(t, "%s %.40s is not allowed: db_execute works only on tables, indexes, views and sequences; "+
				"ask the database's administrator", d.Verb, d.UpperName(t))
			return
		}
	}
}

func (d *ddlWalker) create() {
	d.OrReplace = d.Accept("OR", "REPLACE")
	d.object()
	d.IfNotExists = d.Accept("IF", "NOT", "EXISTS")
	if d.Object == domain.IndexObject {
		d.indexTarget()
	} else {
		d.target()
	}
	switch {
	case d.Object == domain.ViewObject:
		d.view()
	case d.Accept("LIKE"):
		d.readTable()
	case d.At("(", "LIKE"):
		d.brackets(func() {
			d.Next()
			d.readTable()
		})
	default:
		for !d.AtEnd() && (d.Object != domain.TableObject || d.At("WITH", "SYSTEM", "VERSIONING") || !d.atQuery()) {
			d.option()
		}
		if !d.AtEnd() {
			d.query()
		}
	}
}

func (d *ddlWalker) indexTarget() {
	d.identifier()
	if d.AcceptAny("USING", "TYPE") {
		d.Next()
	}
	d.expect("ON")
	d.target()
}

func (d *ddlWalker) view() {
	if d.At("(") {
		d.brackets(d.body) // the names of its columns
	}
	d.expect("AS")
	if !d.atQuery() {
		d.refuse(d.Peek(0), "expected the view's query")
	}
	d.query()
}

func (d *ddlWalker) query() {
	d.HasQuery, d.defining = true, false
	d.body()
}

func (d *ddlWalker) drop() {
	d.object()
	d.IfExists = d.Accept("IF", "EXISTS")
	if d.Object == domain.IndexObject {
		d.indexTarget()
		for d.AcceptAny("ALGORITHM", "LOCK") {
			d.Accept("=")
			d.Next()
		}
		return
	}
	for d.target(); d.Accept(","); {
		d.target()
	}
	d.AcceptAny("RESTRICT", "CASCADE")
}

func (d *ddlWalker) rename() {
	d.object()
	d.IfExists = d.Accept("IF", "EXISTS")
	for more := true; more; more = d.Accept(",") {
		from := d.target()
		d.expect("TO")
		d.Renamings = append(d.Renamings, domain.Renaming{From: from, To: d.writableTable()})
	}
}
