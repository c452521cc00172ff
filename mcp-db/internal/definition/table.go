// Package definition reads the CREATE TABLE statements that the server prints, and works out the ALTER TABLE that
// leads from one to another. That is how a schema change is taken back, whatever its clauses were.
package definition

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Table is a table's definition, cut into the parts that ALTER TABLE can change one by one.
type Table struct {
	Columns     []Column
	Indexes     []Index
	ForeignKeys []ForeignKey
	Checks      []Part
	Options     []Part // ENGINE=InnoDB and the like, without the counter
	Counter     string // the next AUTO_INCREMENT value, or "" while it is 1
	// Periods and Versioned are compared, but Alter does not change them.
	Periods      []string
	Versioned    bool
	Partitioning string
}

// Part is a named part of a definition.
type Part struct {
	Name string
	SQL  string // for a check, what follows its name
}

// Index is an index. The primary key is named PRIMARY.
type Index struct {
	Part
	Columns []string // all that it mentions
}

// ForeignKey is a foreign key. Its parent always has a database.
type ForeignKey struct {
	Name          string
	Columns       []string
	Parent        domain.Name
	ParentColumns []string
	Rules         string // as printed, since the servers disagree on which rule is the default
}

// Column is a column.
type Column struct {
	Name string
	Type string // as SQL, such as "int(10) unsigned"
	// Charset and Collation are the column's own or else the table's. The server may leave a default collation out.
	Charset, Collation string
	Inherits           bool // it names no character set of its own
	// Default is the SQL after DEFAULT, or "". Leading and Trailing are the attributes on either side.
	Leading, Default, Trailing string

	NotNull, AutoIncrement, Generated, Virtual bool
}

// SQL is the foreign key as a clause of CREATE TABLE.
func (k ForeignKey) SQL() string { return "CONSTRAINT " + domain.QuoteName(k.Name) + " " + k.rule() }

// rule is SQL without the name.
func (k ForeignKey) rule() string {
	return join("FOREIGN KEY ("+domain.QuoteAll(k.Columns)+") REFERENCES",
		k.Parent.Quoted(), "("+domain.QuoteAll(k.ParentColumns)+")", k.Rules)
}

// plain indexes are those that the server keeps in the order in which they were added.
func (i Index) plain() bool { return !i.Unique() && !strings.HasPrefix(i.SQL, "FULLTEXT") }

// Unique reports whether the index allows each value only once.
func (i Index) Unique() bool { return i.Name == primary || strings.HasPrefix(i.SQL, "UNIQUE") }

const primary = "PRIMARY"

// DataType is the column's type, with its character set.
func (c Column) DataType() domain.Type {
	t := domain.ParseType(c.Type)
	t.Charset = c.Charset
	return t
}

// Storage is the SQL for a column that holds the same values, and has no other attribute.
func (c Column) Storage() string {
	return join(c.Type, prefixed("CHARACTER SET ", c.Charset), prefixed("COLLATE ", c.Collation))
}

// Bare is the column with no attribute, so that it can be NULL.
func (c Column) Bare() Column {
	return Column{Name: c.Name, Type: c.Type, Charset: c.Charset, Collation: c.Collation, Leading: "NULL"}
}

// Invisible is the column under another name, where a statement that does not name it takes no notice of it.
func (c Column) Invisible(name string) Column {
	c.Name, c.Leading = name, join(c.Leading, "INVISIBLE")
	switch t := c.DataType(); {
	case !c.NotNull || c.Default != "":
	case t.IsString():
		c.Default = "''"
	case t.Kind == domain.Integer || t.Kind == domain.Decimal:
		c.Default = "0"
	}
	return c
}

// OnUpdate reports whether the server sets the column whenever its row changes.
func (c Column) OnUpdate() bool { return lexer.Read(c.attributes()).Find("ON", "UPDATE") }

// ConstantDefault reports whether every row that is given no value for the column gets the same one.
func (c Column) ConstantDefault() bool {
	text := lexer.Read(c.Default)
	isCall := slices.ContainsFunc(text.Tokens,
		func(t lexer.Token) bool { return t.Key == "(" || t.Kind == lexer.Quoted })
	return !c.AutoIncrement && !isCall && !text.At("CURRENT_TIMESTAMP")
}

func (c Column) attributes() string {
	return join(c.Leading, prefixed("DEFAULT ", c.Default), c.Trailing)
}

// same compares all but the names.
func (c Column) same(other Column) bool {
	return c.Storage() == other.Storage() && c.attributes() == other.attributes()
}

// columnSQL names a character set only where the original did or the table's differs, so that it is printed as before.
func (t *Table) columnSQL(c Column) string {
	storage := c.Storage()
	if charset, collation := t.encoding(); c.Inherits && c.Charset == charset && c.Collation == collation {
		storage = c.Type
	}
	return join(domain.QuoteName(c.Name), storage, c.attributes())
}

func (t *Table) encoding() (charset, collation string) {
	return t.Option(charsetOption), t.Option("COLLATE")
}

