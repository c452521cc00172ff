package masking

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// Table gives the masks of one table's columns, for values that come from elsewhere than a query, such as the journal.
type Table struct {
	trace    *trace
	name     domain.Name
	relation *relation
}

// Table looks up the masks of a table.
func (c Checker) Table(name domain.Name) (Table, error) {
	t := &trace{Checker: c}
	table := t.table(name)
	return table, t.err
}

func (t *trace) table(name domain.Name) Table { return Table{t, name, t.stored(name)} }

// column returns a column by its name. One that the table doesn't have, or no longer has, is judged by that alone.
func (t Table) column(name string) column {
	if i := slices.IndexFunc(t.relation.columns, func(c column) bool { return c.answersTo(name) }); i >= 0 {
		return t.relation.columns[i]
	}
	return t.trace.byName(t.name, name)
}

// targets returns the columns that an INSERT fills, given its list of names if it has one.
func (t Table) targets(names []string) (columns []column) {
	for _, name := range names {
		columns = append(columns, t.column(name))
	}
	for _, c := range t.relation.columns {
		if names == nil && !c.invisible {
			columns = append(columns, c)
		}
	}
	return columns
}

// Hider returns nil for a column that is not masked.
func (t Table) Hider(column string) Hider { return hiderFor(t.column(column).mask) }

// Masked lists the masked columns.
func (t Table) Masked() (names []string) {
	for _, c := range t.relation.columns {
		if c.mask != domain.Unmasked {
			names = append(names, c.name)
		}
	}
	return names
}
