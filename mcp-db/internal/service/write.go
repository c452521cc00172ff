package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// rowWrite is one insert, update or delete on its way through the pipeline: plan, preview, apply, journal.
type rowWrite struct {
	contracts.ExecuteContract
	scope
	table     domain.Name
	operation changes.Operation
	// choose fills the plan with the caller's rows and values.
	choose func(ctx context.Context, tx *changes.Tx, plan *changes.Plan) error
	// reach is what the caller's own SQL names, if it runs in the transaction.
	reach mariadb.Reach
	start time.Time

	obstacle changes.Obstacle // found by an earlier attempt
	plan     *changes.Plan
	applying bool
	response contracts.WriteResponse
}

// startWrite checks that the policy lets a table be changed.
func (s *Service) startWrite(ctx context.Context, terms contracts.ExecuteContract, table string, operation changes.Operation) (*rowWrite, error) {
	start := time.Now()
	in, err := s.scope(ctx, terms.Database)
	if err != nil {
		return nil, err
	}
	w := &rowWrite{ExecuteContract: terms, scope: in, table: domain.Name{Database: in.database, Name: table}, operation: operation, start: start}
	return w, s.withAllowedNames(ctx, in, in.policy.CheckWrite(in.database, table))
}

// write runs the pipeline. It rolls back and starts again when it has to create the journal, or
// finds late that a confirmed change cannot be recorded.
func (s *Service) write(ctx context.Context, w *rowWrite) (contracts.WriteResponse, error) {
	attempt := func() error {
		return changes.Transact(ctx, s.db, w.call(), w.DryRun, func(steady context.Context, tx *changes.Tx) error {
			return s.attempt(steady, tx, w, ctx.Err)
		})
	}
	err := attempt()
	if errors.Is(err, journal.ErrMissing) {
		if err = s.db.Run(ctx, w.call(), s.journal.Create); err == nil {
			err = attempt()
		}
	}
	if obstacle, found := errors.AsType[changes.Obstacle](err); found {
		if w.obstacle = obstacle; !w.Confirm {
			return contracts.WriteResponse{}, needsConfirm(w.operation, obstacle)
		}
		err = attempt()
	}
	if err == nil && w.DryRun {
		w.response.Sample, err = s.sample(ctx, w)
	}
	if err != nil {
		return contracts.WriteResponse{}, w.explain(err)
	}
	if w.response.UndoID != 0 {
		s.journal.Sweep()
	}
	w.response.ExecutionMS = milliseconds(w.start)
	return w.response, nil
}

func (s *Service) attempt(ctx context.Context, tx *changes.Tx, w *rowWrite, cancelled func() error) error {
	w.response, w.applying = contracts.WriteResponse{Table: w.table.Name}, false
	rehearse, err := w.makePlan(ctx, tx)
	if err != nil {
		return err
	}
	plan := w.plan
	if w.DryRun {
		return s.preview(ctx, tx, w, rehearse)
	}
	if plan.Taken == 0 {
		w.count(0)
		return nil
	}
	var record *journal.Recording
	if plan.Undoable() {
		if record, err = s.journal.Begin(ctx, tx, plan, rehearse); err != nil {
			return err
		}
	} else if !w.Confirm {
		return plan.Obstacle
	} else {
		w.response.Note = "This change cannot be undone: " + string(plan.Obstacle) + "."
	}
	w.applying = true
	changed, id, err := plan.Apply(ctx, tx, record != nil)
	if err = errors.Join(err, cancelled()); err != nil {
		return err
	}
	w.response.InsertedID = id
	w.count(changed)
	if record == nil {
		_, err = tx.Commit(ctx, "")
		return err
	}
	err = record.Commit(ctx)
	w.response.UndoID = record.ID
	return err
}

// makePlan finds and locks every row that the write reaches, and checks them against the policy.
// It reports whether the undo would fire triggers, so that only a rehearsal can tell if it works.
func (w *rowWrite) makePlan(ctx context.Context, tx *changes.Tx) (rehearse bool, err error) {
	table, err := tx.Open(ctx, w.table)
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		return false, w.unknownTable(ctx, tx.Session, w.table)
	} else if err != nil {
		return false, err
	}
	if table.View {
		return false, contracts.Errorf(contracts.Denied, "%q is a view, and the write tools refuse views; write to its table instead", table.Name)
	}
	tx.RetireIfCode(ctx, w.reach)
	plan := changes.NewPlan(w.operation, table)
	w.plan = plan
	plan.Obstruct(w.obstacle)
	for _, trigger := range table.TriggersOn(w.operation) {
		tx.Retire()
		plan.Target().Moved = append(plan.Target().Moved, validators.EffectsOf(w.policy.Server, table.Database, trigger.Body).Sets...)
	}
	if err := w.choose(ctx, tx, plan); err != nil {
		return false, err
	}
	if err := plan.Cascade(ctx, tx); err != nil {
		return false, err
	}
	if err := w.checkCascades(); err != nil {
		return false, err
	}
	return w.findObstacles(ctx, tx)
}

