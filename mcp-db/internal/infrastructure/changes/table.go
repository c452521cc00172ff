package changes

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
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
}

// Open describes a table and holds its metadata lock, in one round trip.
func (tx *Tx) Open(ctx context.Context, name domain.Name) (*Table, error) {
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
	statements := triggersQuery(name) + " AND NOT EXISTS (SELECT 1 FROM (SELECT * FROM " + name.Quoted() +
		") whole WHERE FALSE);SHOW CREATE TABLE " + name.Quoted()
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

// Filled returns the condition that a column, added after a time in UTC, may hold something else than what ADD COLUMN
// put there. That is known of a constant default and of the present time, but not of a counter or another expression.
func (t *Table) Filled(ctx context.Context, tx *Tx, column, after string) (string, error) {
	c, found := definition.Parse(t.definition, t.Database).Column(column)
	switch {
	case found && c.Generated:
		return matchesNothing, nil
	case found && c.ConstantDefault():
		return c.DiffersFromDefault(), nil
	case !lexer.Read(c.Default).At("CURRENT_TIMESTAMP"):
		return "TRUE", nil
	}
	// Every row got the time of the ALTER. No stamp is earlier, and the table has dated from then or later.
	var stamp sql.NullString
	column = domain.QuoteName(column)
	err := tx.GetContext(ctx, &stamp, "SELECT MIN("+column+") FROM "+t.Quoted()+
		" WHERE "+column+">=CONVERT_TZ("+string(values.Quote(after))+",'+00:00',@@time_zone) AND "+column+
		"<(SELECT MAX(CREATE_TIME)+INTERVAL 1 SECOND FROM information_schema.TABLES WHERE TABLE_SCHEMA="+
		string(values.Quote(t.Database))+" AND TABLE_NAME="+string(values.Quote(t.Name))+")")
	if !stamp.Valid {
		return "TRUE", err
	}
	return "NOT " + column + "<=>" + string(values.Quote(stamp.String)), nil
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
