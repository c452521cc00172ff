package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// errDiffers means that a row was written, but did not read back as it once was.
var errDiffers = errors.New("the restored row differs")

// isRejection reports whether the server objects to a row, as opposed to failing.
func isRejection(err error) bool {
	const notNull, badGeometry, noPartition, signal, mySQLCheck, mariaDBCheck = 1048, 1416, 1526, 1644, 3819, 4025
	const mariaDBCascadeTooDeep, mySQLCascadeTooDeep, duplicateInChild, duplicateInHiddenChild = 1296, 3008, 1761, 1762
	return slices.Contains([]uint16{
		dbpool.ErrDuplicateKey, notNull, badGeometry, noPartition, signal, mySQLCheck, mariaDBCheck,
		mariaDBCascadeTooDeep, mySQLCascadeTooDeep, duplicateInChild, duplicateInHiddenChild,
	}, dbpool.Number(err)) || changes.BreaksForeignKey(err)
}

// restore puts rows back. It returns the updated ones whose old unique value another row still holds.
func (u *setUndo) restore(ctx context.Context, entries []*entry) (waiting []*entry, err error) {
	if err := u.noteParentValues(ctx, entries); err != nil {
		return nil, err
	}
	if !u.Untried {
		if err := u.writeInSomeZone(ctx, entries); err != nil {
			return nil, err
		}
	}
	for _, e := range entries {
		switch {
		case e.failure == nil:
			u.noteRestored(e)
		case dbpool.Number(e.failure) == dbpool.ErrDuplicateKey && e.newKey != "":
			waiting = append(waiting, e)
		default:
			if err := u.refuse(ctx, e); err != nil {
				return nil, err
			}
		}
	}
	return waiting, nil
}

