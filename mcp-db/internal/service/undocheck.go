package service

import (
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// rehearse goes through the undo in a transaction that the caller rolls back, so that what stands in its way is found
// before anything changes. Schema changes are only checked, so the steps before one may not find their tables as they
// left them. From there on, only an overwritten row or a loss counts as found.
func (u *undoing) rehearse(ctx context.Context, tx *changes.Tx, segments [][]*journal.Step) error {
	foreseen, err := ddl.ForeseeLosses(ctx, tx.Session, u.record)
	if err != nil {
		return err
	}
	// Losses are only gathered here, so that whoever is asked hears of them all.
	options := ddl.UndoOptions{DryRun: true, Approve: func(losses ...string) error {
		u.noteLosses(losses...)
		return nil
	}}
	var pending ddl.Pending
	exact := true // all is as the real undo would find it
	for _, steps := range segments {
		if u.stopsAt(steps[0]) {
			return nil // what was foreseen may lie beyond; the steps that do run ask for themselves
		}
		first, checked, overwritten := steps[0], false, false
		visible := pending.Visible(steps)
		exact = exact && len(visible) == len(steps)
		var err error
		switch {
		case len(visible) == 0:
		case first.Schema == nil:
			var outcome journal.Outcome
			outcome, err = u.restoreRows(ctx, tx, visible, true)
			checked = err == nil && !outcome.Untried
			overwritten = slices.ContainsFunc(outcome.Conflicts, func(c journal.Conflict) bool { return c.Overwritten })
		case first.State == journal.StepDone || len(segments) == 1:
			_, err = u.schemaEngine().Undo(ctx, tx.Session, u.record, first, options)
			checked = err == nil
		}
		if err != nil && (exact || overwritten || dbpool.IsConnectionLost(err)) {
			return err
		}
		if first.Schema != nil || !checked {
			pending.Add(steps...)
		}
		if first.Schema != nil {
			u.restored += first.Rows
		}
		if exact = exact && checked && first.Schema == nil; !checked || len(visible) < len(steps) {
			u.notes = []string{"Not all could be checked: a dry run fires no trigger and changes no schema."}
		}
	}
	u.noteLosses(foreseen...)
	return nil
}

// stopsAt reports, and notes, that the undo ends before a schema change that skipped rows depend on.
func (u *undoing) stopsAt(st *journal.Step) bool {
	isOther := func(table domain.Name) bool { return table != st.Table }
	var reason string
	switch {
	case st.Operation == "create" && slices.ContainsFunc(u.lost.Tables, isOther):
		reason = fmt.Sprintf("%q may hold the only copy of a skipped row's values", st.Table.Name)
	case ddl.Strands(st, u.skippedSteps):
		reason = "the skipped rows could not be restored without it; settle their conflicts, and undo again"
	default:
		return false
	}
	u.notes = append(u.notes, fmt.Sprintf("Statement %d and those before it stay in effect, since %s.",
		st.Statement, reason))
	return true
}

func (u *undoing) preview(ctx context.Context) *contracts.Preview {
	preview := &contracts.Preview{
		DryRun: true, MatchedRows: u.restored, Undoable: true, NeedsConfirm: u.needsApproval(u.proposal()),
	}
	if len(u.samples) > 0 { // that of the table which the change named, if there is one
		at := slices.IndexFunc(u.samples, func(s changes.Sample) bool { return s.Table == u.record.Steps[0].Table })
		preview.Sample = u.display(u.masks(ctx, u.scope)).showSample(ctx, u.samples[max(at, 0)])
	}
	for _, loss := range u.losses {
		u.notes = append(u.notes, "If it runs, "+loss+".")
	}
	return preview
}
