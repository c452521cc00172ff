package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/shared/dbpool"
)

// alterBack goes in three steps: the old columns, their values, and then the keys and constraints on them.
func (u *undo) alterBack(ctx context.Context) error {
	altered := u.Altered
	if altered == nil || altered.rejected {
		return nil
	}
	if u.options.DryRun {
		table := altered.Table
		if present, err := u.kindOf(ctx, table); err == nil && present == nothing && len(u.Renames) > 0 {
			table = u.Renames[0].To
		}
		return u.checkAlterBack(ctx, table)
	}
	if u.resumed {
		if _, err := u.dropUnseen(ctx, altered.Table); err != nil && dbpool.Number(err) != dbpool.ErrUnknownTable {
			return err
		}
	}
	r, err := u.planReversal(ctx, altered.Table)
	if err != nil {
		return err
	}
	if err := u.restoreColumns(ctx, r); err != nil {
		return err
	}
	if r.values == nil { // an earlier undo may have been cut off with the triggers away
		if err := u.ensureTriggers(ctx, r.table, altered.Triggers); err != nil {
			return err
		}
	}
	now, err := u.exact(ctx, r.table)
	if err != nil {
		return err
	}
	err = u.checkConstraints(ctx, r.table, rowsOf(r.table), newConstraints(r.Want, now), altered.Broken)
	if err != nil {
		return err
	}
	return u.reshape(ctx, r.table, now, r.Want, nil)
}

const errRowTooLarge = 1118

// restoreColumns lets no write in between its look for newer data and its last change.
func (u *undo) restoreColumns(ctx context.Context, r *reversal) (err error) {
	test, kept := u.lossTest(r), u.copyName(1)
	if err := test.prepare(ctx, u.session); err != nil {
		return err
	}
	locks := test.tables()
	if r.values != nil {
		if len(u.Altered.Triggers) == 0 {
			u.Altered.Triggers, err = u.triggersToPause(ctx, r.table, onUpdate)
		}
		if err = cmp.Or(err, r.values.prepare(ctx, u.session, kept)); err != nil {
			return err
		}
		locks = append(locks, kept)
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	if done, err := u.restoreUnseen(ctx, r); done || err != nil {
		return err
	}
	sequences := slices.Concat(r.Want.Sequences(), r.now.Sequences())
	var unlocked []string
	if len(sequences) > 0 && r.values != nil && len(r.values.Lost) > 0 {
		unlocked = append(unlocked, fmt.Sprintf("may overwrite what is written to a column of table %q just as it "+
			"comes back, since a table that draws on a sequence cannot stay locked", r.table.Name))
	}
	check := func() error {
		lossy, err := test.run(ctx, u.session)
		if err != nil {
			return err
		}
		return u.approveLosses(ctx, r, lossy, unlocked...)
	}
	alter := func(clauses string) error {
		err := u.checking(ctx, u.ChecksKeys, alterTable(r.table, clauses)...)
		u.changed = u.changed || err == nil
		return err
	}
	refill := func() error { return u.putValuesBack(ctx, r) }
	all := func() error {
		if err := check(); err != nil {
			return err
		}
		err := alter(r.first())
		if dbpool.Number(err) == errRowTooLarge { // Dropped columns keep their room until the table is rebuilt.
			err = alter(r.first() + ", FORCE")
		}
		if err != nil {
			return err
		}
		return refill()
	}
	switch {
	case r.values == nil && !r.removes():
		return all() // the application can go on while an index is built
	case len(sequences) == 0 || !u.mayLockTables || r.first() == "":
		return u.lockedIfAllowed(ctx, append(locks, sequences...), all)
	}
	err = u.fenced(ctx, r.table, check, func(func() error) error { return alter(keepWritersOut + ", " + r.first()) })
	if err != nil || r.values == nil {
		return err
	}
	return u.locked(ctx, append(locks, sequences...), nil, refill)
}

func (u *undo) putValuesBack(ctx context.Context, r *reversal) error {
	if r.values == nil {
		return nil
	}
	kept := u.copyName(1)
	held, _ := r.values.layout()
	move, err := u.zoneFor(ctx, kept, held)
	if err != nil {
		return err
	}
	move = append(move, r.values.restore(r.table, kept, r.Want, nil), "COMMIT", "TRUNCATE "+kept.Quoted())
	return u.emptyInto(ctx, r.table, kept, u.Altered.Triggers, move)
}
