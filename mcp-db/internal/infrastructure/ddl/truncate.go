package ddl

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// truncate swaps an empty twin in. Where that would change more than the rows, it copies them and truncates:
// triggers cannot move to another database, and the foreign keys of children would follow the old table.
func (a *application) truncate(ctx context.Context) error {
	name := a.Targets[0]
	printed, err := a.printed(ctx, name)
	if err != nil {
		return err
	}
	k, children, err := a.keep(ctx, name)
	if err != nil {
		return err
	}
	if err := a.approve(a.impact); err != nil {
		return err
	}
	twin, err := a.newScratch(ctx)
	if err != nil {
		return err
	}
	// An empty table is truncated under its lock, so that no row can come in unasked.
	k.Copied = len(k.Triggers) > 0 || len(children) > 0 || a.impact.Rows == 0 || !a.makeTwin(ctx, name, twin, printed)
	k.Triggers = nil
	if k.Copied {
		if err := a.checkCopy(ctx, name, printed); err != nil {
			return err
		}
	}
	a.Copies = []keptTable{k}
	if err := a.save(ctx, journal.StepStarted); err != nil {
		return err
	}
	if k.Copied {
		err = a.copyAndTruncate(ctx, printed)
	} else {
		err = a.swapTwinIn(ctx, twin, printed)
	}
	a.rows = a.impact.Rows
	return err
}

// makeTwin reports whether it could make an empty table that is like another in all but its constraints.
func (s *session) makeTwin(ctx context.Context, table, twin domain.Name, printed *definition.Table) bool {
	if printed.Versioned || s.do(ctx, "CREATE TABLE "+twin.Quoted()+" LIKE "+table.Quoted()) != nil {
		return false
	}
	made, err := s.printed(ctx, twin)
	if err != nil {
		return false
	}
	made.ForeignKeys, made.Checks = printed.ForeignKeys, printed.Checks
	return made.Equal(printed)
}

func (a *application) swapTwinIn(ctx context.Context, twin domain.Name, printed *definition.Table) error {
	name, kept := a.Targets[0], a.copyName(1)
	if err := a.unchanged(ctx, name, printed); err != nil {
		return err
	}
	if err := a.moveConstraints(ctx, name, twin, printed); err != nil {
		return err
	}
	if err := a.do(ctx, swap(name, twin, kept)); err != nil {
		_ = a.dropTables(ctx, twin) // it has the names of the constraints
		return err
	}
	return cmp.Or(a.checkUnreferenced(ctx, kept, printed), a.Copies[0].restore(ctx, a.session, name, printed))
}

// moveConstraints takes a table's constraints to the one that is about to take its place, as a name can be used once.
func (s *session) moveConstraints(ctx context.Context, from, to domain.Name, t *definition.Table) error {
	if err := s.detach(ctx, from); err != nil {
		return err
	}
	return s.attach(ctx, to, t.Renamed(from, to))
}

// swap is the statement that gives a table's name to another in one step.
func swap(name, incoming, outgoing domain.Name) string {
	return renameTables(domain.Renaming{From: name, To: outgoing}, domain.Renaming{From: incoming, To: name})
}

func (a *application) copyAndTruncate(ctx context.Context, printed *definition.Table) error {
	name, kept, columns := a.Targets[0], a.copyName(1), stored(a.Copies[0].table())
	if err := a.do(ctx, createHolder(kept, columns)); err != nil {
		return err
	}
	return a.locked(ctx, []domain.Name{name, kept}, nil, func() error {
		if err := cmp.Or(a.unchanged(ctx, name, printed), a.approveLocked(ctx)); err != nil {
			return err
		}
		zone, err := a.zoneFor(ctx, name, columns)
		if err != nil {
			return err
		}
		if err := a.do(ctx, append(zone, copyRows(name, kept, columns), a.own)...); err != nil {
			return err
		}
		return a.runStatement(ctx)
	})
}

func copyRows(from, to domain.Name, columns []definition.Column) string {
	return fmt.Sprintf("INSERT INTO %s (%[2]s) SELECT %[2]s FROM %s", to.Quoted(), list(columns, quoted), from.Quoted())
}

