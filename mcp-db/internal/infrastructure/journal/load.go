package journal

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// entry is one row of a set. A row that the change inserted has no old key, and one that it deleted no new key.
type entry struct {
	number         int
	oldKey, newKey changes.Image
	old            []changes.Cell // of the set's fields
	// Of the compared fields: before the change, after it, and now. The last two may end with a checksum.
	expected, written, present []changes.Cell
	// restores has a 1 for each compared field that goes back.
	restores string
	// failure says why the last try did not restore it. It is errDiffers or the server's error.
	failure error
	// onlyComputed says that it differed only in generated columns.
	onlyComputed bool
}

// place is the key at which a row is now, or at which it will return.
func (e *entry) place() changes.Image {
	if e.newKey == "" {
		return e.oldKey
	}
	return e.newKey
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
		unchanged := e.oldKey == e.newKey && !u.Concealed &&
			slices.EqualFunc(e.expected, e.written[:len(e.expected)], changes.Cell.Same)
		return unchanged || u.step.Restored.has(e.number)
	}), err
}

func (u *setUndo) loadBatch(ctx context.Context, batch rowBatch) ([]*entry, error) {
	before, after, err := u.loadStates(ctx, batch)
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
			e.written, err = u.withChecksum.Cells(after[i].Image)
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

// loadStates gives an inserted row an empty state from before.
func (u *setUndo) loadStates(ctx context.Context, batch rowBatch) (before, after []changes.State, err error) {
	var packedBefore, packedAfter []byte
	query := fmt.Sprintf("SELECT seq>=%d,before_image FROM %s WHERE id=%d AND (%s OR %s) ORDER BY seq",
		batch.After.From, u.record.table.Quoted(), u.record.ID, batch.Before.condition(), batch.After.condition())
	err = u.tx.Each(ctx, query, func(row []sql.RawBytes) error {
		if string(row[0]) == "1" {
			packedAfter = append(packedAfter, row[1]...)
		} else {
			packedBefore = append(packedBefore, row[1]...)
		}
		return nil
	})
	if err == nil {
		after, err = unpackStates(packedAfter, batch.Rows)
	}
	if err != nil || u.Operation == changes.Insert {
		return make([]changes.State, len(after)), after, err
	}
	before, err = unpackStates(packedBefore, batch.Rows)
	return before, after, err
}
