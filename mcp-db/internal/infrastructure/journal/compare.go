package journal

import (
	"context"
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
	// withChecksum are those, and the checksum of the set's Others.
	withChecksum changes.Fields
	span         changes.Span
	// copiesLost says that its step took values from a table that is Lost.
	copiesLost bool

	foreignKeys
}

func newSetUndo(u *rowUndo, step *Step, set *rowSet, table *changes.Table) *setUndo {
	s := &setUndo{rowUndo: u, rowSet: set, step: step, table: table, compared: set.Fields}
	if set.format1 != nil {
		s.compared = changes.Fields{set.Fields.Digest()}
	}
	others := set.Key // if one of the Others is gone, any checksum will do
	if !slices.ContainsFunc(set.Others, func(name string) bool { return table.Column(name) == nil }) {
		others = changes.FieldsOf(table.Table, set.Others)
	}
	s.withChecksum = s.compared.WithChecksum(others)
	if _, begun := u.restored[step]; !begun {
		u.restored[step] = slices.Clone(step.Restored)
	}
	return s
}

func (u *setUndo) run(ctx context.Context) error {
	if err := u.findForeignKeys(ctx); err != nil {
		return err
	}
	if len(u.BrokenChecks) > 0 { // verify checks the other rows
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
	if err := u.restoreWaiting(ctx, waiting); err != nil || len(u.BrokenChecks) == 0 {
		return err
	}
	return u.tx.Do(ctx, "SET check_constraint_checks=1")
}

// check locks the rows, notes their conflicts, and returns those that can go back.
func (u *setUndo) check(ctx context.Context, entries []*entry) (sound []*entry, err error) {
	if len(entries) == 0 {
		return nil, nil
	}
	keys := changes.ImagesOf(entries, (*entry).place)
	if u.span = nil; u.Operation != changes.Delete {
		if u.span, err = u.table.LockSpan(ctx, u.tx, u.Key, keys); err != nil {
			return nil, err
		}
	}
	var among string
	if u.Operation == changes.Delete {
		among = u.Key.Listed(keys)
	} else {
		among = u.span.Any(u.Key, keys)
	}
	images, err := u.table.Images(ctx, u.tx, u.Key, u.withChecksum, among, keys)
	if err != nil {
		return nil, err
	}
	filled, err := u.filledSince(ctx, keys)
	sound = make([]*entry, 0, len(entries))
	for i, e := range entries {
		found := images[i] != ""
		if found && err == nil {
			e.present, err = u.withChecksum.Cells(images[i])
		}
		switch {
		case err != nil:
			return nil, err
		case u.isStuck(e):
			e.present = nil
			err = u.conflict(ctx, e, Conflict{Reason: "cannot go back before a later statement's change to it has"})
		case e.newKey == "" && found:
			taken := u.differs(": another row has taken its key")
			taken.Overwritten = taken.Overwritten && u.Skipped == 0 // that row may be the change's own, and skipped
			err = u.conflict(ctx, e, taken)
		case e.newKey != "" && !found:
			err = u.conflict(ctx, e, u.differs(": it was deleted"))
		case e.newKey != "" && len(u.overwritten(e)) > 0:
			err = u.conflict(ctx, e, u.differs(""))
		case filled[e.newKey] != "":
			err = u.conflict(ctx, e, Conflict{Reason: fmt.Sprintf(
				"cannot go back: column %q was added since, and its value would be lost with the row",
				filled[e.newKey])})
		case u.mayBeOnlyCopy(e):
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

// wrote reports whether the change gave one of a row's compared fields its value, or took it away with the row.
func (u *setUndo) wrote(e *entry, field int) bool {
	return e.oldKey == "" || e.newKey == "" || !e.expected[field].Same(e.written[field]) ||
		u.Concealed && domain.HasName(u.Changed, u.compared[field].Name)
}

// overwritten returns the compared fields that the change wrote, and that someone has changed since.
// The server's own columns follow the others, and are no conflict.
func (u *setUndo) overwritten(e *entry) (fields []int) {
	for i := range min(len(u.compared), len(e.present)) {
		if f := &u.compared[i]; !f.Computed && !f.OnUpdate && u.wrote(e, i) && !e.present[i].Same(e.written[i]) {
			fields = append(fields, i)
		}
	}
	return fields
}

// chooseFields gives a deleted row all its values back, and an updated one those that are still as it wrote them.
// If someone has written to the row since, the time that the server stamped on it is theirs too, and stays.
func (u *setUndo) chooseFields(e *entry) {
	if e.oldKey == "" {
		return
	}
	touched := !slices.EqualFunc(e.present, e.written, changes.Cell.Same)
	var room [64]byte
	restores := room[:0]
	for i := range u.compared {
		f := &u.compared[i]
		theirs := touched && f.OnUpdate && !domain.HasName(u.Changed, f.Name)
		restores = append(restores, 0)
		if e.newKey == "" || u.wrote(e, i) && e.present[i].Same(e.written[i]) && !theirs {
			restores[i] = 1
		}
	}
	e.restores = string(restores)
}

// writes reports whether restoring a row writes one of the set's fields.
func (u *setUndo) writes(e *entry, field int) bool {
	f := &u.Fields[field]
	if u.format1 != nil {
		return !f.Computed && (e.newKey == "" || domain.HasName(u.Changed, f.Name))
	}
	return !f.Computed && e.restores[field] == 1
}
