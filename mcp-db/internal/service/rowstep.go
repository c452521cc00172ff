package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

func (w *write) request(tx *changes.Tx, st *step) changes.Request {
	request := changes.Request{
		RowStatement: st.Rows, MaxRows: w.maxRows, Exact: !w.isScript, PinSource: w.pinSource,
		NoForeignKeys: w.noForeignKeys, Conceal: st.masks.SetsSecret,
	}
	if w.DryRun { // show all that a call with a higher limit could do
		request.MaxRows = changes.MaxRows
	}
	request.Admit = func(table *changes.Table, operations []changes.Operation) (set []string, err error) {
		for _, trigger := range table.TriggersOn(operations...) {
			tx.Retire()
			set = append(set, validators.EffectsOf(w.policy.Server, table.Database, trigger.Body).Sets...)
		}
		return set, w.policy.CheckWrite(table.Database, table.Name)
	}
	return request
}

// runRows plans a statement on rows, and applies and records it or, in a dry run, reports it.
func (w *write) runRows(ctx context.Context, tx *changes.Tx, st *step) error {
	plan, err := w.planRows(ctx, tx, st)
	if err != nil {
		return err
	}
	st.result.Table, st.rows = w.show(plan.Target().ID()), plan.Matched
	if w.DryRun {
		err = w.previewRows(ctx, tx, st, plan)
	} else {
		err = w.applyRows(ctx, tx, st, plan)
	}
	for _, part := range plan.Parts {
		if deleted, updated := part.Cascades(); deleted+updated > 0 {
			cascade := contracts.Cascade{Table: w.show(part.ID()), Deleted: deleted, Updated: updated}
			st.result.Cascades = append(st.result.Cascades, cascade)
		}
	}
	return err
}

// planRows finds and locks every row that a statement reaches, and checks them against the policy.
func (w *write) planRows(ctx context.Context, tx *changes.Tx, st *step) (*changes.Plan, error) {
	if st.build != nil {
		table, err := tx.Open(ctx, st.table)
		if err == nil && table.View {
			err = changes.RefuseView(table.Name)
		}
		var built *domain.RowStatement
		if err == nil {
			built, err = st.build(table)
		}
		if err != nil {
			return nil, err
		}
		st.Rows = built
		if err := w.checkMasksInTurn(ctx, tx, st); err != nil {
			return nil, err
		}
	}
	plan, err := w.prepareRows(ctx, tx, st)
	if err == nil && plan.Matched > 0 {
		err = w.checkTriggerMasks(ctx, tx, st, plan)
	}
	if st.masks.Exposure != "" {
		err = cmp.Or(w.approveExposure(ctx, st, plan, err), err)
	}
	return plan, err
}

// prepareRows makes the plan of a statement, and finds what would keep it from being undone.
func (w *write) prepareRows(ctx context.Context, tx *changes.Tx, st *step) (*changes.Plan, error) {
	plan, err := changes.Prepare(ctx, tx, w.request(tx, st))
	if err != nil {
		return nil, err
	}
	if st.matched = plan.Matched; st.build != nil && st.Rows.Verb != domain.Insert {
		if st.Rows.Limit != "" && plan.ReachedLimit() {
			st.matched, err = plan.CountMatches(ctx, tx)
		}
		st.matched = max(st.matched, plan.Matched)
		st.remaining = new(st.matched - plan.Matched)
	}
	if err = cmp.Or(err, w.checkCascades(plan)); err != nil || !plan.Undoable() || plan.Matched == 0 {
		return plan, err
	}
	// A cascade fires no triggers, but its undo does.
	err = w.checkTriggers(ctx, tx.Session, slices.Concat(plan.Fires(), plan.UndoFires()))
	if err == nil {
		err = plan.CheckUndoRights(ctx, tx, &w.permits)
	}
	obstacle, err := splitObstacle(err)
	plan.Obstruct(cmp.Or(w.noJournal, obstacle))
	return plan, err
}

