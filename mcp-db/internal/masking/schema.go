package masking

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

// Schema checks a schema change. It is an exposure if it gives masked values a name under which they are not masked,
// or has the server compute with them, as a CHECK or a generated column does.
func (c Checker) Schema(change *domain.SchemaChange) (Change, error) {
	c.Fresh = true
	t := c.run(func(t *trace) {
		tr, all := t.read(change.Text.SQL)
		switch {
		case change.HasQuery:
			tr.createFromQuery(change, all)
		case change.Verb == domain.Alter, change.Verb == domain.Create && change.Object == domain.IndexObject:
			tr.alter(change, all)
		}
		t.moveTables(change.Renamings)
		for _, partner := range change.Partners { // they trade rows
			t.moveRows(change.Targets[0], partner)
			t.moveRows(partner, change.Targets[0])
		}
	})
	return t.change(func(misuse) bool { return true })
}

// Renames is Schema for the names that an undo gives back.
func (c Checker) Renames(renames domain.Renames) (Change, error) {
	c.Fresh = true
	t := c.run(func(t *trace) {
		t.moveTables(renames.Tables)
		for _, column := range renames.Columns {
			if column.Name != column.NewName {
				t.carry(t.table(renames.Altered).column(column.Name), renames.Altered, column.NewName, true)
			}
		}
	})
	return t.change(func(misuse) bool { return true })
}

// createFromQuery checks a view, or a table that is filled from a query.
func (t *tracer) createFromQuery(change *domain.SchemaChange, all span) {
	target := change.Targets[0]
	name := t.find(all, func(i int) bool { return t.isAny(i, "TABLE", "VIEW") }) + 1
	start := t.find(span{name, all.last}, func(i int) bool {
		return t.isQuery(i) || t.isAny(i, "SELECT", "VALUES", "TABLE") || t.key(i) == "WITH" && t.key(i+1) != "SYSTEM"
	})
	result := t.query(span{start, all.last}, nil)
	list := t.find(span{name, start}, func(i int) bool { return t.key(i) == "(" })
	if change.Object == domain.ViewObject && list < start {
		result = t.renamed(result, t.names(list))
	}
	for _, c := range result.columns {
		t.carry(c, target, c.name, c.family == text && !config.IsSessionColumn(target.Name, c.name))
	}
	if change.Object == domain.TableObject {
		t.refuseMarkers("", change.Text.SQL[t.token(start).Start:])
		t.createdColumns(span{name, start}, result)
	}
}

// createdColumns checks what CREATE TABLE says before its query, where it can give the query's columns other types.
func (t *tracer) createdColumns(head span, result *relation) {
	sc := &scope{sources: []*source{{relation: result}}}
	t.definition(head, sc)
	t.newKeys(head, sc)
	list := t.find(head, func(i int) bool { return t.key(i) == "(" })
	if list == head.last {
		return
	}
	for _, line := range t.split(t.inside(list)) {
		sc.sources[0].find(t.name(line.first), func(c column) {
			if !t.isTextType(line.first + 1) {
				t.misuse(c, "given a type other than text")
			}
		})
	}
}

// carry notes a masked column whose values get a name with a weaker mask.
func (t *trace) carry(c column, table domain.Name, name string, isText bool) {
	t.verdict.Moves = t.verdict.Moves || c.mask != domain.Unmasked
	// The mask of a session's column depends on the table's other columns, so it is trusted for its own values only.
	canBeSecret := isText && (!config.IsSessionColumn(table.Name, name) || c.origin == table.Name+"."+name)
	if t.Policy.MaskOf(table, name, canBeSecret) < c.mask {
		t.misuse(c, "carried into "+table.Name+"."+name+", which is not masked alike")
	}
}

func (t *tracer) isTextType(i int) bool {
	endings := []string{"CHAR", "CHARACTER", "TEXT", "BLOB", "BINARY", "JSON", "NATIONAL", "LONG", "UUID"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(t.key(i), ending) })
}