// restoreWaiting goes back and forth over rows that wait for each other, for as long as any gets through.
func (u *setUndo) restoreWaiting(ctx context.Context, waiting []*entry) error {
	u.span = nil
	for before := -1; len(waiting) != before && len(waiting) > 0; {
		before = len(waiting)
		slices.Reverse(waiting)
		var still []*entry
		for entries := range slices.Chunk(waiting, changes.BatchSize) {
			some, err := u.restore(ctx, entries)
			if err != nil {
				return err
			}
			still = append(still, some...)
		}
		waiting = still
	}
	for _, e := range waiting {
		if err := u.refuse(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (u *setUndo) refuse(ctx context.Context, e *entry) error {
	c := Conflict{Cause: e.failure}
	switch triggers := u.table.TriggersOn(u.Operation.Inverse()); {
	case dbpool.Number(e.failure) == dbpool.ErrDuplicateKey:
		c.Reason = "cannot return: another row now has its unique value"
	case changes.BreaksForeignKey(e.failure):
		c.Reason, c.Cause = "cannot go back: rows that the account may not read have come to refer to it", nil
	case !errors.Is(e.failure, errDiffers):
		c.Reason = fmt.Sprintf("cannot go back: a trigger or constraint of table %q rejects the undo", u.table.Name)
	case len(triggers) > 0:
		c.Reason, c.Cause = fmt.Sprintf("cannot return: trigger %q would alter a restored row of table %q",
			triggers[0].Name, u.table.Name), nil
	default:
		c.Reason, c.Cause = "cannot return: the table would not hold it exactly"+u.retyped(), nil
	}
	return u.conflict(ctx, e, c)
}

// zones are the time zones, as SQL, for rows that do not come back in the session's own. A TIMESTAMP from the hour that
// repeats can only be written in UTC. A stored column that was computed from a TIMESTAMP comes back only in the zone
// of whoever last wrote the row, which may be any.
func zones() []string {
	var zones []string
	for _, minutes := range []int{0, 30, 45} {
		for hours := 0; hours <= 14; hours++ {
			zones = append(zones, fmt.Sprintf("'+%d:%02d'", hours, minutes), fmt.Sprintf("'-%d:%02d'", hours, minutes))
		}
	}
	return zones
}

// writeInSomeZone writes rows, and leaves a failure in those that it could not.
func (u *setUndo) writeInSomeZone(ctx context.Context, entries []*entry) error {
	const unknownZone = 1298 // the servers' ranges differ
	failed, err := u.writeExactly(ctx, entries)
	if err != nil || len(failed) == 0 || !slices.ContainsFunc(u.table.Fields, changes.Field.IsInstant) {
		return err
	}
	if err := u.tx.Do(ctx, "SET @mcp_zone=@@time_zone"); err != nil {
		return err
	}
	for _, zone := range zones() {
		if err = u.tx.Do(ctx, "SET time_zone="+zone); dbpool.Number(err) == unknownZone {
			continue
		}
		if err == nil {
			failed, err = u.writeExactly(ctx, failed)
		}
		if err != nil {
			return err
		}
		if failed = slices.DeleteFunc(failed, func(e *entry) bool { return !e.onlyComputed }); len(failed) == 0 {
			break
		}
	}
	if err := u.tx.Do(ctx, "SET time_zone=@mcp_zone"); err != nil || u.format1 != nil {
		return err
	}
	// An updated row's generated columns may also follow from values that others have changed since.
	failed = slices.DeleteFunc(failed, func(e *entry) bool { return e.newKey == "" })
	for _, e := range failed {
		restores := []byte(e.restores)
		for i, f := range u.compared {
			if f.Computed {
				restores[i] = 0
			}
		}
		e.restores = string(restores)
	}
	_, err = u.writeExactly(ctx, failed)
	return err
}

// writeExactly writes rows and reads them back. It returns those that it left as they were.
func (u *setUndo) writeExactly(ctx context.Context, entries []*entry) (failed []*entry, err error) {
	for len(entries) > 0 {
		if err := u.writeUnlessReferredTo(ctx, entries); err != nil {
			return nil, err
		}
		differs, err := u.verify(ctx, entries)
		if err != nil {
			return nil, err
		}
		good := make([]*entry, 0, len(entries))
		for _, e := range entries {
			if e.failure == nil {
				good = append(good, e)
			} else {
				failed = append(failed, e)
			}
		}
		if !differs {
			break
		}
		if err := u.tx.Do(ctx, "ROLLBACK TO SAVEPOINT writing"); err != nil {
			return nil, err
		}
		entries = good
	}
	return failed, nil
}

// write sends rows in bulk. If the server objects, it sends them one by one, to learn to which.
func (u *setUndo) write(ctx context.Context, entries []*entry, foreignKeys bool) error {
	for _, e := range entries {
		e.failure, e.onlyComputed = nil, false
	}
	var err error
	start := fmt.Sprintf("SET foreign_key_checks=%t;SAVEPOINT writing;", foreignKeys) // sent with the first statement
	for _, alike := range groupAlike(entries) {
		limit := u.Key.ChooseLimit(changes.ImagesOf(alike, (*entry).place))
		if alike[0].oldKey == "" || alike[0].newKey == "" || alike[0].moves() {
			limit = len(alike)
		}
		for some := range changes.Chunks(alike, limit, u.size) {
			if statements := u.statements(some); err == nil && statements != "" {
				err, start = u.tx.Do(ctx, start+statements), ""
			}
		}
	}
	if start != "" {
		return u.tx.Do(ctx, start)
	}
	if !isRejection(err) {
		return err
	}
	if err := u.tx.Do(ctx, "ROLLBACK TO SAVEPOINT writing"); err != nil {
		return err
	}
	for i, e := range entries {
		if statement := u.statements(entries[i : i+1]); statement != "" {
			if e.failure = u.tx.Do(ctx, statement); e.failure != nil && !isRejection(e.failure) {
				return e.failure
			}
		}
	}
	return nil
}

// verify reads back the rows that were written, and marks those that differ.
func (u *setUndo) verify(ctx context.Context, entries []*entry) (differs bool, err error) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool {
		return e.oldKey == "" || e.failure != nil
	})
	if len(entries) == 0 {
		return false, nil
	}
	keys := changes.ImagesOf(entries, func(e *entry) changes.Image { return e.oldKey })
	images, err := u.table.Images(ctx, u.tx, u.Key, u.compared, u.span.Any(u.Key, keys), keys)
	if err == nil && len(u.BrokenChecks) > 0 {
		err = u.table.EachBrokenCheck(ctx, u.tx, u.Key, keys, func(check string, at int) {
			if !u.BrokenChecks[check].has(entries[at].number) {
				entries[at].failure = errors.New("CHECK " + check)
			}
		})
	}
	if err != nil {
		return false, err
	}
	for at, e := range entries {
		cells, err := u.compared.Cells(images[at])
		e.onlyComputed = err == nil && e.failure == nil
		if err != nil { // it is not there
			e.failure = errDiffers
		}
		for i, cell := range cells {
			if e.restores[i] == 1 && !cell.Same(e.expected[i]) {
				e.failure = errDiffers
				e.onlyComputed = e.onlyComputed && (u.compared[i].Computed || u.format1 != nil)
			}
		}
		differs = differs || e.failure != nil
	}
	return differs, nil
}
