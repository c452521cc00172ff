package journal

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// setUndo undoes one set of rows.
type setUndo struct {
	*rowUndo
	*rowSet
	step  *Step
	table *changes.Table // as it is now
	// compared are the fields by which a row is found unchanged, and later found restored.
	compared changes.Fields
	span     changes.Span

	foreignKeys
}

func newSetUndo(u *rowUndo, step *Step, set *rowSet, table *changes.Table) *setUndo {
	s := &setUndo{rowUndo: u, rowSet: set, step: step, table: table, compared: set.Fields}
	if set.format1 != nil {
		s.compared = changes.Fields{set.Fields.Digest()}
	}
	if _, begun := u.restored[step]; !begun {
		u.restored[step] = slices.Clone(step.Restored)
	}
	return s
}

// entry is one row of a set. A row that the change inserted has no old key, and one that it deleted no new key.
type entry struct {
	number         int
	oldKey, newKey changes.Image
	old            []changes.Cell // of the set's fields
	// Of the compared fields: before the change, after it, and now.
	expected, written, present []changes.Cell
	// restores has a 1 for each compared field that goes back.
	restores string
	// failure says why the last try did not restore it. It is errDiffers or the server's error.
	failure error
	// onlyComputed says that it differed only in generated columns.
	onlyComputed bool
}

func (u *setUndo) run(ctx context.Context) error {
	if u.BrokeCheck {
		if err := u.tx.Do(ctx, "SET check_constraint_checks=0"); err != nil {
			return err
		}
	}
	var waiting []*entry
	for _, batch := range slices.Backward(u.Batches) {
		entries, err := u.load(ctx, batch)
		if err == nil {
			entries, err = u.check(ctx, entries)
		}
		if err == nil {
			entries, err = u.restore(ctx, entries)
		}
		if err != nil {
			return err
		}
		waiting = append(waiting, entries...)
	}
	if err := u.restoreWaiting(ctx, waiting); err != nil || !u.BrokeCheck {
		return err
	}
	return u.tx.Do(ctx, "SET check_constraint_checks=1")
}

// load returns the rows of a batch that are left to undo, the last one first.
func (u *setUndo) load(ctx context.Context, batch rowBatch) (entries []*entry, err error) {
	if u.format1 != nil {
		entries, err = u.loadFormat1(ctx, batch)
	} else {
		entries, err = u.loadBatch(ctx, batch)
	}
	slices.Reverse(entries)
	return slices.DeleteFunc(entries, func(e *entry) bool {
		if u.excluded[u.step].has(e.number) {
			u.skip(e)
			return true
		}
		unchanged := e.oldKey == e.newKey && slices.EqualFunc(e.expected, e.written, changes.Cell.Same)
		return unchanged || u.step.Restored.has(e.number)
	}), err
}

func (u *setUndo) loadBatch(ctx context.Context, batch rowBatch) ([]*entry, error) {
	after, err := u.loadStates(ctx, batch.After, batch.Rows)
	before := make([]changes.State, len(after))
	if err == nil && u.Operation != changes.Insert {
		before, err = u.loadStates(ctx, batch.Before, batch.Rows)
	}
	if err != nil {
		return nil, err
	}
	all, entries := make([]entry, batch.Rows), make([]*entry, batch.Rows)
	for i := range all {
		e := &all[i]
		e.number, e.oldKey, e.newKey, entries[i] = batch.First+i, before[i].Key, after[i].Key, e
		if e.oldKey != "" {
			e.old, err = u.Fields.Cells(before[i].Image)
		}
		if e.expected = e.old; err == nil && e.newKey != "" {
			e.written, err = u.Fields.Cells(after[i].Image)
		}
		if err != nil {
			return nil, err
		}
	}
	seq := batch.Large
	for field := 0; field < len(u.Fields) && batch.Large > 0; field++ {
		for _, e := range entries {
			if e.old != nil && !e.old[field].Whole() {
				e.old[field].Stored = fmt.Sprintf("(SELECT before_image FROM %s WHERE id=%d AND seq=%d)",
					u.record.table.Quoted(), u.record.ID, seq)
				seq++
			}
		}
	}
	return entries, nil
}