// alter checks the clauses of ALTER TABLE, or CREATE INDEX.
func (t *tracer) alter(change *domain.SchemaChange, all span) {
	name := change.Targets[0]
	table := t.table(name)
	if table.Masked() == nil {
		t.newKeys(all, &scope{})
		return
	}
	if len(change.Renamings) > 0 {
		name = change.Renamings[0].To
	}
	renamed := &relation{}
	for i := all.first; i < all.last; i = t.after(i) {
		from, to, isText := t.columnChange(i)
		if from == "" {
			continue
		}
		c := table.column(from)
		t.carry(c, name, to, isText(c))
		if change.Ignore {
			t.misuse(c, "converted under IGNORE, which may keep only a part of it")
		}
		c.name = to
		renamed.columns = append(renamed.columns, c)
	}
	t.note(renamed.columns...)
	t.keepLogins(table, all)
	sc := &scope{sources: []*source{{name.Name, table.relation}, {name.Name, renamed}}}
	t.definition(all, sc)
	t.newKeys(all, sc)
}

// keepLogins notes a change that would make a table of logins pass for one of events, and so open it.
func (t *tracer) keepLogins(table Table, all span) {
	for _, c := range table.relation.columns {
		if c.mask != domain.Secret || !config.IsSessionColumn(table.name.Name, c.name) {
			continue
		}
		for i := all.first; i < all.last; i++ {
			if t.isName(i) && config.DescribesEvent(t.name(i)) {
				t.misuse(c, "opened by the column "+t.name(i)+", which no table of logins has")
			}
		}
	}
}

// columnChange reads a MODIFY, CHANGE or RENAME COLUMN that starts at i. The names are empty if there is none.
func (t *tracer) columnChange(i int) (from, to string, isText func(column) bool) {
	verb := t.key(i)
	if verb != "MODIFY" && verb != "CHANGE" && (verb != "RENAME" || t.key(i+1) != "COLUMN") {
		return "", "", nil
	}
	for i++; t.isAny(i, "COLUMN", "IF", "EXISTS", "."); {
		i++
	}
	old, i := t.reference(i)
	next := old
	if verb != "MODIFY" {
		for t.isAny(i, "TO", ".") {
			i++
		}
		next, i = t.reference(i)
	}
	return old.name, next.name, func(c column) bool {
		return verb == "RENAME" && c.family == text || verb != "RENAME" && t.isTextType(i)
	}
}

// definition traces the places in DDL where the server evaluates an expression or sorts by a column.
// Elsewhere a name only says which column is meant.
func (t *tracer) definition(s span, sc *scope) {
	for _, part := range t.split(s) {
		for i := part.first; i < part.last; i = t.after(i) {
			switch {
			case t.key(i) == "BY": // ORDER BY and PARTITION BY come last, and have commas of their own
				t.expression(span{i + 1, s.last}, sc)
				return
			case t.isAny(i, "CHECK", "AS", "DEFAULT"):
				end := t.find(span{i, part.last}, func(i int) bool { return t.key(i) == "AFTER" && i+2 >= part.last })
				t.expression(span{i + 1, end}, sc)
				i = part.last
			case t.key(i) == "(" && i == part.first: // a part of an index that is an expression
				t.expression(t.inside(i), sc)
			case t.key(i) == "(":
				t.definition(t.inside(i), sc)
			}
		}
	}
}

// moveTables checks the tables that get another name.
func (t *trace) moveTables(renamings []domain.Renaming) {
	origins := map[domain.Name]domain.Name{} // one statement can rename a table several times
	for _, renaming := range renamings {
		origin, moved := origins[renaming.From]
		if !moved {
			origin = renaming.From
		}
		delete(origins, renaming.From)
		origins[renaming.To] = origin
	}
	for to, from := range origins {
		t.moveRows(from, to)
	}
}

func (t *trace) moveRows(from, to domain.Name) {
	for _, c := range t.stored(from).columns {
		// A mask that is inherited goes wherever its origin does.
		c.mask = min(c.mask, t.Policy.MaskOf(from, c.name, true))
		t.carry(c, to, c.name, true)
	}
}
