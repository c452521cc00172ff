package ddl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
)

// unseenPrefix starts the name that a column has while it is filled.
const unseenPrefix = config.UndoTable + "_column_"

// restoreUnseen brings dropped columns back without a lock on their table: it fills them while they are invisible and
// have other names. It reports false, and leaves the table as it was, where that cannot be done.
func (u *undo) restoreUnseen(ctx context.Context, r *reversal) (done bool, err error) {
	if !u.canRestoreUnseen(r) {
		return false, nil
	}
	kept, filling, sources := u.copyName(1), r.now.Clone(), maps.Clone(r.Sources)
	filling.Columns = slices.Clone(r.Want.Columns)
	for i, c := range filling.Columns {
		if slices.Contains(r.values.Lost, c.Name) {
			filling.Columns[i] = c.Invisible(fmt.Sprint(unseenPrefix, i))
			sources[strings.ToLower(c.Name)] = filling.Columns[i].Name
		}
	}
	held, _ := r.values.layout()
	zone, err := u.zoneFor(ctx, kept, held)
	if err == nil {
		err = u.alterGivingWay(ctx, r.table, definition.Alter(r.now, filling, nil))
	}
	if err = cmp.Or(err, u.do(ctx, zone...)); err == nil {
		err = u.updateInBatches(ctx, r, r.values.restore(r.table, kept, filling, sources))
	}
	if err = cmp.Or(err, u.do(ctx, u.own)); err == nil {
		// Only now is it too late for a row to change its key and miss its values.
		err = u.approveLosses(ctx, r, nil)
	}
	if err == nil {
		if err = u.reveal(ctx, r, definition.Alter(filling, r.Interim(r.now, r.values.Lost), sources)); err == nil {
			u.changed = true
			return true, nil
		}
	}
	now, dropping := u.dropUnseen(ctx, r.table)
	if dropping != nil || len(now.Columns) > len(r.now.Columns) {
		u.changed = true
	} else if rejected(err) {
		return false, nil
	}
	return false, cmp.Or(err, dropping)
}

// updateInBatches runs an UPDATE on ranges of the table's key, each in a transaction of its own, so that no writer
// waits for long. If the key does not start with an integer, there is only one range.
func (u *undo) updateInBatches(ctx context.Context, r *reversal, update string) error {
	const batchRows = 2000
	column, _ := r.now.Column(r.values.Key[0])
	key := qualified(r.table, column)
	for rest := " WHERE TRUE"; ; {
		var last []string
		if column.DataType().Kind == domain.Integer {
			query := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY 1 LIMIT %d,1", key, r.table.Quoted(), rest, batchRows)
			if err := u.SelectContext(ctx, &last, query); err != nil {
				return err
			}
		}
		if last == nil {
			return u.updateGivingWay(ctx, update+rest)
		}
		if err := u.updateGivingWay(ctx, update+rest+" AND "+key+"<="+last[0]); err != nil {
			return err
		}
		rest = " WHERE " + key + ">" + last[0]
	}
}

// updateGivingWay would rather start again than wait for a row, as a deadlock ends the smaller transaction.
func (u *undo) updateGivingWay(ctx context.Context, update string) error {
	return u.givingWay(ctx, courtesy, "SET STATEMENT innodb_lock_wait_timeout=0 FOR "+update, update)
}

// reveal gives the filled columns their names, and empties the kept table.
func (u *undo) reveal(ctx context.Context, r *reversal, clauses string) error {
	err := u.do(ctx, fmt.Sprint("SET foreign_key_checks=", u.ChecksKeys))
	if err == nil {
		err = u.alterGivingWay(ctx, r.table, clauses)
	}
	if err = cmp.Or(err, u.do(ctx, u.own)); err != nil {
		return err
	}
	return u.do(ctx, "TRUNCATE "+u.copyName(1).Quoted())
}

// canRestoreUnseen holds if the statement did nothing to columns but drop some. A trigger would fire, and a masked
// column would not be masked under its other name.
func (u *undo) canRestoreUnseen(r *reversal) bool {
	if r.values == nil || r.values.Keyless || r.Sources == nil || len(r.doomed)+len(u.Altered.Triggers) > 0 {
		return false
	}
	return !slices.ContainsFunc(r.change.Before.Columns, func(c definition.Column) bool {
		_, stays := r.change.Successor(c)
		hides := !stays && !c.Generated && !u.engine.IsMasked(r.table, c.Name, c.DataType().Kind.HoldsText())
		return r.change.Changed(c) && !hides
	})
}

// dropUnseen removes the columns that restoreUnseen did not get to reveal, and returns what is left.
func (s *session) dropUnseen(ctx context.Context, table domain.Name) (*definition.Table, error) {
	now, err := s.printed(ctx, table)
	if err != nil {
		return nil, err
	}
	want := now.Clone()
	want.Columns = slices.DeleteFunc(want.Columns,
		func(c definition.Column) bool { return strings.HasPrefix(c.Name, unseenPrefix) })
	return want, s.reshape(ctx, table, now, want, nil)
}
