package validators

import "mcp-servers/mcp-db/internal/lexer"

// option walks one step of the options of a table, a partition or a sequence.
func (d *ddlWalker) option() {
	t := d.Peek(0)
	name := ""
	if t.IsName() {
		name = d.UpperName(t)
	}
	assigned := d.Peek(1).Key == "=" || d.Peek(1).Kind == lexer.String || d.Peek(1).Kind == lexer.Placeholder
	switch {
	case name == "ENGINE" && d.Peek(-1).Key != "PARTITION" && d.Peek(-1).Key != "SUBPARTITION":
		d.engine()
	case t.Key == "AUTO_INCREMENT":
		d.SetsCounter = true
		d.Next()
	case d.At("DATA", "DIRECTORY"), d.At("INDEX", "DIRECTORY"):
		d.refuse(t, "%s DIRECTORY is not allowed, as it reaches the server's files; remove it", t.Key)
	case t.Key == "UNION", assigned && reachesOutside(name):
		d.refuse(t, "the table option %s is not allowed, as it reaches other tables, files or servers; remove it", name)
	case d.At("START", "TRANSACTION"):
		d.refuse(t, "START TRANSACTION is not allowed, as no transaction may outlive a call; remove it")
	case d.At("(", "PARTITION"), d.At("(", "SUBPARTITION"):
		d.brackets(func() {
			for !d.atClose() {
				d.option()
			}
		})
	default:
		d.definition()
	}
}

// reachesOutside knows the options by which an existing FEDERATED, CONNECT or SPIDER table is pointed elsewhere.
func reachesOutside(option string) bool {
	switch option {
	case "CONNECTION", "FILE_NAME", "XFILE_NAME", "TABLE_TYPE", "TABLE_LIST", "TABNAME", "DBNAME", "SRCDEF",
		"OPTION_LIST", "MODULE", "HTTP", "URI", "REMOTE_SERVER", "REMOTE_DATABASE", "REMOTE_TABLE", "REMOTE_HOST",
		"SECONDARY_ENGINE", "ENGINE_ATTRIBUTE":
		return true
	}
	return false
}

func (d *ddlWalker) engine() {
	d.Next()
	d.Accept("=")
	t := d.Next()
	switch d.UpperName(t) {
	case "INNODB", "INNOBASE", "ARIA", "MARIA", "MYISAM", "MEMORY", "HEAP", "ARCHIVE", "ROCKSDB":
	default:
		d.refuse(t, "the engine %.40q is not allowed, as it may reach files, other tables or other servers, "+
			"or drop rows; use InnoDB, Aria, MyISAM, MEMORY, ARCHIVE or RocksDB", d.Name(t))
	}
}

// definition walks one step of the definition of a column, an index or a constraint.
func (d *ddlWalker) definition() {
	switch {
	case d.Accept("REFERENCES"):
		// A parent without a database is in that of the child, wherever the statement runs.
		parent, qualified := d.tableName(d.Targets[0].Database)
		d.reads = append(d.reads, tableRead{Name: parent})
		if !qualified {
			d.parents = append(d.parents, parent.Name)
		}
	case d.At("(") && !d.atQuery():
		d.brackets(func() {
			for !d.atClose() {
				d.definition()
			}
		})
	case d.At("SELECT"), d.At("TABLE"):
		d.refuse(d.Peek(0), "a query is not expected here")
	default:
		d.step(&level{arguments: true})
	}
}
