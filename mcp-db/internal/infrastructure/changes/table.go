package changes

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Table is a table whose definition and triggers cannot change until the transaction ends.
type Table struct {
	*domain.Table
	Key      Fields // empty if nothing identifies a row
	Fields   Fields
	Triggers []Trigger
	partial  bool // the account may not read all of it
}

// Open describes a table and holds its metadata lock, in one round trip.
func (tx *Tx) Open(ctx context.Context, name domain.Name) (*Table, error) {
	const definitionColumns, viewColumns = 2, 4
	t := &Table{}
	var definition string
	var view bool
	// Naming the table takes the lock, and tests the right to read every column.
	statements := triggersQuery(name) + " AND NOT EXISTS (SELECT 1 FROM (SELECT * FROM " + name.Quoted() + ") whole WHERE FALSE);SHOW CREATE TABLE " + name.Quoted()
	err := tx.Each(ctx, statements, func(row []sql.RawBytes) error {
		if view = view || len(row) == viewColumns; view || len(row) == definitionColumns {
			definition = string(row[1])
		} else {
			t.Triggers = append(t.Triggers, scanTrigger(name, row))
		}
		return nil
	})
	if t.partial = dbpool.LacksPrivilege(err); t.partial {
		t.Table, err = tx.Table(ctx, name.Database, name.Name)
	} else if err == nil {
		t.Table, err = tx.TableAs(ctx, name, definition, view)
	}
	if err != nil {
		return nil, err
	}
	t.Key, t.Fields = layoutOf(t.Table)
	return t, nil
}

// layoutOf leaves out virtual columns, which hold nothing, and the period of a system-versioned
// table, which no write can set. Short values come first, so the start of an image holds them all.
func layoutOf(t *domain.Table) (key, fields Fields) {
	for _, c := range t.Key() {
		if !t.Versioned || !c.Generated() {
			key = append(key, fieldOf(c))
		}
	}
	for i := range t.Columns {
		if c := &t.Columns[i]; !c.Generated() || !t.Versioned && !c.Virtual() {
			fields = append(fields, fieldOf(c))
		}
	}
	slices.SortStableFunc(fields, func(a, b Field) int { return a.bulk() - b.bulk() })
	return key, fields
}

// Transactional reports whether a change to the table can be rolled back.
func (t *Table) Transactional() bool { return strings.EqualFold(t.Engine, "InnoDB") }

// Obstacle says why no change to the table's rows could be undone, if that is so.
func (t *Table) Obstacle() Obstacle {
	switch {
	case t.partial:
		return Obstaclef("the account may not read every column of table %q", t.Name)
	case !t.Transactional():
		return Obstaclef("table %q uses the %s engine, which has no transactions", t.Name, t.Engine)
	case len(t.Key) == 0:
		return Obstaclef("table %q has no primary key, and no unique key on NOT NULL columns", t.Name)
	}
	return ""
}

// FieldsOf returns the fields of the named columns, all of which the table has.
func FieldsOf(t *domain.Table, names []string) Fields {
	fields := make(Fields, len(names))
	for i, name := range names {
		fields[i] = fieldOf(t.Column(name))
	}
	return fields
}

// Lookup selects from the rows that the items name, and visits each with its item.
func Lookup[Item any](ctx context.Context, tx *Tx, table domain.Name, items []Item, condition func(Item) string,
	columns string, visit func(item Item, row []sql.RawBytes) error,
) error {
	for some := range slices.Chunk(items, BatchSize) {
		batch := BatchOf(some, condition)
		query := "SELECT " + batch.Place() + "," + columns + " FROM " + table.Quoted() + " WHERE " + batch.Any() + tx.ForUpdate()
		err := tx.Each(ctx, query, func(row []sql.RawBytes) error { return visitPlace(some, row, visit) })
		if err != nil {
			return err
		}
	}
	return nil
}

// visitPlace visits a row that starts with a Batch.Place.
func visitPlace[Item any](items []Item, row []sql.RawBytes, visit func(item Item, row []sql.RawBytes) error) error {
	place, err := strconv.Atoi(string(row[0]))
	if err != nil {
		return err
	}
	return visit(items[place], row[1:])
}

// CheckJSON finds MySQL JSON values that their own text does not reproduce: those that hold a
// DECIMAL, a date or binary data.
func (p *Part) CheckJSON(ctx context.Context, tx *Tx) error {
	for _, f := range p.Fields {
		if f.Form != formJSON || f.Computed || !p.Has(Delete) && !domain.HasName(p.Changed, f.Name) {
			continue
		}
		again := f.FromBytes(f.bytes())
		same := f.Quoted() + "<=>" + again + " AND " + f.bytes() + "<=>CAST(" + again + " AS BINARY)"
		err := Lookup(ctx, tx, p.ID(), p.Rows, p.Before, same, func(_ *Row, row []sql.RawBytes) error {
			if string(row[0]) != "1" {
				return Obstaclef("column %q of table %q holds JSON that its own text does not reproduce", f.Name, p.Name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
