package repository

import (
	"maps"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/dbpool"
)

// foreignRestoration puts back the rows of other programs' tables. It writes a row only
// beneath one that it has just added, so a file cannot reach any table that it pleases.
type foreignRestoration struct {
	*restoration
	// added maps each value that a foreign key may refer to in an added row to what it is now.
	added map[string]domain.Cell
}

type foreignRow struct {
	table tableName
	row   domain.Row
	// refusal is why the database last turned the row down.
	refusal error
}

func reference(table tableName, column string, cell domain.Cell) string {
	return identity(table, domain.Row{column: cell})
}

// note records an added row, whose column numbered went from the value old to now.
func (f *foreignRestoration) note(table tableName, row domain.Row, numbered string, old, now int64) {
	if len(f.archive.Tables) == 0 {
		return
	}
	for _, key := range f.keys {
		if cell, ok := row[key.referenced[0]]; ok && key.parent == table {
			f.added[reference(table, key.referenced[0], cell)] = cell
		}
	}
	if numbered != "" {
		f.added[reference(table, numbered, domain.Cell{Value: old})] = domain.Cell{Value: now}
	}
}

// relink gives a row with its references as they are now, and whether one with the given delete rule leads to an added row.
func (f *foreignRestoration) relink(table tableName, row domain.Row, onDelete string) (linked domain.Row, beneathAdded bool) {
	linked = maps.Clone(row)
	for _, key := range f.keys {
		cell, present := row[key.columns[0]]
		if key.table != table || !present || cell.Value == nil {
			continue
		}
		id, isNumber := cell.Value.(int64)
		if now, ok := f.added[reference(key.parent, key.referenced[0], cell)]; ok {
			linked[key.columns[0]], beneathAdded = now, beneathAdded || key.onDelete == onDelete
		} else if isNumber && key.parent == tasksTable && key.referenced[0] == "id" && (f.ids[id] != 0 || !f.home) {
			// A task that is not here becomes 0, which the foreign key refuses. Its old number may be another task's.
			linked[key.columns[0]] = domain.Cell{Value: f.ids[id]}
		}
	}
	return linked, beneathAdded
}

func (f *foreignRestoration) store() error {
	if err := f.tx.session.flush(); err != nil || len(f.tasks) == 0 {
		return err
	}
	var pending []foreignRow
	tables := map[string]tableName{}
	for _, key := range f.keys {
		tables[key.table.String()] = key.table
	}
	for _, archived := range f.archive.Tables {
		table, ok := tables[archived.Name]
		if !ok {
			f.warn("left out %d rows of the table %s, which this store lacks", len(archived.Rows)+len(archived.Unlinked), archived.Name)
			continue
		}
		for _, row := range archived.Rows {
			pending = append(pending, foreignRow{table: table, row: row})
		}
	}
	if err := f.insertAll(pending); err != nil {
		return err
	}
	for _, archived := range f.archive.Tables {
		for _, unlinked := range archived.Unlinked {
			if err := f.link(tables[archived.Name], unlinked); err != nil {
				return err
			}
		}
	}
	return nil
}

// insertAll goes round until no more rows go in, since rows may refer to one another in any order.
func (f *foreignRestoration) insertAll(pending []foreignRow) error {
	for before := -1; len(pending) != before; {
		before = len(pending)
		var left []foreignRow
		for _, row := range pending {
			if linked, beneathAdded := f.relink(row.table, row.row, "CASCADE"); beneathAdded {
				if row.refusal = f.insert(row.table, row.row, linked); row.refusal == nil {
					f.report.OtherRows++
					continue
				} else if !violatesConstraint(row.refusal) {
					return row.refusal
				}
			}
			left = append(left, row)
		}
		pending = left
	}
	for _, row := range pending {
		if row.refusal != nil {
			f.warn("left out a row of %s, which the backup still holds: %v", row.table, row.refusal)
		}
	}
	return nil
}

func (f *foreignRestoration) insert(table tableName, archived, linked domain.Row) error {
	columns, err := f.columnsOf(table)
	if err != nil {
		return err
	}
	try := func() (int64, error) {
		var row record
		if err := f.addColumns(table, &row, linked); err != nil {
			return 0, err
		}
		return f.tx.insert(table.quoted(), row)
	}
	_, err = try()
	numbered := slices.IndexFunc(columns, func(c column) bool { return c.numbered })
	if err == nil || f.home || numbered < 0 || !violatesConstraint(err) {
		if err == nil {
			f.note(table, archived, "", 0, 0)
		}
		return err
	}
	// The row comes from another store, and its number may be taken here.
	name := columns[numbered].name
	old, _ := archived[name].Value.(int64)
	linked[name] = domain.Cell{}
	id, err := try()
	if err == nil {
		f.note(table, archived, name, old, id)
	}
	return err
}

// link gives a row the reference that it lost, unless it has another by now.
func (f *foreignRestoration) link(table tableName, unlinked domain.UnlinkedRow) error {
	linked, beneathAdded := f.relink(table, unlinked.Reference, "SET NULL")
	// In another store the same key may be another row's.
	if !beneathAdded || !f.home || len(unlinked.Key) == 0 {
		return nil
	}
	var set conditions
	unset := maps.Clone(unlinked.Key)
	for _, name := range slices.Sorted(maps.Keys(linked)) {
		unset[name] = domain.Cell{}
		set.add(dbpool.QuoteName(name)+" = ?", linked[name].Value)
	}
	where := matching(unset)
	return f.tx.send("UPDATE "+table.quoted()+" SET "+set.list()+" WHERE "+where.String(), set.with(where.args...)...)
}

// violatesConstraint reports whether the database refused just the statement, and the transaction goes on.
func violatesConstraint(err error) bool {
	const notNull, noDefault, noParent = 1048, 1364, 1452
	return sqliteCode(err)&primaryCode == sqlite3.SQLITE_CONSTRAINT ||
		slices.Contains([]uint16{dbpool.ErrDuplicateKey, notNull, noDefault, noParent}, dbpool.Number(err))
}
