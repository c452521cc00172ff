package journal

import (
	"context"
	"database/sql"
	"iter"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// foreignKeys is what a set's undo gathers, to check afterwards what the server was told not to.
type foreignKeys struct {
	// returned are the rows that were updated or inserted again, by their old key. Each may now lack its parent.
	returned []rowValue
	// vanished holds, for each foreign key that points to the table, the values that rows had before the undo.
	vanished map[string][]rowValue
	// displaced are the deleted rows that cannot return. Their children must not return to a row in their place.
	displaced []*entry
}

type rowValue struct {
	number     int
	key, value changes.Image
}

func (u *setUndo) noteRestored(e *entry) {
	marks := u.restored[u.step]
	marks.add(e.number)
	u.restored[u.step], u.Restored = marks, u.Restored+1
	if e.oldKey != "" && len(u.table.ForeignKeys) > 0 {
		u.returned = append(u.returned, rowValue{number: e.number, key: changes.Image(strings.Clone(string(e.oldKey)))})
	}
}

// written names the columns that the set's undo may write.
func (u *setUndo) written() []string {
	if u.format1 != nil && u.Operation == changes.Update {
		return u.format1.Changed
	}
	return u.Fields.Names()
}

// references are the foreign keys whose parents the set's undo may take away.
func (u *setUndo) references(ctx context.Context) ([]changes.Reference, error) {
	if u.Operation == changes.Delete || !u.table.Indexed(u.written()) {
		return nil, nil
	}
	references, err := u.tx.ReferencesTo(ctx, u.table.ID())
	return slices.DeleteFunc(slices.Clone(references), func(r changes.Reference) bool {
		return !r.Touches(u.written())
	}), err
}

// noteParentValues must run before the rows are restored.
func (u *setUndo) noteParentValues(ctx context.Context, entries []*entry) error {
	references, err := u.references(ctx)
	if err != nil || len(references) == 0 || len(entries) == 0 || entries[0].failure != nil { // a later pass
		return err
	}
	numbers := make(map[changes.Image]int, len(entries))
	for _, e := range entries {
		numbers[e.newKey] = e.number
	}
	if u.vanished == nil {
		u.vanished = map[string][]rowValue{}
	}
	for _, r := range references {
		if r.Hidden {
			return refusal("a table that the account may not read refers to table %q, and may depend on the rows; "+
				"grant SELECT on it", u.table.Name)
		}
		fields := changes.FieldsOf(u.table.Table, r.ParentColumns)
		condition := u.span.Any(u.Key, keysOf(entries, (*entry).place))
		err := u.table.Lock(ctx, u.tx, u.Key, condition, fields.Select(),
			func(key changes.Image, row []sql.RawBytes) error {
				hasNull := slices.ContainsFunc(row, func(cell sql.RawBytes) bool { return cell == nil })
				if !hasNull && !u.Adopted[r.ID()].has(numbers[key]) {
					u.vanished[r.ID()] = append(u.vanished[r.ID()], rowValue{numbers[key], key, fields.PackKey(row)})
				}
				return nil
			})
		if err != nil {
			return err
		}
	}
	return nil
}

// checkForeignKeys excludes the restored rows that break a foreign key, and counts them.
func (u *rowUndo) checkForeignKeys(ctx context.Context) (broken int64, err error) {
	for _, set := range u.sets {
		exclude := func(row rowValue, c Conflict, fields changes.Fields, value changes.Image) (err error) {
			marks := u.excluded[set.step]
			if marks.has(row.number) || !u.restored[set.step].has(row.number) {
				return nil
			}
			marks.add(row.number)
			if u.excluded[set.step], broken = marks, broken+1; len(u.Conflicts) >= maxConflicts {
				return nil
			}
			if c.Values, err = changes.ShowRow(ctx, u.tx, fields, value, nil, nil, nil); err != nil {
				return err
			}
			return set.describe(ctx, row.key, c)
		}
		if err := set.checkChildren(ctx, exclude); err != nil {
			return 0, err
		}
		if err := set.checkParents(ctx, exclude); err != nil {
			return 0, err
		}
	}
	return broken, nil
}

// excluder takes a row, and the value of the foreign key that it breaks.
type excluder func(row rowValue, c Conflict, fields changes.Fields, value changes.Image) error

// inBatches cuts rows into as many as one check names.
func inBatches(rows []rowValue) iter.Seq[[]rowValue] {
	const rowsPerCheck = 1000
	return changes.Chunks(rows, rowsPerCheck, func(row rowValue) int { return 2*len(row.key) + 3*len(row.value) })
}

// checkChildren finds the rows that others have come to refer to.
func (u *setUndo) checkChildren(ctx context.Context, exclude excluder) error {
	references, err := u.references(ctx)
	for _, r := range references {
		for rows := range inBatches(u.vanished[r.ID()]) {
			if err == nil {
				err = u.checkChildrenOf(ctx, r, rows, exclude)
			}
		}
	}
	return err
}

func (u *setUndo) checkChildrenOf(ctx context.Context, r changes.Reference, rows []rowValue, exclude excluder) error {
	child, err := u.tx.Open(ctx, r.Child)
	if err != nil {
		return err
	}
	fields := changes.FieldsOf(child.Table, r.Columns)
	values := make([]changes.Image, len(rows))
	for i, row := range rows {
		values[i] = row.value
	}
	// The server says which value each orphan has, since its collation may take different bytes for the same.
	place := "DISTINCT " + changes.BatchOf(values, fields.Equal).Place()
	var needed []rowValue
	note := func(cells []sql.RawBytes) error {
		at, err := strconv.Atoi(string(cells[0]))
		needed = append(needed, rows[at])
		return err
	}
	err = r.Orphans(ctx, u.tx, place, child.Using(r.Columns), fields.Any(values), len(rows), note)
	conflict := Conflict{Reason: "cannot go back: other rows have come to refer to it", Child: r.Child}
	for _, row := range needed {
		if err == nil {
			err = exclude(row, conflict, fields, row.value)
		}
	}
	return err
}

// checkParents finds the restored rows whose parent is gone, or is another row now.
func (u *setUndo) checkParents(ctx context.Context, exclude excluder) error {
	for _, key := range u.table.ForeignKeys {
		wasBroken := slices.ContainsFunc(u.sets, func(other *setUndo) bool {
			return other.Name == u.Name && slices.Contains(other.Dangling, key.Name)
		})
		if wasBroken || !changes.Overlap(key.Columns, u.written()) {
			continue
		}
		for rows := range inBatches(u.returned) {
			if err := u.checkParentsOf(ctx, key, rows, exclude); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *setUndo) checkParentsOf(ctx context.Context, key domain.ForeignKey, rows []rowValue, exclude excluder) error {
	keys := make([]changes.Image, len(rows))
	for i, row := range rows {
		keys[i] = row.key
	}
	fields, among := changes.FieldsOf(u.table.Table, key.Columns), u.Key.Any(keys)
	orphans := map[changes.Image]changes.Image{}
	columns, hint := slices.Concat(u.Key, fields).Select(), u.table.Using(u.Key.Names())
	note := func(cells []sql.RawBytes) error { //nolint:unparam // a visitor may fail
		orphans[u.Key.PackKey(cells)] = fields.PackKey(cells[len(u.Key):])
		return nil
	}
	r := changes.Reference{ForeignKey: key, Child: u.table.ID()}
	err := r.Orphans(ctx, u.tx, columns, hint, among, len(rows), note)
	for displaced := range slices.Chunk(u.displacedParents(key), changes.BatchSize) {
		if err == nil {
			query := "SELECT " + columns + " FROM " + u.table.By(u.Key) + " WHERE " + among + " AND " + displaced.Any()
			err = u.tx.Each(ctx, query, note)
		}
	}
	conflict := Conflict{Reason: "cannot return: it would refer to a row that is gone"}
	for _, row := range rows {
		if value, found := orphans[row.key]; found && err == nil {
			err = exclude(row, conflict, fields, value)
		}
	}
	return err
}

// displacedParents are the conditions that a foreign key refers to a deleted row that cannot return.
func (u *setUndo) displacedParents(key domain.ForeignKey) (conditions changes.Batch) {
	for _, parents := range u.sets {
		if !changes.SameTable(u.tx.Session, parents.Name, key.Parent) {
			continue
		}
		for _, e := range parents.displaced {
			var terms []string
			for i, f := range parents.Fields {
				if at := slices.Index(key.ParentColumns, f.Name); at >= 0 {
					terms = append(terms, domain.QuoteName(key.Columns[at])+"="+f.Literal(e.old[i]))
				}
			}
			if len(terms) == len(key.Columns) {
				conditions = append(conditions, strings.Join(terms, " AND "))
			}
		}
	}
	return conditions
}
