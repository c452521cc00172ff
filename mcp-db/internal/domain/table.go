package domain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Table describes a table or view. It is shared between calls: do not change it.
type Table struct {
	Database, Name string
	View           bool
	Engine         string
	Versioned      bool // WITH SYSTEM VERSIONING
	Columns        []Column
	Indexes        []Index
	ForeignKeys    []ForeignKey // this table's own, not those that point to it
}

// Column is a row of SHOW FULL COLUMNS.
type Column struct {
	Name      string
	Type      Type
	Collation string
	Nullable  bool
	Key       string
	Default   *string
	Extra     string
	Comment   string
}

// AutoIncrement reports whether the server numbers the column.
func (c *Column) AutoIncrement() bool { return c.hasExtra("auto_increment") }

// Generated reports whether the server computes the column, so that it cannot be written.
func (c *Column) Generated() bool {
	return c.hasExtra("virtual generated") || c.hasExtra("stored generated")
}

// Virtual reports whether the column is computed on each read, and so holds nothing.
func (c *Column) Virtual() bool { return c.hasExtra("virtual") }

// Invisible reports whether * leaves the column out.
func (c *Column) Invisible() bool { return c.hasExtra("invisible") }

// OnUpdate reports whether the server sets the column to the present time when its row changes.
func (c *Column) OnUpdate() bool { return c.hasExtra("on update") }

func (c *Column) hasExtra(words string) bool {
	return strings.Contains(strings.ToLower(c.Extra), words)
}

// Index is one index. The primary key is named PRIMARY.
type Index struct {
	Name   string
	Unique bool
	Type   string // BTREE, HASH, FULLTEXT or SPATIAL
	Parts  []IndexPart
	// Ignored says that the server keeps it up, but lets no query use it.
	Ignored bool
}

// IndexPart is a column of an index, or on MySQL an expression.
type IndexPart struct {
	Column     string
	Expression string
	Prefix     int // the number of leading characters indexed; 0 is all
	Descending bool
}

// ForeignKey ties columns of a table to those of a parent.
type ForeignKey struct {
	Name               string
	Columns            []string
	Parent             Name
	ParentColumns      []string
	OnDelete, OnUpdate string // RESTRICT, NO ACTION, CASCADE, SET NULL or SET DEFAULT
}

// ID is the table's name with its database.
func (t *Table) ID() Name { return Name{t.Database, t.Name} }

// Quoted is the table's name as SQL.
func (t *Table) Quoted() string { return t.ID().Quoted() }

// Column finds a column as the server does, ignoring letter case. It returns nil if there is none.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// ColumnNames lists the columns in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Key returns the columns that identify a row: the primary key, else the first unique index on
// columns that cannot be NULL. It returns nil if there is neither.
func (t *Table) Key() []*Column {
	for _, index := range t.Indexes { // the server lists the primary key first
		var key []*Column
		for _, part := range index.Parts {
			if c := t.Column(part.Column); c != nil && !c.Nullable {
				key = append(key, c)
			}
		}
		if index.Unique && len(key) == len(index.Parts) {
			return key
		}
	}
	return nil
}

// PartNames gives each part as a definition would, such as "name(10) DESC".
func (i Index) PartNames() []string {
	names := make([]string, len(i.Parts))
	for n, part := range i.Parts {
		names[n] = cmp.Or(part.Column, "("+part.Expression+")")
		if part.Prefix > 0 && i.Type != "SPATIAL" {
			names[n] += "(" + strconv.Itoa(part.Prefix) + ")"
		}
		if part.Descending {
			names[n] += " DESC"
		}
	}
	return names
}

// CreateIndex is the statement that would give the table a plain index on columns.
func (t *Table) CreateIndex(index Index) string {
	index.Parts = slices.Clone(index.Parts)
	for i, part := range index.Parts {
		index.Parts[i].Column = QuoteName(part.Column)
	}
	return "CREATE INDEX " + QuoteName(index.Name) + " ON " + t.Quoted() + " (" +
		strings.Join(index.PartNames(), ", ") + ")"
}

// DropIndexStatement is the statement that removes an index.
func DropIndexStatement(table Name, index string) string {
	return "ALTER TABLE " + table.Quoted() + " DROP INDEX " + QuoteName(index)
}
