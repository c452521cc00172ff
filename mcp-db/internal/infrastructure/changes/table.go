package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/shared/dbpool"
)

// Table is a table whose definition and triggers cannot change until the transaction ends.
type Table struct {
	*domain.Table
	Key        Fields // empty if nothing identifies a row
	Fields     Fields
	Triggers   []Trigger
	definition string
	partial    bool // the account may not read all of it
	// showsTriggers says that the account is known to see any that the table has.
	showsTriggers bool
	// awaited brings the triggers of a table that was opened without them.
	awaited chan []Trigger
}

// Open describes a table and holds its metadata lock, in one round trip.
func (tx *Tx) Open(ctx context.Context, name domain.Name) (*Table, error) {
	return tx.describe(ctx, name, triggersQuery(name)+" AND NOT EXISTS ")
}

// describe runs a query that ends with the subquery which takes the lock.
func (tx *Tx) describe(ctx context.Context, name domain.Name, query string) (*Table, error) {
	const definitionColumns, viewColumns = 2, 4
	for known, t := range tx.tables {
		if SameTable(tx.Session, known, name) {
			return t, nil
		}
	}
	var triggers []Trigger
	var definition string
	var view bool
	// Naming the table takes the lock, and tests the right to read every column.
	statements := query + "(SELECT 1 FROM (SELECT * FROM " + name.Quoted() + ") whole WHERE FALSE);" +
		"SHOW CREATE TABLE " + name.Quoted()
	err := tx.Each(ctx, statements, func(row []sql.RawBytes) error {
		if view = view || len(row) == viewColumns; view || len(row) == definitionColumns {
			definition = string(row[1])
		} else {
			triggers = append(triggers, scanTriggers(name, row)...)
		}
		return nil
	})
	var described *domain.Table
	partial := dbpool.LacksPrivilege(err)
	if partial {
		described, err = tx.Table(ctx, name.Database, name.Name)
	} else if err == nil {
		described, err = tx.TableAs(ctx, name, definition, view)
	}
	if err != nil {
		return nil, err
	}
	t := Described(described)
	t.Triggers, t.definition, t.partial = triggers, definition, partial
	tx.tables[name] = t
	return t, nil
}

// Described returns a table's key and fields, and knows nothing of its triggers. It leaves out virtual columns,
// which hold nothing, and the period of a system-versioned table, which no write can set.
func Described(described *domain.Table) *Table {
	t := &Table{Table: described}
	for _, c := range described.Key() {
		if !t.Versioned || !c.Generated() {
			t.Key = append(t.Key, fieldOf(c))
		}
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; !c.Generated() || !t.Versioned && !c.Virtual() {
			f := fieldOf(c)
			f.Long = f.mostBytes() > maxCellBytes
			t.Fields = append(t.Fields, f)
		}
	}
	return t
}

// Transactional reports whether a change to the table can be rolled back.
func (t *Table) Transactional() bool { return strings.EqualFold(t.Engine, "InnoDB") }

// Obstacle says why no change to the table's rows could be undone, if that is so.
func (t *Table) Obstacle() Obstacle {
	switch {
	case t.partial:
		return Obstaclef("the account may not read every column of table %q; grant it SELECT on that table", t.Name)
	case !t.Transactional():
		return Obstaclef("table %q uses the %s engine, which has no transactions", t.Name, t.Engine)
	case len(t.Key) == 0:
		return Obstaclef("table %q has no primary key, and no unique key on NOT NULL columns", t.Name)
	}
	return ""
}

// Filled is the condition that a column may hold something else than what the server put there by itself.
// A counter or a time stamp is taken to be the server's. Of any other computed default, that cannot be told.
func (t *Table) Filled(column string) string {
	c, found := definition.Parse(t.definition, t.Database).Column(column)
	switch {
	case !found:
		return "TRUE"
	case c.Generated, c.AutoIncrement, t.Column(column).OnUpdate(), lexer.Read(c.Default).At("CURRENT_TIMESTAMP"):
		return matchesNothing
	case !c.ConstantDefault():
		return "TRUE"
	}
	return c.DiffersFromDefault()
}

// Indexed reports whether any of the columns is in an index, as the target of a foreign key must be.
func (t *Table) Indexed(columns []string) bool {
	return slices.ContainsFunc(t.Indexes, func(index domain.Index) bool {
		return Overlap(columnsOf(index), columns)
	})
}

func columnsOf(index domain.Index) []string {
	return BatchOf(index.Parts, func(part domain.IndexPart) string { return part.Column })
}

// Overlap reports whether two lists of columns have one in common.
func Overlap(columns, others []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return domain.HasName(others, column) })
}

