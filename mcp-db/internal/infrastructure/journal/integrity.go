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
	// parents are the table's own foreign keys that the set's undo may write.
	parents []changes.Reference
	// referring are the foreign keys whose parents the set's undo may take away.
	referring []changes.Reference
	// askServer says that there may be more of them, in tables that the account may not read.
	askServer bool
}

// orphan is a row's key, or a value, that a foreign key finds no parent for.
type orphan struct {
	foreignKey string // its ID
	image      changes.Image
}

type rowValue struct {
	number     int
	key, value changes.Image
}

func (u *setUndo) noteRestored(e *entry) {
	u.restored.add(u.step, e.number)
	u.Restored++
	if e.oldKey == "" || len(u.parents) == 0 {
		return
	}
	key := changes.Image(strings.Clone(string(e.oldKey)))
	u.returned = append(u.returned, rowValue{number: e.number, key: key})
	for _, r := range u.parents { // the oldest step comes last, and knows how the row was at first
		if u.Orphans[r.Name].has(e.number) || u.format1 != nil && slices.Contains(u.format1.Dangling, r.Name) {
			u.orphans[orphan{r.ID(), key}] = true
		} else if len(u.orphans) > 0 {
			delete(u.orphans, orphan{r.ID(), key})
		}
	}
}

// findForeignKeys finds those that the set's undo could break.
func (u *setUndo) findForeignKeys(ctx context.Context) (err error) {
	written := u.Fields.Names()
	if u.format1 != nil && u.Operation == changes.Update {
		written = u.Changed
	}
	for _, key := range u.table.ForeignKeys {
		if changes.Overlap(key.Columns, written) {
			u.parents = append(u.parents, changes.Reference{ForeignKey: key, Child: u.table.ID()})
		}
	}
	if u.Operation == changes.Delete || !u.table.Indexed(written) {
		return nil
	}
	if u.askServer, err = u.table.CheckChildren(ctx, u.tx, u.Operation.Inverse()); err != nil {
		return err
	}
	references, err := u.tx.ReferencesTo(ctx, u.table.ID())
	u.vanished = map[string][]rowValue{}
	u.referring = slices.DeleteFunc(slices.Clone(references), func(r changes.Reference) bool {
		return r.Hidden || !r.Touches(written)
	})
	return err
}

// writeUnlessReferredTo is write, apart from the rows that an unreadable table refers to. Only the server can tell
// which those are, so the rows are first written with foreign keys on.
func (u *setUndo) writeUnlessReferredTo(ctx context.Context, entries []*entry) error {
	if err := u.write(ctx, entries, u.askServer); err != nil || !u.askServer {
		return err
	}
	failed := slices.ContainsFunc(entries, func(e *entry) bool { return e.failure != nil })
	cascades := slices.ContainsFunc(u.referring, func(r changes.Reference) bool {
		return r.Follows(u.Operation.Inverse())
	})
	if !failed && !cascades { // then the keys made no difference
		return nil
	}
	if err := u.tx.Do(ctx, "ROLLBACK TO SAVEPOINT writing"); err != nil {
		return err
	}
	known := slices.Concat(u.referring, u.parents)
	return u.write(ctx, slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		named := changes.TablesNamedBy(e.failure)
		return changes.BreaksForeignKey(e.failure) && !slices.ContainsFunc(known, func(r changes.Reference) bool {
			return named != nil && changes.SameTable(u.tx.Session, r.Child, named[0])
		})
	}), false)
}