const charsetOption = "DEFAULT CHARSET"

// Option is the value of a table option, or "".
func (t *Table) Option(name string) string {
	option, _ := find(t.Options, name)
	return strings.TrimLeft(strings.TrimPrefix(option.SQL, name), "= ")
}

// Column finds a column in any letter case.
func (t *Table) Column(name string) (Column, bool) { return find(t.Columns, name) }

// String is the definition as the part of CREATE TABLE that follows the name. Parse reads it back.
func (t *Table) String() string {
	var lines []string
	for _, c := range t.Columns {
		lines = append(lines, t.columnSQL(c))
	}
	lines = slices.Concat(lines, t.Periods, texts(t.Indexes), texts(t.ForeignKeys))
	for _, check := range t.Checks {
		lines = append(lines, checkSQL(check))
	}
	options := append(texts(t.Options), prefixed("AUTO_INCREMENT=", t.Counter))
	if t.Versioned {
		options = append(options, "WITH SYSTEM VERSIONING")
	}
	return "(" + strings.Join(lines, ", ") + ") " + join(append(options, t.Partitioning)...)
}

func checkSQL(check Part) string {
	return "CONSTRAINT " + domain.QuoteName(check.Name) + " " + check.SQL
}

// Equal reports whether two definitions describe the same table, whatever their counters.
func (t *Table) Equal(other *Table) bool {
	return t.SameColumns(other) && sameParts(t.Indexes, other.Indexes) &&
		sameParts(t.ForeignKeys, other.ForeignKeys) && sameParts(t.Checks, other.Checks) &&
		sameParts(t.Options, other.Options) && slices.Equal(t.Periods, other.Periods) &&
		t.Versioned == other.Versioned && t.Partitioning == other.Partitioning
}

// SameColumns reports whether two definitions have the same columns in the same order.
func (t *Table) SameColumns(other *Table) bool {
	return slices.EqualFunc(t.Columns, other.Columns, func(a, b Column) bool { return a.Name == b.Name && a.same(b) })
}

// Clone returns a copy whose lists can be changed.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Indexes, c.Options = slices.Clone(t.Columns), slices.Clone(t.Indexes), slices.Clone(t.Options)
	c.ForeignKeys, c.Checks = slices.Clone(t.ForeignKeys), slices.Clone(t.Checks)
	return &c
}

// Renamed is the definition as RENAME TABLE leaves it: the names that the server made up for constraints follow the
// table's, and so does a foreign key to the table itself.
func (t *Table) Renamed(from, to domain.Name) *Table {
	t = t.Clone()
	for i := range t.ForeignKeys {
		key := &t.ForeignKeys[i]
		if key.Name, _ = FollowTable(key.Name, from.Name, to.Name); key.Parent == from {
			key.Parent = to
		}
	}
	for i := range t.Checks {
		t.Checks[i].Name, _ = FollowTable(t.Checks[i].Name, from.Name, to.Name)
	}
	return t
}

// FollowTable gives the name of a constraint after its table is renamed, and says whether it is one that follows.
func FollowTable(constraint, from, to string) (name string, follows bool) {
	if strings.HasPrefix(constraint, from+"_ibfk_") || strings.HasPrefix(constraint, from+"_chk_") {
		return to + constraint[len(from):], true
	}
	return constraint, false
}

// Sequences lists the sequences that defaults draw on.
func (t *Table) Sequences() (names []domain.Name) {
	for _, column := range t.Columns {
		for c := lexer.Read(column.Default); !c.AtEnd(); c.Next() {
			if c.Accept("NEXTVAL", "(") || c.Accept("LASTVAL", "(") {
				if parts := c.Names("."); len(parts) == 2 {
					names = append(names, domain.Name{Database: parts[0], Name: parts[1]})
				}
			}
		}
	}
	return names
}

// element is any named part of a definition.
type element interface {
	name() string
	text() string
}

func (p Part) name() string       { return p.Name }
func (p Part) text() string       { return p.SQL }
func (k ForeignKey) name() string { return k.Name }
func (k ForeignKey) text() string { return k.SQL() }
func (c Column) name() string     { return c.Name }
func (c Column) text() string     { return join(c.Storage(), c.attributes()) }

func find[E element](list []E, name string) (found E, ok bool) {
	if i := slices.IndexFunc(list, func(e E) bool { return strings.EqualFold(e.name(), name) }); i >= 0 {
		return list[i], true
	}
	return found, false
}

func texts[E element](list []E) []string {
	all := make([]string, len(list))
	for i, e := range list {
		all[i] = e.text()
	}
	return all
}

// Missing returns the indexes, keys or checks of a list that another lacks, or has in another form.
func Missing[E element](list, from []E) []E {
	return slices.DeleteFunc(slices.Clone(list), func(e E) bool {
		other, found := find(from, e.name())
		return found && other.text() == e.text()
	})
}

func sameParts[E element](a, b []E) bool { return len(a) == len(b) && len(Missing(a, b)) == 0 }

func join(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