// Using is the hint to find rows by an index that starts with the columns, or "" if the table has none.
// Left to itself, the server scans a table of which a statement names much, and locks every row on its way.
func (t *Table) Using(columns []string) string {
	mayBeDisabled := strings.Contains(t.definition, " IGNORED") || strings.Contains(t.definition, "INVISIBLE */")
	for _, index := range t.Indexes {
		leading := columnsOf(index)[:min(len(columns), len(index.Parts))]
		if index.Type == "BTREE" && slices.EqualFunc(leading, columns, strings.EqualFold) &&
			(index.Name == "PRIMARY" || !mayBeDisabled) {
			return " FORCE INDEX (" + domain.QuoteName(index.Name) + ")"
		}
	}
	return ""
}

// By is the table as SQL, for a statement that finds its rows by some fields.
func (t *Table) By(key Fields) string { return t.Quoted() + t.Using(key.Names()) }

// KeyOrder is the list for an ORDER BY that gives the rows in the order of their key.
func (t *Table) KeyOrder() string {
	return strings.Join(BatchOf(t.Key.Of(t.Quoted()), Field.Quoted), ",")
}

// Lock locks the rows that satisfy a condition on their key, and visits each with that key and more columns.
func (t *Table) Lock(ctx context.Context, tx *Tx, key Fields, where, columns string,
	visit func(key Image, row []sql.RawBytes) error,
) error {
	if columns != "" {
		columns = "," + columns
	}
	query := "SELECT " + key.Select() + columns + " FROM " + t.By(key) + " WHERE " + where + tx.ForUpdate()
	return tx.Each(ctx, query, func(row []sql.RawBytes) error { return visit(key.PackKey(row), row[len(key):]) })
}

// Images locks the rows with some keys, which a condition names, and returns an image for each key.
// It is empty where there is no such row.
func (t *Table) Images(ctx context.Context, tx *Tx, key, fields Fields, where string, keys []Image) ([]Image, error) {
	images := make([]Image, len(keys))
	places := finder{keys: keys}
	err := t.Lock(ctx, tx, key, where, fields.Select(), func(found Image, cells []sql.RawBytes) (err error) {
		at, wanted := places.find(found)
		switch {
		case wanted && images[at] != "":
			err = Obstaclef("the key of table %q does not tell its rows apart", t.Name)
		case wanted:
			images[at], err = fields.Pack(cells)
		}
		return err
	})
	return images, err
}

// finder gives the place of a key in a list. It needs no map while keys are asked for in the list's order,
// or in the opposite one, as they mostly are.
type finder struct {
	keys   []Image
	asked  int
	places map[Image]int
}

func (f *finder) find(key Image) (at int, found bool) {
	if f.asked++; f.asked <= len(f.keys) {
		for _, at := range [2]int{f.asked - 1, len(f.keys) - f.asked} {
			if f.keys[at] == key {
				return at, true
			}
		}
	}
	if f.places == nil {
		f.places = make(map[Image]int, len(f.keys))
		for i, key := range f.keys {
			f.places[key] = i
		}
	}
	at, found = f.places[key]
	return at, found
}

// Span is every key of a table from one to another, in order, while they and the gaps between them are locked.
// With it, rows whose ids have gaps can still be named by a range.
type Span []int64

// LockSpan returns the keys as a Span if they are many, and the table has no other between them.
func (t *Table) LockSpan(ctx context.Context, tx *Tx, key Fields, keys []Image) (Span, error) {
	const fewest, sparsest = 500, 8
	numbers := key.integers(keys)
	if len(numbers) < fewest {
		return nil, nil
	}
	slices.Sort(numbers)
	count, width := int64(len(numbers)), numbers[len(numbers)-1]-numbers[0]
	if width < count || width > sparsest*count {
		return nil, nil
	}
	query := "SELECT COUNT(*) FROM " + t.By(key) + " WHERE " + between(key[0].Quoted(), numbers)
	for _, lock := range []string{"", tx.ForUpdate()} { // first without locks, which others' rows must not get
		var found int64
		if err := tx.GetContext(ctx, &found, query+lock); err != nil || found != count {
			return nil, err
		}
	}
	return numbers, nil
}

// Any is the condition that a row has one of the keys.
func (s Span) Any(key Fields, keys []Image) string { return key.anyAmong(keys, s) }

// Lookup selects from the rows that the items name, each by a condition of its own, and visits each with its item.
func Lookup[Item any](ctx context.Context, tx *Tx, from string, items []Item, condition func(Item) string,
	columns string, visit func(item Item, row []sql.RawBytes) error,
) error {
	for some := range slices.Chunk(items, BatchSize) {
		batch := BatchOf(some, condition)
		query := "SELECT " + batch.Place() + "," + columns + " FROM " + from + " WHERE " + batch.Any() + tx.ForUpdate()
		err := tx.Each(ctx, query, func(row []sql.RawBytes) error {
			place, err := strconv.Atoi(string(row[0]))
			if err != nil {
				return err
			}
			return visit(some[place], row[1:])
		})
		if err != nil {
			return err
		}
	}
	return nil
}
