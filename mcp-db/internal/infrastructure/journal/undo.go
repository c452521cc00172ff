package journal

import (
	"context"
	"errors"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// UndoOptions say how to undo steps that changed rows.
type UndoOptions struct {
	// SkipConflicts also finds the rows that must stay because others do.
	SkipConflicts bool
	// Unrestored is the Outcome's, from the undo of the record's later steps.
	Unrestored []domain.Name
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
	// Lacking are the tables with a skipped row, whose old values have not come back.
	Lacking []domain.Name

	restored map[*Step]rowMarks
	skipped  map[*Step]bool
}

// asFound has the server take back whatever a table once held, such as id 0 or an invalid date.
const asFound = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION"

// rowUndo is one attempt at undoing some steps.
type rowUndo struct {
	UndoOptions
	Outcome
	record *Record
	tx     *changes.Tx
	// excluded are the rows that an earlier attempt could not restore without breaking a foreign key.
	excluded map[*Step]rowMarks
	sets     []*setUndo
	// stuck has the newest step that could not bring a row back to a key. What is there is not what older steps wrote.
	stuck map[rowPlace]*Step
	// onlyCopies says that the step being undone copied from a table that is Lacking.
	onlyCopies bool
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
	tx.Retire()
	err := tx.Do(ctx, "SET @mcp_mode=@@sql_mode,@mcp_keys=@@foreign_key_checks,foreign_key_checks=0,sql_mode='"+
		asFound+"';SAVEPOINT attempt")
	if err == nil && r.Version == 1 {
		err = r.checkFormat1(ctx, tx)
	}
	excluded := map[*Step]rowMarks{}
	var earlier []Conflict
	for err == nil {
		u := &rowUndo{UndoOptions: options, record: r, tx: tx, excluded: excluded, stuck: map[rowPlace]*Step{}}
		u.Conflicts, u.restored, u.skipped = earlier, map[*Step]rowMarks{}, map[*Step]bool{}
		u.Lacking = slices.Clone(options.Unrestored)
		if err = u.run(ctx, steps); err != nil {
			break
		}
		var broken int64
		known := len(u.Conflicts)
		if !u.Untried && (u.Skipped == 0 || options.SkipConflicts) {
			broken, err = u.checkForeignKeys(ctx)
		}
		if err == nil && (broken == 0 || !options.SkipConflicts) {
			u.Skipped += broken
			return u.Outcome, tx.Do(ctx, "SET sql_mode=@mcp_mode,foreign_key_checks=@mcp_keys")
		}
		if earlier = slices.Concat(earlier, u.Conflicts[known:]); err == nil {
			err = tx.Do(ctx, "ROLLBACK TO SAVEPOINT attempt")
		}
	}
	if errors.Is(err, changes.ErrDamaged) {
		err = r.damaged()
	}
	return Outcome{}, err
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
	if u.Admit != nil {
		if err := u.Admit(triggers); err != nil {
			return err
		}
	}
	u.Untried = u.DryRun && len(triggers) > 0
	for i, set := range u.sets {
		if i == 0 || set.step != u.sets[i-1].step {
			if err := u.findOnlyCopies(ctx, set.step); err != nil {
				return err
			}
		}
		if u.Untried && set.step != steps[len(steps)-1] {
			for _, batch := range set.Batches {
				u.Restored += int64(batch.Rows)
			}
		} else if err := set.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// findOnlyCopies sets onlyCopies. Which row is a copy of which is not known, and nor is what a view shows.
func (u *rowUndo) findOnlyCopies(ctx context.Context, step *Step) error {
	if u.onlyCopies = false; len(u.Lacking) == 0 {
		return nil
	}
	for _, name := range step.Sources {
		table, err := u.tx.Open(ctx, name)
		if err != nil && dbpool.Number(err) != dbpool.ErrUnknownTable {
			return err
		}
		isSource := func(lacking domain.Name) bool { return changes.SameTable(u.tx.Session, lacking, name) }
		u.onlyCopies = u.onlyCopies || err == nil && table.View || slices.ContainsFunc(u.Lacking, isSource)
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
