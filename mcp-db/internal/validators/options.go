package validators

// option walks one step of the options of a table, a partition or a sequence.
func (d *ddlWalker) option() {
	t := d.peek(0)
	name := ""
	if t.isName() {
		name = d.upperName(t)
	}
	assigned := d.peek(1).key == "=" || d.peek(1).kind == tokenString || d.peek(1).kind == tokenPlaceholder
	switch {
	case name == "ENGINE" && d.peek(-1).key != "PARTITION" && d.peek(-1).key != "SUBPARTITION":
		d.engine()
	case d.at("DATA", "DIRECTORY"), d.at("INDEX", "DIRECTORY"):
		d.refuse(t, "%s DIRECTORY is not allowed, as it reaches the server's files; remove it", t.key)
	case t.key == "UNION", assigned && reachesOutside(name):
		d.refuse(t, "the table option %s is not allowed, as it reaches other tables, files or servers; remove it", name)
	case d.at("START", "TRANSACTION"):
		d.refuse(t, "START TRANSACTION is not allowed, as no transaction may outlive a call; remove it")
	case d.at("(", "PARTITION"), d.at("(", "SUBPARTITION"):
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
	case "CONNECTION", "FILE_NAME", "XFILE_NAME", "TABLE_TYPE", "TABLE_LIST", "TABNAME", "DBNAME", "SRCDEF", "OPTION_LIST", "MODULE",
		"HTTP", "URI", "REMOTE_SERVER", "REMOTE_DATABASE", "REMOTE_TABLE", "REMOTE_HOST", "SECONDARY_ENGINE", "ENGINE_ATTRIBUTE":
		return true
	}
	return false
}

func (d *ddlWalker) engine() {
	d.next()
	d.accept("=")
	t := d.next()
	switch d.Engine = d.upperName(t); d.Engine {
	case "INNODB", "INNOBASE", "ARIA", "MARIA", "MYISAM", "MEMORY", "HEAP", "ARCHIVE", "ROCKSDB":
	default:
		d.refuse(t, "the engine %.40q is not allowed, as it may reach files, other tables or other servers, or drop rows; "+
			"use InnoDB, Aria, MyISAM, MEMORY, ARCHIVE or RocksDB", d.name(t))
	}
}

// definition walks one step of the definition of a column, an index or a constraint.
func (d *ddlWalker) definition() {
	switch {
	case d.accept("REFERENCES"):
		// A parent without a database is in that of the child, wherever the statement runs.
		parent, qualified := d.tableName(d.Targets[0].Database)
		d.reads = append(d.reads, tableRead{Table: parent})
		if !qualified {
			d.parents = append(d.parents, parent.Name)
		}
	case d.at("(") && !d.atQuery():
		d.brackets(func() {
			for !d.atClose() {
				d.definition()
			}
		})
	case d.at("SELECT"), d.at("TABLE"):
		d.refuse(d.peek(0), "a query is not expected here")
	default:
		d.step(&level{arguments: true})
	}
}
