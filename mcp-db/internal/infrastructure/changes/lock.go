package changes

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// maxCachedBytes bounds the images that a plan holds.
const maxCachedBytes = 16 << 20

// lock keeps the rows of a target that still exist and still match. A condition that reads other rows
// is left to the statement itself, because only a write sees their latest state.
func (p *Plan) lock(ctx context.Context, tx *Tx, t *target) (err error) {
	if tx.dry {
		t.keep(func(*Row) bool { return true })
		return nil
	}
	if len(p.targets) == 1 {
		if t.span, err = t.LockSpan(ctx, tx, t.Key, keysOf(t.rows)); err != nil {
			return err
		}
	}
	from, matches := t.Quoted(), "'1'"
	if t.aliased {
		from += " " + t.qualifier
	}
	if stable := p.stableConditions(); len(stable) > 0 && !p.readsOtherRows() {
		matches = "IF(" + strings.Join(stable, " AND ") + ",'1','0')"
	}
	if p.Undoable() {
		t.cached = t.fieldsFor(t.Operations[0])
	}
	columns := strings.TrimSuffix(matches+","+t.Key.Select()+","+t.cached.Select(), ",")
	for _, row := range t.rows {
		row.Named = false
	}
	for rows := range t.batches(t.rows, t.cached) {
		places := finder{keys: keysOf(rows)}
		query := "SELECT " + columns + " FROM " + from + t.Using(t.Key.Names()) + where(t.Any(rows)) + tx.ForUpdate()
		err := tx.Each(ctx, query, func(cells []sql.RawBytes) error {
			key := t.Key.PackKey(cells[1:])
			var row *Row
			if at, found := places.find(key); found {
				row = rows[at]
			} else { // its key has changed, but only in letter case
				row = t.row(key)
				row.Operation, t.rows = t.Operations[0], append(t.rows, row)
			}
			row.Named = string(cells[0]) == "1"
			p.cache(row, t.cached, cells[1+len(t.Key):])
			return nil
		})
		if err != nil {
			return err
		}
	}
	t.keep(func(row *Row) bool { return row.Named })
	return nil
}

// keep narrows the target's rows.
func (t *target) keep(test func(*Row) bool) {
	t.rows = slices.DeleteFunc(t.rows, func(row *Row) bool {
		row.Named = test(row)
		return !row.Named
	})
}

// cache keeps a row's image while there is room. One that is not kept is read again when it is recorded.
func (p *Plan) cache(row *Row, fields Fields, cells []sql.RawBytes) {
	if len(fields) > 0 && p.cachedBytes < maxCachedBytes {
		row.image, _ = fields.Pack(cells)
		p.cachedBytes += len(row.image)
	}
}
