package journal

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// retyped names the columns whose type has changed, as likely causes of a difference.
func (u *setUndo) retyped() (causes string) {
	for _, f := range slices.Concat(u.Key, u.Fields) {
		if now := u.table.Column(f.Name).Type.Declared; now != f.Type {
			cause := fmt.Sprintf(" (column %q was %.60s, and is now %.60s)", f.Name, f.Type, now)
			causes = strings.Replace(causes, cause, "", 1) + cause // a column of the key can be a field too
		}
	}
	return causes
}

// differs is the conflict of a row that is not as the change left it.
func (u *setUndo) differs(how string) Conflict {
	causes := u.retyped()
	return Conflict{Reason: "has changed since" + how + causes, Overwritten: causes == ""}
}

func (u *setUndo) skip(e *entry) {
	u.Skipped, u.skipped[u.step] = u.Skipped+1, true
	u.noteLost(e)
	if place := (rowPlace{u.Name, e.oldKey}); e.oldKey != "" && u.stuck[place] == nil {
		u.stuck[place] = u.step
	}
}

// filledSince finds the inserted rows that have a value in a column added since, and names such a column for each.
func (u *setUndo) filledSince(ctx context.Context, keys []changes.Image) (map[changes.Image]string, error) {
	if u.Operation != changes.Insert {
		return nil, nil
	}
	filled, recorded := map[changes.Image]string{}, u.Fields.Names()
	for _, f := range u.table.Fields {
		if domain.HasName(recorded, f.Name) {
			continue
		}
		test, err := u.table.Filled(ctx, u.tx, f.Name, u.record.CreatedAt)
		if err != nil {
			return nil, err
		}
		condition := "(" + u.span.Any(u.Key, keys) + ") AND " + test
		err = u.table.Lock(ctx, u.tx, u.Key, condition, "", func(key changes.Image, _ []sql.RawBytes) error {
			filled[key] = f.Name
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return filled, nil
}

// isStuck reports whether a newer step's change to the row was skipped.
func (u *setUndo) isStuck(e *entry) bool {
	newer := u.stuck[rowPlace{u.Name, e.newKey}]
	return newer != nil && newer != u.step
}

// conflict skips a row, and describes it if it is among the first.
func (u *setUndo) conflict(ctx context.Context, e *entry, c Conflict) error {
	if u.skip(e); e.newKey == "" {
		u.displaced = append(u.displaced, deletedRow{u.rowSet, e.old})
	}
	if len(u.Conflicts) >= maxConflicts {
		return nil
	}
	if e.newKey != "" && u.format1 == nil {
		for _, i := range u.overwritten(e) {
			f, cells := u.Fields[i], []changes.Cell{{Null: true}, e.written[i], e.present[i]}
			if e.old != nil {
				cells[0] = e.old[i]
			}
			shown, err := changes.Show(ctx, u.tx, changes.Fields{f, f, f}, cells)
			if err != nil {
				return err
			}
			if e.old == nil {
				shown[0].JSON = nil
			}
			c.Columns = append(c.Columns, ColumnConflict{Old: shown[0], Written: shown[1], Present: shown[2]})
		}
	}
	return u.describe(ctx, e.place(), c)
}

func (u *setUndo) describe(ctx context.Context, key changes.Image, c Conflict) (err error) {
	if len(u.Conflicts) < maxConflicts {
		c.Table = u.Name
		c.Key, err = changes.ShowRow(ctx, u.tx, u.Key, key, nil, nil, nil)
		u.Conflicts = append(u.Conflicts, c)
	}
	return err
}

// sample shows a set's first rows as they are, and as they would come back.
func (u *setUndo) sample(ctx context.Context, entries []*entry) error {
	const mostRows = 5
	if !u.options.DryRun || len(entries) == 0 || slices.ContainsFunc(u.Samples, func(s changes.Sample) bool {
		return s.Table == u.Name
	}) {
		return nil
	}
	sample := changes.Sample{Table: u.Name}
	for _, e := range slices.Backward(entries[max(len(entries)-mostRows, 0):]) {
		changed := func(field int) bool { return e.oldKey == "" || u.writes(e, field) }
		if e.newKey != "" {
			fields := u.Fields
			if u.format1 != nil {
				fields = nil
			}
			now, err := changes.ShowRow(ctx, u.tx, u.Key, e.newKey, fields, e.present, changed)
			if err != nil {
				return err
			}
			sample.Before = append(sample.Before, now)
		}
		if e.oldKey != "" {
			then, err := changes.ShowRow(ctx, u.tx, u.Key, e.oldKey, u.Fields, e.old, changed)
			if err != nil {
				return err
			}
			sample.After = append(sample.After, then)
		}
	}
	u.Samples = append(u.Samples, sample)
	return nil
}

// Conflict is a row that cannot be put back.
type Conflict struct {
	Table domain.Name
	Key   []changes.Value
	// Reason follows the words "row id=7 of table t", and holds no values.
	Reason  string
	Columns []ColumnConflict
	// Child is the table whose rows now refer to this one, if that is the reason.
	Child domain.Name
	// Values are those of the foreign key that would break, in Child if there is one.
	Values []changes.Value
	// Cause is the server's objection, if any.
	Cause error
	// Overwritten says that someone has changed or deleted the row or taken its key, and no change of type explains it.
	Overwritten bool
}

// ColumnConflict is a value that someone has changed since. Old is absent for an inserted row.
type ColumnConflict struct{ Old, Written, Present changes.Value }

// maxConflicts is how many are described.
const maxConflicts = 5
