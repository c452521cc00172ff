package definition

import (
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// Change is what an ALTER TABLE did.
type Change struct {
	Before, After *Table
	// Sources ties each column of Before to the column of After that took over its values.
	Sources Sources
}

// NewChange pairs the columns. Only the statement can tell a renamed column from one dropped and another added.
func NewChange(before, after *Table, statement domain.Alteration) Change {
	c := Change{Before: before, After: after, Sources: Sources{}}
	for _, old := range before.Columns {
		name := old.Name
		for _, changed := range statement.ChangedColumns {
			if strings.EqualFold(changed.Name, old.Name) {
				name = changed.NewName
			}
		}
		if now, found := after.Column(name); found && !domain.HasName(statement.DroppedColumns, old.Name) {
			c.Sources[strings.ToLower(old.Name)] = now.Name
		}
	}
	return c
}

// Successor returns what became of a column of Before.
func (c Change) Successor(old Column) (Column, bool) { return c.Sources.Of(old, c.After) }

// Predecessor returns what a column of After was before, unless it is new.
func (c Change) Predecessor(name string) (Column, bool) {
	for old, now := range c.Sources {
		if strings.EqualFold(now, name) {
			return c.Before.Column(old)
		}
	}
	return Column{}, false
}

// Added lists the new columns.
func (c Change) Added() []Column {
	return slices.DeleteFunc(slices.Clone(c.After.Columns), func(column Column) bool {
		_, existed := c.Predecessor(column.Name)
		return existed
	})
}

// Changed reports whether a column of Before was dropped, renamed or redefined.
func (c Change) Changed(old Column) bool {
	now, stays := c.Successor(old)
	return !stays || now.Name != old.Name || !now.same(old)
}

// StaleColumn names a column that the change touched, and that a table no longer has as the change left it.
// It is "" if there is none.
func (c Change) StaleColumn(now *Table) string {
	for _, column := range c.After.Columns {
		old, existed := c.Predecessor(column.Name)
		present, found := now.Column(column.Name)
		if (!existed || c.Changed(old)) && (!found || present.Name != column.Name || !present.same(column)) {
			return column.Name
		}
		// Columns that traded names can be told apart only by their places.
		if _, traded := c.After.Column(old.Name); traded && !strings.EqualFold(old.Name, column.Name) &&
			now.precedes(old.Name, column.Name) != c.After.precedes(old.Name, column.Name) {
			return column.Name
		}
	}
	for _, old := range c.Before.Columns {
		_, stays := c.After.Column(old.Name)
		if _, back := now.Column(old.Name); back && !stays {
			return old.Name
		}
	}
	return ""
}

func (t *Table) precedes(a, b string) bool {
	first := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == a || c.Name == b })
	return first >= 0 && t.Columns[first].Name == a
}

// Reversal is the definition that a table gets when a change is taken back.
type Reversal struct {
	Want    *Table
	Sources Sources
	// Conflict names a part that someone has added or changed since and that is in the way, if there is one.
	Conflict string
}

// Reverse takes the change out of a table's present definition, and leaves in what others have changed since.
// Parts that are already as they were before stay so, which lets an interrupted undo go on.
func (c Change) Reverse(now *Table) Reversal {
	r := Reversal{Want: now.Clone()}
	if stale := c.StaleColumn(now); stale == "" {
		r.Want.Columns, r.Sources = c.reverseColumns(now)
	} else {
		r.Conflict = "column " + strconv.Quote(stale)
		for i, column := range now.Columns {
			if old, found := c.Before.Column(column.Name); found && c.Changed(old) {
				r.Want.Columns[i] = old
			}
		}
	}
	r.Want.Indexes = reverse(&r, "index", c.Before.Indexes, c.After.Indexes, now.Indexes)
	r.Want.ForeignKeys = reverse(&r, "foreign key", c.Before.ForeignKeys, c.After.ForeignKeys, now.ForeignKeys)
	r.Want.Checks = reverse(&r, "check", c.Before.Checks, c.After.Checks, now.Checks)
	r.Want.Options = reverse(&r, "option", c.Before.Options, c.After.Options, now.Options)
	if c.Before.Partitioning != c.After.Partitioning {
		if now.Partitioning != c.After.Partitioning && now.Partitioning != c.Before.Partitioning {
			r.Conflict = "partitioning"
		}
		r.Want.Partitioning = c.Before.Partitioning
	}
	if user := c.laterUser(r.Want); user != "" {
		r.Conflict = user
	}
	r.Want.Counter = ""
	return r
}

