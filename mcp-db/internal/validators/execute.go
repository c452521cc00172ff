package validators

import (
	"strconv"

	"mcp-servers/mcp-db/internal/config"
)

// maxLockWait bounds WAIT n, in seconds. While DDL waits for its lock, every other use of the table queues behind it.
const maxLockWait = 10

// ddlWalker fills in a Statement as it walks.
type ddlWalker struct {
	walker
	Statement
	parents []string // of foreign keys, where no database is given
}

// CheckStatement checks a schema change that will run in a database with a number of params.
// It returns a Denied or Invalid error with the reason.
func CheckStatement(policy *config.Policy, database, sql string, params int) (*Statement, error) {
	w, err := newWalker(policy, database, sql, params)
	if err != nil {
		return nil, err
	}
	d := &ddlWalker{walker: w, Statement: Statement{Checked: w.checked(), Verb: Verb(w.peek(0).key)}}
	d.defining = true
	switch {
	case d.accept("CREATE"):
		d.create()
	case d.accept("ALTER"):
		d.alter()
	case d.accept("DROP"):
		d.drop()
	case d.accept("TRUNCATE"):
		d.accept("TABLE")
		d.Object = TableObject
		d.target()
	case d.accept("RENAME"):
		d.rename()
	default:
		d.refuseStatement("db_execute runs only CREATE, ALTER, DROP, TRUNCATE and RENAME")
	}
	d.expectEnd()
	if d.Reads = d.checkReads(); d.err != nil {
		return nil, d.err
	}
	return &d.Statement, nil
}

func (w *walker) writableTable() Table {
	table, _ := w.tableName(w.database)
	w.fail(w.policy.CheckWrite(table.Database, table.Name))
	return table
}

func (d *ddlWalker) target() Table {
	table := d.writableTable()
	d.Targets = append(d.Targets, table)
	d.lockWait()
	return table
}

func (d *ddlWalker) lockWait() {
	if t := d.peek(0); !d.accept("NOWAIT") && d.accept("WAIT") {
		if seconds, err := strconv.ParseFloat(d.name(d.next()), 64); err != nil || !(seconds <= maxLockWait) {
			d.refuse(t, "WAIT is allowed up to %d seconds, as other queries on the table queue behind it; remove it", maxLockWait)
		}
	}
}

// object walks the kind of object, with the words that may come before it.
func (d *ddlWalker) object() {
	for {
		switch t := d.peek(0); {
		case d.accept("ALGORITHM", "="):
			d.next()
		case d.accept("IGNORE"):
			d.Ignore = true
		case d.accept("SQL", "SECURITY", "INVOKER"), d.acceptAny("ONLINE", "UNIQUE", "FULLTEXT", "SPATIAL", "VECTOR"):
		case d.at("DEFINER"), d.at("SQL", "SECURITY"):
			d.refuse(t, "DEFINER is not allowed; leave the clause out, or use SQL SECURITY INVOKER")
		case d.at("TEMPORARY"):
			d.refuse(t, "TEMPORARY is not allowed, as the next call may get another connection; use an ordinary table and drop it afterwards")
		case d.acceptAny("TABLE", "TABLES"):
			d.Object = TableObject
			return
		case d.acceptAny("INDEX", "VIEW", "SEQUENCE"):
			d.Object = Object(t.key)
			return
		default:
			d.refuse(t, "%s %.40s is not allowed: db_execute works only on tables, indexes, views and sequences; ask the database's administrator",
				d.Verb, d.upperName(t))
			return
		}
	}
}

func (d *ddlWalker) create() {
	d.OrReplace = d.accept("OR", "REPLACE")
	d.object()
	d.IfNotExists = d.accept("IF", "NOT", "EXISTS")
	if d.Object == IndexObject {
		d.indexTarget()
	} else {
		d.target()
	}
	switch {
	case d.Object == ViewObject:
		d.view()
	case d.accept("LIKE"):
		d.readTable()
	case d.at("(", "LIKE"):
		d.brackets(func() {
			d.next()
			d.readTable()
		})
	default:
		for !d.atEnd() && (d.Object != TableObject || d.at("WITH", "SYSTEM", "VERSIONING") || !d.atQuery()) {
			d.option()
		}
		if !d.atEnd() {
			d.query()
		}
	}
}

func (d *ddlWalker) indexTarget() {
	d.identifier()
	if d.acceptAny("USING", "TYPE") {
		d.next()
	}
	d.expect("ON")
	d.target()
}

func (d *ddlWalker) view() {
	if d.at("(") {
		d.brackets(d.body) // the names of its columns
	}
	d.expect("AS")
	if !d.atQuery() {
		d.refuse(d.peek(0), "expected the view's query")
	}
	d.query()
}

func (d *ddlWalker) query() {
	d.HasQuery, d.defining = true, false
	if !d.atEnd() {
		rest := d.source
		rest.tokens = rest.tokens[d.pos:]
		d.Query = rest.checked()
	}
	d.body()
}

func (d *ddlWalker) drop() {
	d.object()
	d.IfExists = d.accept("IF", "EXISTS")
	if d.Object == IndexObject {
		d.indexTarget()
		for d.acceptAny("ALGORITHM", "LOCK") {
			d.accept("=")
			d.next()
		}
		return
	}
	for d.target(); d.accept(","); {
		d.target()
	}
	d.acceptAny("RESTRICT", "CASCADE")
}

func (d *ddlWalker) rename() {
	d.object()
	d.IfExists = d.accept("IF", "EXISTS")
	for more := true; more; more = d.accept(",") {
		from := d.target()
		d.expect("TO")
		d.Renames = append(d.Renames, Renaming{from, d.writableTable()})
	}
}