// checkCascades denies a write that reaches a protected table, confirmed or not.
func (w *rowWrite) checkCascades() error {
	reached := slices.Clone(w.plan.Unfollowed)
	for _, part := range w.plan.Parts {
		cascade := contracts.Cascade{Table: w.show(part.ID())}
		for _, row := range w.plan.Cascaded(part) {
			if row.Operation == changes.Delete {
				cascade.Deleted++
			} else {
				cascade.Updated++
			}
		}
		if cascade.Deleted+cascade.Updated > 0 {
			reached, w.response.Cascades = append(reached, part.ID()), append(w.response.Cascades, cascade)
		}
	}
	for _, name := range reached {
		if err := w.checkReached(name); err != nil {
			return contracts.Errorf(contracts.Denied, "a foreign key would cascade the %s into a protected table: %w", w.operation, err)
		}
	}
	return nil
}

// checkReached is CheckWrite for a table that the caller did not name, and so may not learn of.
func (in scope) checkReached(table domain.Name) error {
	if !in.policy.CanRead(table.Database, table.Name) {
		return contracts.Errorf(contracts.Denied, "the table is not allowed by the policy; ask the policy's owner")
	}
	return in.policy.CheckWrite(table.Database, table.Name)
}

// show names a table for a reply, unless the policy hides it.
func (in scope) show(table domain.Name) string {
	switch {
	case !in.policy.CanRead(table.Database, table.Name):
		return "a table that the policy hides"
	case table.Database == in.database:
		return table.Name
	}
	return table.Database + "." + table.Name
}

func (w *rowWrite) count(changed int64) {
	if w.operation == changes.Delete {
		w.response.DeletedRows = &changed
	} else {
		w.response.AffectedRows = &changed
	}
	if w.operation != changes.Insert {
		w.response.Remaining = new(w.plan.Matched - w.plan.Taken)
	} else if w.response.InsertedID == nil {
		w.response.InsertedID = []byte("null")
	}
}

func needsConfirm(operation changes.Operation, obstacle changes.Obstacle) error {
	return contracts.Errorf(contracts.Denied, "this %s cannot be undone: %s. Nothing was changed; pass confirm: true to go ahead without an undo",
		operation, string(obstacle))
}

// explain says what became of a write that failed.
func (w *rowWrite) explain(err error) error {
	tables, brokenKey := changes.TablesNamedBy(err)
	if brokenKey && slices.ContainsFunc(tables, func(t domain.Name) bool { return !w.policy.CanRead(t.Database, t.Name) }) {
		err = contracts.Errorf(contracts.Failed, "a foreign key constraint fails, between this table and one that the policy hides")
	}
	switch unknown := errors.Is(err, changes.ErrOutcomeUnknown); {
	case unknown && w.response.UndoID != 0:
		return outcomeUnknown(string(w.operation), "It was made if, and only if, db_undo lists the undo_id %d", w.response.UndoID)
	case unknown:
		return outcomeUnknown(string(w.operation), "Look at the rows with db_select")
	case !w.applying && !dbpool.IsConnectionLost(err):
		return err
	case w.applying && !w.plan.Target().Transactional():
		return contracts.Errorf(contracts.CodeOf(err), "%w. The table has no transactions, so it is unknown how many rows were changed; look with db_select", err)
	case w.applying && w.plan.FiresUnchecked():
		return contracts.Errorf(contracts.CodeOf(err), "%w. It was rolled back, apart from anything that a trigger wrote to a table without transactions", err)
	}
	return contracts.Errorf(contracts.CodeOf(err), "%w. Nothing was changed", err)
}

func outcomeUnknown(what, check string, args ...any) error {
	return contracts.Errorf(contracts.Unavailable, "the outcome is unknown: the connection was lost while the %s was being committed, "+
		"and it was not sent again. "+check+"; check that before you repeat it", append([]any{what}, args...)...)
}

func milliseconds(since time.Time) float64 { return float64(time.Since(since).Microseconds()) / 1000 }