// noteParentValues must run before the rows are restored.
func (u *setUndo) noteParentValues(ctx context.Context, entries []*entry) error {
	laterPass := len(entries) > 0 && entries[0].failure != nil
	if len(u.referring) == 0 || len(entries) == 0 || laterPass {
		return nil
	}
	numbers := make(map[changes.Image]int, len(entries))
	for _, e := range entries {
		numbers[e.newKey] = e.number
	}
	for _, r := range u.referring {
		fields := changes.FieldsOf(u.table.Table, r.ParentColumns)
		condition := u.span.Any(u.Key, changes.ImagesOf(entries, (*entry).place))
		err := u.table.Lock(ctx, u.tx, u.Key, condition, fields.Select(),
			func(key changes.Image, row []sql.RawBytes) error {
				if u.Adopted[r.ID()].has(numbers[key]) {
					u.orphaned[orphan{r.ID(), fields.PackKey(row)}] = true
				} else if !slices.ContainsFunc(row, func(cell sql.RawBytes) bool { return cell == nil }) {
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
			if u.excluded[set.step].has(row.number) || !u.restored[set.step].has(row.number) {
				return nil
			}
			u.excluded.add(set.step, row.number)
			if broken++; len(u.Conflicts) >= maxConflicts {
				return nil
			}
			if c.Values, err = changes.ShowRow(ctx, u.tx, fields, value, nil, nil, nil); err != nil {
				return err
			}
			return set.describe(ctx, row.key, c)
		}
		for _, r := range set.referring {
			for rows := range inBatches(set.vanished[r.ID()]) {
				if err := set.checkChildren(ctx, r, rows, exclude); err != nil {
					return 0, err
				}
			}
		}
		for _, r := range set.parents {
			for rows := range inBatches(set.returned) {
				if err := set.checkParents(ctx, r, rows, exclude); err != nil {
					return 0, err
				}
			}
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
func (u *setUndo) checkChildren(ctx context.Context, r changes.Reference, rows []rowValue, exclude excluder) error {
	child, err := u.tx.Open(ctx, r.Child)
	if err != nil {
		return err
	}
	fields := changes.FieldsOf(child.Table, r.Columns)
	values := changes.ImagesOf(rows, func(row rowValue) changes.Image { return row.value })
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
func (u *setUndo) checkParents(ctx context.Context, r changes.Reference, rows []rowValue, exclude excluder) error {
	keys := changes.ImagesOf(rows, func(row rowValue) changes.Image { return row.key })
	fields, among := changes.FieldsOf(u.table.Table, r.Columns), u.Key.Any(keys)
	orphans := map[changes.Image]changes.Image{}
	columns, hint := slices.Concat(u.Key, fields).Select(), u.table.Using(u.Key.Names())
	note := func(cells []sql.RawBytes) error { //nolint:unparam // a visitor may fail
		orphans[u.Key.PackKey(cells)] = fields.PackKey(cells[len(u.Key):])
		return nil
	}
	err := r.Orphans(ctx, u.tx, columns, hint, among, len(rows), note)
	for displaced := range slices.Chunk(u.displacedParents(r.ForeignKey), changes.BatchSize) {
		if err == nil {
			query := "SELECT " + columns + " FROM " + u.table.By(u.Key) + " WHERE " + among + " AND " + displaced.Any()
			err = u.tx.Each(ctx, query, note)
		}
	}
	conflict := Conflict{Reason: "cannot return: it would refer to a row that is gone"}
	for _, row := range rows {
		value, found := orphans[row.key]
		if found && err == nil && !u.orphans[orphan{r.ID(), row.key}] && !u.orphaned[orphan{r.ID(), value}] {
			err = exclude(row, conflict, fields, value)
		}
	}
	return err
}

// displacedParents are the conditions that a foreign key refers to a deleted row that cannot return.
// Its children must not return to a row in its place.
func (u *setUndo) displacedParents(key domain.ForeignKey) (conditions changes.Batch) {
	for _, parent := range u.displaced {
		if !changes.SameTable(u.tx.Session, parent.set.Name, key.Parent) {
			continue
		}
		var terms []string
		for i, f := range parent.set.Fields {
			if at := slices.Index(key.ParentColumns, f.Name); at >= 0 {
				terms = append(terms, domain.QuoteName(key.Columns[at])+"="+f.Literal(parent.cells[i]))
			}
		}
		if len(terms) == len(key.Columns) {
			conditions = append(conditions, strings.Join(terms, " AND "))
		}
	}
	return conditions
}
