package journal

import (
	"context"
	"errors"
	"maps"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// UndoOptions say how to undo steps that changed rows.
type UndoOptions struct {
	// SkipConflicts also finds the rows that must stay because others do.
	SkipConflicts bool
	// Lost is the Outcome's, from the undo of the record's other steps.
	Lost Lost
	// DryRun takes samples, and fires no trigger.
	DryRun bool
	// Admit may refuse the triggers that the undo would fire.
	Admit func([]changes.Trigger) error
}

// Outcome is what UndoRows has done.
type Outcome struct {
	Restored, Skipped int64
	Conflicts         []Conflict // the first few
	Samples           []changes.Sample
	// Untried says that a dry run only compared the newest step's rows, since restoring them would fire a trigger.
	Untried bool
	Lost    Lost

	restored marked[*Step]
	skipped  map[*Step]bool
}

// SkippedSteps are those that have a skipped row, in no order.
func (o Outcome) SkippedSteps() []*Step { return slices.Collect(maps.Keys(o.skipped)) }

// asFound has the server take back whatever a table once held, such as id 0 or an invalid date.
const asFound = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// rowUndo is one attempt at undoing some steps.
type rowUndo struct {
	Outcome
	options UndoOptions
	record  *Record
	tx      *changes.Tx
	// excluded are the rows that an earlier attempt could not restore without breaking a foreign key.
	excluded marked[*Step]
	sets     []*setUndo
	// stuck has the newest step that could not bring a row back to a key. What is there is not what older steps wrote.
	stuck map[rowPlace]*Step
	// displaced are the deleted rows that cannot return.
	displaced []deletedRow
	// orphans are the restored rows that had no parent before the steps either.
	orphans map[orphan]bool
	// orphaned are the values of foreign keys that had no parent before the steps.
	orphaned map[orphan]bool
	// missed are the values that this attempt has not restored. It keeps the copies of those in Outcome.Lost.
	missed traces
}

type deletedRow struct {
	set   *rowSet
	cells []changes.Cell
}

type rowPlace struct {
	table domain.Name
	key   changes.Image
}

// UndoRows puts back every row of the steps that has no conflict, the newest step first. The caller then either
// rolls back, or calls SaveOutcome and commits.
//
// Rows are written with foreign keys off, so that nothing cascades and their order does not matter, and without
// strict mode. Reading them back, and checking the keys afterwards, stands in for both.
func (r *Record) UndoRows(ctx context.Context, tx *changes.Tx, steps []*Step, options UndoOptions) (Outcome, error) {
	var outcome Outcome
	err := tx.Do(ctx, "SET @mcp_mode=@@sql_mode,@mcp_keys=@@foreign_key_checks,sql_mode='"+asFound+
		"';SAVEPOINT attempt")
	if err == nil && r.Version == 1 {
		err = r.checkFormat1(ctx, tx)
	}
	if err == nil {
		outcome, err = r.undoUntilSettled(ctx, tx, steps, options)
	}
	if err == nil {
		err = tx.Do(ctx, "SET sql_mode=@mcp_mode,foreign_key_checks=@mcp_keys")
	}
	if err != nil {
		tx.Retire() // it still has those settings
	}
	if errors.Is(err, changes.ErrDamaged) {
		err = r.damaged()
	}
	return outcome, err
}

// undoUntilSettled starts again for as long as skipping some rows shows that others must stay too.
func (r *Record) undoUntilSettled(ctx context.Context, tx *changes.Tx, steps []*Step, options UndoOptions,
) (Outcome, error) {
	excluded, lostValues := marked[*Step]{}, traces{}
	maps.Copy(lostValues, options.Lost.values)
	var earlier []Conflict
	for {
		u := &rowUndo{
			options: options, record: r, tx: tx, excluded: excluded, stuck: map[rowPlace]*Step{},
			orphans: map[orphan]bool{}, orphaned: map[orphan]bool{}, missed: traces{},
			Outcome: Outcome{
				Conflicts: earlier, Lost: Lost{slices.Clone(options.Lost.Tables), lostValues},
				restored: marked[*Step]{}, skipped: map[*Step]bool{},
			},
		}
		err := u.run(ctx, steps)
		var broken int64
		known := len(u.Conflicts)
		if err == nil && !u.Untried && (u.Skipped == 0 || options.SkipConflicts) {
			broken, err = u.checkForeignKeys(ctx)
		}
		if err != nil {
			return Outcome{}, err
		}
		mayHaveLostCopies := lostValues.merge(u.missed) && len(u.sets) > 1
		if !options.SkipConflicts || broken == 0 && !mayHaveLostCopies {
			u.Skipped += broken
			return u.Outcome, nil
		}
		earlier = slices.Concat(earlier, u.Conflicts[known:])
		if err := tx.Do(ctx, "ROLLBACK TO SAVEPOINT attempt"); err != nil {
			return Outcome{}, err
		}
	}
}

func (u *rowUndo) run(ctx context.Context, steps []*Step) error {
	var triggers []changes.Trigger
	for _, step := range slices.Backward(steps) {
		// New rows go first and old ones return last, so that neither holds a unique value that an update needs.
		for _, operation := range []changes.Operation{changes.Insert, changes.Update, changes.Delete} {
			for _, set := range step.Sets {
				if set.Operation != operation {
					continue
				}
				table, err := u.open(ctx, set)
				if err != nil {
					return err
				}
				u.sets = append(u.sets, newSetUndo(u, step, set, table))
				triggers = append(triggers, table.TriggersOn(operation.Inverse())...)
			}
		}
	}
	if len(triggers) > 0 {
		u.tx.Retire()
	}
	if u.options.Admit != nil {
		if err := u.options.Admit(triggers); err != nil {
			return err
		}
	}
	u.Untried = u.options.DryRun && len(triggers) > 0
	var copied bool
	for i, set := range u.sets {
		if i == 0 || set.step != u.sets[i-1].step {
			var err error
			if copied, err = u.copiedFromLost(ctx, set.step); err != nil {
				return err
			}
		}
		set.copiesLost = copied
		// A deleted row's key may be free only once the rows that replaced it are gone.
		awaitsKey := set.Operation == changes.Delete &&
			slices.ContainsFunc(u.sets[:i], func(other *setUndo) bool { return other.Name == set.Name })
		if u.Untried && (set.step != steps[len(steps)-1] || awaitsKey) {
			for _, batch := range set.Batches {
				u.Restored += int64(batch.Rows)
			}
		} else if err := set.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// open opens a table that must still have the set's columns.
func (u *rowUndo) open(ctx context.Context, set *rowSet) (*changes.Table, error) {
	table, err := u.tx.Open(ctx, set.Name)
	if dbpool.Number(err) == dbpool.ErrUnknownTable || err == nil && table.View {
		return nil, refusal("table %q is gone; undo its drop, or give it its name back, first", set.Name.Name)
	}
	if err != nil {
		return nil, err
	}
	if len(set.Key) == 0 || len(set.Fields) == 0 {
		return nil, changes.ErrDamaged
	}
	for _, f := range slices.Concat(set.Key, set.Fields) {
		if c := table.Column(f.Name); c == nil || c.Generated() && !f.Computed {
			return nil, refusal("column %q of table %q is gone, so its values have no place to go", f.Name, table.Name)
		}
	}
	if !table.Transactional() {
		return nil, refusal("%q is no longer a table with transactions; convert it back to InnoDB first", table.Name)
	}
	return table, nil
}

// SaveOutcome notes in the steps, within the transaction, which of their rows are back.
func (r *Record) SaveOutcome(ctx context.Context, tx *changes.Tx, steps []*Step, outcome Outcome) error {
	for _, step := range steps {
		if outcome.skipped[step] {
			step.Restored = outcome.restored[step]
		} else {
			step.State, step.Restored = StepUndone, nil
		}
	}
	if r.Progress() == Undone && !r.ChangesSchema() { // then nothing reads the steps again
		return nil
	}
	for _, step := range steps {
		if err := r.SaveStep(ctx, tx.Session, step); err != nil {
			return err
		}
	}
	return nil
}
