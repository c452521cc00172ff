package foreign

import (
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Restorer puts back the columns and rows of other programs. It writes a row only beneath
// one that was just added, so a file cannot reach any table that it pleases.
type Restorer struct {
	*Catalogue
	// SameStore is set if the archive's ids are this store's.
	SameStore bool
	// TaskIDs maps the archive's task ids to the store's.
	TaskIDs map[int64]int64
	// Warn is told what is left out.
	Warn func(format string, args ...any)

	// added maps each value that a foreign key may refer to in an added row to what it is now.
	added map[string]domain.Cell
}

type pendingRow struct {
	table Table
	row   domain.Row
	// refusal is why the database last turned the row down.
	refusal error
}

// laxInsert starts an INSERT that takes odd values. MariaDB reads the first comment, and MySQL the second.
const laxInsert = "/*M! SET STATEMENT sql_mode = 'ALLOW_INVALID_DATES' FOR */ " +
	"INSERT /*+ SET_VAR(sql_mode = 'ALLOW_INVALID_DATES') */"

// Insert gives the statement that adds a row: our own values, if it is a shared table, and another program's.
// It warns of those that the table has no column for. Odd values in our own columns go back only into their own store.
func (r *Restorer) Insert(table Table, names []string, values []any, row domain.Row) (string, []any, error) {
	verb := "INSERT"
	for _, name := range slices.Sorted(maps.Keys(row)) {
		columns, err := r.columnsOf(table)
		if err != nil {
			return "", nil, err
		}
		at := slices.IndexFunc(columns, func(c column) bool { return c.Name == name })
		isOdd, cell := at >= 0 && columns[at].isOdd(row[name]), row[name]
		switch own := slices.Index(names, name); {
		case r.isOwn(table, name) && (own < 0 || !isOdd || !r.SameStore):
			continue
		case own >= 0:
			values[own] = cell.Value
		case at >= 0:
			names, values = append(names, dbpool.QuoteName(name)), append(values, cell.Value)
		case cell.Value != nil:
			r.Warn("left out the column %s.%s, which this store lacks", table, name)
		}
		if isOdd && cell.Value != nil {
			verb = laxInsert
		}
	}
	marks := strings.TrimPrefix(strings.Repeat(", ?", len(values)), ", ")
	return verb + " INTO " + table.quoted() + " (" + strings.Join(names, ", ") + ") VALUES (" + marks + ")", values, nil
}

func reference(table Table, column string, cell domain.Cell) string {
	return identity(table, domain.Row{column: cell})
}

// NoteAdded records the values of an added row, beneath which Store may then write.
func (r *Restorer) NoteAdded(table Table, row domain.Row) {
	for column, cell := range row {
		r.note(table, column, cell, cell)
	}
}

// NoteID records that the row of a shared table which had the id old in the archive was added under the id now.
func (r *Restorer) NoteID(table Table, old, now int64) {
	r.note(table, "id", domain.Cell{Value: old}, domain.Cell{Value: now})
}

func (r *Restorer) note(table Table, column string, old, now domain.Cell) {
	if !slices.ContainsFunc(r.keys, func(k foreignKey) bool { return k.parent == table && k.referenced[0] == column }) {
		return
	}
	if r.added == nil {
		r.added = map[string]domain.Cell{}
	}
	r.added[reference(table, column, old)] = now
}

// relink gives a row with its references as they are now, and whether one with the given delete rule leads to an
// added row.
func (r *Restorer) relink(table Table, row domain.Row, onDelete string) (linked domain.Row, beneathAdded bool) {
	linked = maps.Clone(row)
	for _, key := range r.keys {
		cell, present := row[key.columns[0]]
		if key.table != table || !present || cell.Value == nil {
			continue
		}
		id, isNumber := cell.Value.(int64)
		namesTask := isNumber && key.parent == Tasks && key.referenced[0] == "id"
		if now, ok := r.added[reference(key.parent, key.referenced[0], cell)]; ok {
			linked[key.columns[0]], beneathAdded = now, beneathAdded || key.onDelete == onDelete
		} else if namesTask && (r.TaskIDs[id] != 0 || !r.SameStore) {
			// A task that is not here becomes 0, which the foreign key refuses. Its old number may be another task's.
			linked[key.columns[0]] = domain.Cell{Value: r.TaskIDs[id]}
		}
	}
	return linked, beneathAdded
}

// Store puts back the archived rows that belong beneath added ones, and counts those that it inserted.
func (r *Restorer) Store(archived []domain.ArchivedTable) (inserted int, _ error) {
	var pending []pendingRow
	tables := map[string]Table{}
	for _, key := range r.keys {
		tables[key.table.String()] = key.table
	}
	for _, saved := range archived {
		table, ok := tables[saved.Name]
		if !ok {
			r.Warn("left out %d rows of the table %s, which this store lacks",
				len(saved.Rows)+len(saved.Unlinked), saved.Name)
			continue
		}
		for _, row := range saved.Rows {
			pending = append(pending, pendingRow{table: table, row: row})
		}
	}
	inserted, err := r.insertAll(pending)
	if err != nil {
		return 0, err
	}
	for _, saved := range archived {
		for _, unlinked := range saved.Unlinked {
			if err := r.link(tables[saved.Name], unlinked); err != nil {
				return 0, err
			}
		}
	}
	return inserted, nil
}

// insertAll goes round until no more rows go in, since rows may refer to one another in any order.
func (r *Restorer) insertAll(pending []pendingRow) (inserted int, _ error) {
	for before := -1; len(pending) != before; {
		before = len(pending)
		var left []pendingRow
		for _, row := range pending {
			if linked, beneathAdded := r.relink(row.table, row.row, "CASCADE"); beneathAdded {
				if row.refusal = r.insertRenumbering(row.table, row.row, linked); row.refusal == nil {
					inserted++
					continue
				} else if !r.tx.ViolatesConstraint(row.refusal) {
					return 0, row.refusal
				}
			}
			left = append(left, row)
		}
		pending = left
	}
	for _, row := range pending {
		if row.refusal != nil {
			r.Warn("left out a row of %s, which the backup still holds: %v", row.table, row.refusal)
		}
	}
	return inserted, nil
}

// insertRenumbering gives a row from another store a new number if its own is taken here.
func (r *Restorer) insertRenumbering(table Table, archived, linked domain.Row) error {
	columns, err := r.columnsOf(table)
	if err != nil {
		return err
	}
	if _, err = r.insert(table, linked); err == nil {
		r.NoteAdded(table, archived)
		return nil
	}
	numbered := slices.IndexFunc(columns, func(c column) bool { return c.AutoIncrement })
	if r.SameStore || numbered < 0 || !r.tx.ViolatesConstraint(err) {
		return err
	}
	name := columns[numbered].Name
	linked[name] = domain.Cell{}
	id, err := r.insert(table, linked)
	if err == nil {
		r.NoteAdded(table, archived)
		r.note(table, name, archived[name], domain.Cell{Value: id})
	}
	return err
}

func (r *Restorer) insert(table Table, row domain.Row) (id int64, _ error) {
	statement, values, err := r.Insert(table, nil, nil, row)
	if err != nil {
		return 0, err
	}
	return r.tx.Exec(statement, values...)
}

// link gives a row the reference that it lost, unless it has another by now.
func (r *Restorer) link(table Table, unlinked domain.UnlinkedRow) error {
	linked, beneathAdded := r.relink(table, unlinked.Reference, "SET NULL")
	// In another store the same key may be another row's.
	if !beneathAdded || !r.SameStore || len(unlinked.Key) == 0 {
		return nil
	}
	var set []string
	var values []any
	unset := maps.Clone(unlinked.Key)
	for _, name := range slices.Sorted(maps.Keys(linked)) {
		unset[name] = domain.Cell{}
		set, values = append(set, dbpool.QuoteName(name)+" = ?"), append(values, linked[name].Value)
	}
	where, keys := matching(unset)
	statement := "UPDATE " + table.quoted() + " SET " + strings.Join(set, ", ") + " WHERE " + where
	_, err := r.tx.Exec(statement, append(values, keys...)...)
	return err
}