// approveExposure asks whether or not the plan could be made or found rows, since that too can tell of a masked value.
func (w *write) approveExposure(ctx context.Context, st *step, plan *changes.Plan, planning error) error {
	if planning == nil {
		if st.rows = plan.Matched; plan.Matched > 0 {
			st.obstacle = cmp.Or(st.obstacle, plan.Obstacle)
		}
		w.text = cmp.Or(w.text, inOneLine(plan.Written()))
	}
	w.text = cmp.Or(w.text, string(st.Rows.Verb)+" "+st.table.Quoted())
	return w.seekApproval(ctx)
}

func inOneLine(sql string) string { return strings.ReplaceAll(strings.TrimSpace(sql), "\n", " ") }

// checkCascades denies a write that reaches a protected table, confirmed or not.
func (w *write) checkCascades(plan *changes.Plan) error {
	reached := slices.Clone(plan.Unfollowed)
	for _, part := range plan.Parts {
		if len(part.Rows) > 0 {
			reached = append(reached, part.ID())
		}
	}
	for _, name := range reached {
		if err := w.checkReached(name); err != nil {
			return contracts.Errorf(contracts.Denied, "a foreign key would cascade the %s into a protected table: %w",
				strings.ToLower(string(plan.Verb)), err)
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

func (w *write) applyRows(ctx context.Context, tx *changes.Tx, st *step, plan *changes.Plan) (err error) {
	if st.inFreshTable && len(plan.Parts) == 1 && len(plan.Unfollowed) == 0 {
		return w.applyToFreshTable(ctx, tx, st, plan)
	}
	var recording *journal.Recording
	// Once a step cannot be undone no record is kept, but a script's schema changes may still have to be taken back.
	if plan.Matched > 0 && plan.Undoable() && (w.obstacle() == "" || w.changesSchema()) {
		recording, err = w.record.Before(ctx, tx, plan)
		if err = absorbObstacle(plan, err); err != nil {
			return err
		}
	}
	if err := w.approveRows(ctx, st, plan); err != nil {
		return err
	}
	w.applying = plan
	changed, err := plan.Apply(ctx, tx)
	st.result.AffectedRows, st.result.InsertedID = &changed, plan.InsertedID
	if err == nil && plan.Undoable() && recording != nil {
		if err = absorbObstacle(plan, recording.After(ctx, len(plan.UndoFires()) > 0)); err == nil && !plan.Undoable() {
			err = w.approveRows(ctx, st, plan)
		}
	}
	if err != nil || plan.Undoable() || changed == 0 || !w.changesSchema() || w.noJournal != "" {
		return err
	}
	return w.record.AddRowStep(ctx, tx, &journal.Step{
		Statement: st.Number, State: journal.StepDone, Operation: st.result.Operation, Table: plan.Target().ID(),
		Rows: changed, Irreversible: string(plan.Obstacle),
	})
}

// absorbObstacle moves an error that is an Obstacle into the plan.
func absorbObstacle(plan *changes.Plan, err error) error {
	obstacle, err := splitObstacle(err)
	plan.Obstruct(obstacle)
	return err
}

func (w *write) approveRows(ctx context.Context, st *step, plan *changes.Plan) error {
	if plan.Matched == 0 {
		return nil
	}
	if w.text == "" && (!plan.Undoable() || w.needsApproval(w.proposal())) {
		w.text = inOneLine(plan.Written())
	}
	if !plan.Undoable() {
		return w.obstruct(ctx, st, plan.Obstacle)
	}
	if len(w.steps) == 1 {
		return w.seekApproval(ctx)
	}
	return nil
}

// tooMany words the error of a statement that would change more rows than it may.
func (w *write) tooMany(err error) error {
	count, found := errors.AsType[*changes.TooManyError](err)
	switch {
	case !found:
		return err
	case !w.isScript:
		return contracts.Errorf(contracts.Denied, "%s", needsLimit(count.Rows, w.steps[0].operation()))
	case count.Rows > changes.MaxRows:
		return contracts.Errorf(contracts.Denied, "it would change %s, and one statement may change at most %d; "+
			"split it by ranges of its key, or give it a LIMIT and repeat it", count.Error(), changes.MaxRows)
	}
	return contracts.Errorf(contracts.Denied,
		"it would change %s, and max_rows is %d; if that is meant, pass max_rows: %d",
		count.Error(), w.maxRows, count.Rows)
}