func (u *setUndo) loadStates(ctx context.Context, span seqSpan, count int) ([]changes.State, error) {
	var packed []byte
	query := fmt.Sprintf("SELECT before_image FROM %s WHERE id=%d AND seq BETWEEN %d AND %d ORDER BY seq",
		u.record.table.Quoted(), u.record.ID, span.From, span.From+span.Count-1)
	err := u.tx.Each(ctx, query, func(row []sql.RawBytes) error {
		packed = append(packed, row[0]...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return unpackStates(packed, count)
}

// place is the key at which a row is now, or at which it will return.
func (e *entry) place() changes.Image {
	if e.newKey == "" {
		return e.oldKey
	}
	return e.newKey
}

func keysOf(entries []*entry, key func(*entry) changes.Image) []changes.Image {
	keys := make([]changes.Image, len(entries))
	for i, e := range entries {
		keys[i] = key(e)
	}
	return keys
}

// read locks the rows with some keys, and returns the images of their compared fields.
func (u *setUndo) read(ctx context.Context, keys []changes.Image) ([]changes.Image, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	return u.table.Images(ctx, u.tx, u.Key, u.compared, u.span.Any(u.Key, keys), keys)
}

// check locks the rows, notes their conflicts, and returns those that can go back.
func (u *setUndo) check(ctx context.Context, entries []*entry) (sound []*entry, err error) {
	keys := keysOf(entries, (*entry).place)
	if u.span = nil; u.Operation != changes.Delete {
		if u.span, err = u.table.LockSpan(ctx, u.tx, u.Key, keys); err != nil {
			return nil, err
		}
	}
	var images []changes.Image
	if u.Operation == changes.Delete && len(keys) > 0 {
		images, err = u.table.Images(ctx, u.tx, u.Key, u.compared, u.Key.Listed(keys), keys)
	} else {
		images, err = u.read(ctx, keys)
	}
	if err != nil {
		return nil, err
	}
	filled, err := u.filledSince(ctx, keys)
	sound = make([]*entry, 0, len(entries))
	for i, e := range entries {
		found := images[i] != ""
		if found && err == nil {
			e.present, err = u.compared.Cells(images[i])
		}
		switch {
		case err != nil:
			return nil, err
		case u.isStuck(e):
			e.present = nil
			err = u.conflict(ctx, e, Conflict{Reason: "cannot go back before a later statement's change to it has"})
		case e.newKey == "" && found:
			err = u.conflict(ctx, e, Conflict{Reason: "has changed since: another row has taken its key"})
		case e.newKey != "" && !found:
			err = u.conflict(ctx, e, Conflict{Reason: "has changed since: it was deleted"})
		case e.newKey != "" && len(u.overwritten(e)) > 0:
			err = u.conflict(ctx, e, Conflict{Reason: changedSince + u.retyped()})
		case filled[e.newKey] != "":
			err = u.conflict(ctx, e, Conflict{Reason: fmt.Sprintf(
				"cannot go back: column %q was added since, and its value would be lost with the row",
				filled[e.newKey])})
		case e.newKey != "" && u.onlyCopies:
			err = u.conflict(ctx, e, Conflict{Reason: "stays: it may hold the only copy of a skipped row's values"})
		default:
			u.chooseFields(e)
			sound = append(sound, e)
		}
	}
	if err == nil {
		err = u.sample(ctx, sound)
	}
	return sound, err
}

// overwritten returns the compared fields that the change wrote, and that someone has changed since.
// The server's own columns follow the others, and are no conflict.
func (u *setUndo) overwritten(e *entry) (fields []int) {
	for i, present := range e.present {
		if f := &u.compared[i]; !f.Computed && !f.OnUpdate && !present.Same(e.written[i]) &&
			(e.oldKey == "" || !e.expected[i].Same(e.written[i])) {
			fields = append(fields, i)
		}
	}
	return fields
}

// chooseFields gives a deleted row all its values back, and an updated one those that are still as it wrote them.
func (u *setUndo) chooseFields(e *entry) {
	if e.oldKey == "" {
		return
	}
	var room [64]byte
	restores := room[:0]
	for i := range u.compared {
		restores = append(restores, 0)
		if e.newKey == "" || !e.expected[i].Same(e.written[i]) && e.present[i].Same(e.written[i]) {
			restores[i] = 1
		}
	}
	e.restores = string(restores)
}

// writes reports whether restoring a row writes one of the set's fields.
func (u *setUndo) writes(e *entry, field int) bool {
	f := &u.Fields[field]
	if u.format1 != nil {
		return !f.Computed && (e.newKey == "" || domain.HasName(u.format1.Changed, f.Name))
	}
	return !f.Computed && e.restores[field] == 1
}
