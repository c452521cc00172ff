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
		err = u.do(ctx, slices.Concat(alterTable(r.table, definition.Alter(r.now, filling, nil)), zone,
			[]string{r.values.restore(r.table, kept, filling, sources)})...)
	}
	if err = cmp.Or(err, u.do(ctx, u.own)); err == nil {
		// Only now is it too late for a row to change its key and miss its values.
		err = u.approveLosses(ctx, r, nil)
	}
	if err == nil {
		reveal := alterTable(r.table, definition.Alter(filling, r.Interim(r.now, r.values.Lost), sources))
		err = u.checking(ctx, u.ChecksKeys, append(reveal, "TRUNCATE "+kept.Quoted())...)
		if u.changed = u.changed || err == nil; err == nil {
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