// restoreRows undoes a TRUNCATE.
func (u *undo) restoreRows(ctx context.Context, k *keptTable) error {
	kept, before := u.copyName(k.Copy), k.table()
	k.Copied = k.Copied || u.step.Format == 1
	present, err := u.kindOf(ctx, k.Name)
	if err != nil || !present.isTable() {
		return cmp.Or(err, tableGone(k.Name))
	}
	held, err := u.kindOf(ctx, kept)
	if err != nil || held == nothing && !u.resumed {
		return cmp.Or(err, copyRemoved(k.Name))
	}
	if u.resumed && !k.Copied && !u.options.DryRun { // the constraints may have been on their way to the other table
		if held != nothing {
			err = u.detach(ctx, kept)
		}
		if err = cmp.Or(err, u.attach(ctx, k.Name, before)); err != nil {
			return err
		}
	}
	if held == nothing {
		return nil
	}
	if u.resumed && k.Copied && len(k.Triggers) == 0 && u.sameRows(ctx, k) { // it was not truncated
		return nil
	}
	if swapped, err := u.swapBack(ctx, k); swapped || err != nil {
		return err
	}
	return u.refill(ctx, k)
}

// sameRows reports whether a table is known to hold just what its copy does.
func (u *undo) sameRows(ctx context.Context, k *keptTable) bool {
	columns := stored(k.table())
	same, err := u.any(ctx, "SELECT 1 FROM DUAL WHERE ("+sumOf(k.Name, columns)+")=("+
		sumOf(u.copyName(k.Copy), columns)+")")
	return same && err == nil
}

var errHasRows = errors.New("the table has rows")

// swapBack gives the kept table its name again, if its twin is still empty and as it was made.
func (u *undo) swapBack(ctx context.Context, k *keptTable) (swapped bool, err error) {
	kept, before := u.copyName(k.Copy), k.table()
	if k.Copied || len(k.Triggers) > 0 {
		return false, nil
	}
	now, err := u.exact(ctx, k.Name)
	if err != nil {
		return false, err
	}
	triggers, listing := u.triggerNames(ctx, k.Name, onAny)
	children, finding := u.children(ctx, k.Name, nil)
	filled, err := u.any(ctx, "SELECT 1 FROM "+k.Quoted())
	if err = cmp.Or(listing, finding, err); err != nil || filled || len(triggers)+len(children) > 0 ||
		!now.Equal(before) {
		return false, err
	}
	if err := u.checkReturn(ctx, k); err != nil || u.options.DryRun {
		return true, err
	}
	twin, err := u.newScratch(ctx)
	if err = cmp.Or(err, u.begin(ctx)); err != nil {
		return false, err
	}
	if err = u.moveConstraints(ctx, k.Name, kept, before); err == nil {
		err = u.swapIfEmpty(ctx, k.Name, kept, twin)
	}
	if err == nil {
		u.changed = true
		return true, nil
	}
	if restoring := cmp.Or(u.detach(ctx, kept), u.attach(ctx, k.Name, before)); restoring != nil {
		u.changed = true
		return false, restoring
	}
	if errors.Is(err, errHasRows) || errors.Is(err, errNoFence) {
		return false, nil
	}
	return false, err
}

// swapIfEmpty lets no row in between the look at a table and the swap.
func (u *undo) swapIfEmpty(ctx context.Context, name, incoming, outgoing domain.Name) error {
	checkEmpty := func() error {
		filled, err := u.any(ctx, "SELECT 1 FROM "+name.Quoted())
		if filled {
			return errHasRows
		}
		return err
	}
	if !u.MariaDB {
		return u.locked(ctx, []domain.Name{name, incoming}, nil, func() error {
			if err := checkEmpty(); err != nil {
				return err
			}
			return u.do(ctx, swap(name, incoming, outgoing))
		})
	}
	// MariaDB swaps no locked table.
	return u.fenced(ctx, name, checkEmpty, func(func() error) error {
		return u.do(ctx, swap(name, incoming, outgoing))
	})
}