// laterUser names an index or constraint that someone has since put on a column which the change added or renamed.
func (c Change) laterUser(want *Table) string {
	isNew := func(name string) bool {
		_, made := c.After.Column(name)
		old, _ := c.Predecessor(name)
		return made && !strings.EqualFold(old.Name, name)
	}
	for _, index := range Missing(want.Indexes, c.Before.Indexes) {
		if slices.ContainsFunc(index.Columns, isNew) {
			return "index " + strconv.Quote(index.Name)
		}
	}
	for _, key := range Missing(want.ForeignKeys, c.Before.ForeignKeys) {
		if slices.ContainsFunc(key.Columns, isNew) {
			return "foreign key " + strconv.Quote(key.Name)
		}
	}
	for _, check := range Missing(want.Checks, c.Before.Checks) {
		if slices.ContainsFunc(Mentioned(check.SQL), isNew) {
			return "check " + strconv.Quote(check.Name)
		}
	}
	return ""
}

func (c Change) reverseColumns(now *Table) (columns []Column, sources Sources) {
	sources = Sources{}
	for _, old := range c.Before.Columns {
		present, found := c.Sources.Of(old, now)
		switch {
		case c.Changed(old):
			columns = append(columns, old)
		case found:
			columns = append(columns, present)
		}
		if found {
			sources[strings.ToLower(old.Name)] = present.Name
		}
	}
	place := 0 // a column that someone else has added stays behind its neighbour
	for _, column := range now.Columns {
		if _, ours := c.After.Column(column.Name); !ours {
			columns, sources[strings.ToLower(column.Name)] = slices.Insert(columns, place, column), column.Name
		}
		isThis := func(wanted Column) bool { return sources[strings.ToLower(wanted.Name)] == column.Name }
		if i := slices.IndexFunc(columns, isThis); i >= 0 {
			place = i + 1
		}
	}
	return columns, sources
}

// reverse merges one list of parts: first those that were there before, in their order, then those that others added.
func reverse[E element](r *Reversal, kind string, before, after, now []E) (want []E) {
	touched := append(Missing(before, after), Missing(after, before)...)
	for _, old := range before {
		if _, ours := find(touched, old.name()); ours {
			want = append(want, old)
		} else if present, found := find(now, old.name()); found {
			want = append(want, present)
		}
	}
	for _, present := range Missing(now, before) {
		_, ours := find(touched, present.name())
		_, existed := find(before, present.name())
		if ours && len(Missing([]E{present}, after)) > 0 {
			r.Conflict = kind + " " + strconv.Quote(present.name())
		} else if !ours && !existed {
			want = append(want, present)
		}
	}
	return want
}

// Interim is the wanted definition without what cannot hold before the named columns have their values back.
func (r Reversal) Interim(now *Table, empty []string) *Table {
	t := r.Want.Clone()
	needsValues := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return domain.HasName(empty, name) })
	}
	for i, c := range t.Columns {
		// The server would number the one itself, and has no empty value for a geometry.
		if domain.HasName(empty, c.Name) && (c.AutoIncrement || isGeometry(c.DataType())) {
			t.Columns[i] = c.Bare()
		}
	}
	t.Indexes = nil
	for _, index := range r.Want.Indexes {
		present, found := find(now.Indexes, index.Name)
		switch {
		case !needsValues(index.Columns) || strings.HasPrefix(index.SQL, "KEY"):
			t.Indexes = append(t.Indexes, index)
		case found && !slices.ContainsFunc(present.Columns, func(name string) bool {
			return !strings.EqualFold(r.Sources[strings.ToLower(name)], name)
		}):
			t.Indexes = append(t.Indexes, present) // a foreign key may need it meanwhile
		}
	}
	t.Checks = slices.DeleteFunc(t.Checks, func(check Part) bool { return needsValues(Mentioned(check.SQL)) })
	t.ForeignKeys, t.Counter = Missing(t.ForeignKeys, Missing(t.ForeignKeys, now.ForeignKeys)), ""
	return t
}

func isGeometry(t domain.Type) bool {
	return t.Kind == domain.Binary && !t.IsString() && t.Name != "vector"
}
