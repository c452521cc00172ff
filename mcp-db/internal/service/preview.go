package service

import (
	"cmp"
	"context"
	"fmt"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// previewRows reports a plan. A script's statement is really run, and later rolled back, if that leaves no trace:
// so the server judges it, and the next statement sees its changes.
func (w *write) previewRows(ctx context.Context, tx *changes.Tx, st *step, plan *changes.Plan) (err error) {
	if err := absorbObstacle(plan, w.journal.CheckRights(ctx, tx.Session)); err != nil {
		return err
	}
	if plan.Matched > 0 {
		st.obstacle = cmp.Or(st.obstacle, plan.Obstacle)
	}
	count, sampleRows := plan.Matched, 5
	if w.isScript {
		sampleRows = max(3/len(w.steps), 1)
	}
	var sample changes.Sample
	if w.isScript && w.untriedFrom == 0 && plan.Undoable() && len(plan.Fires()) == 0 && !plan.UsesCounter() &&
		!st.masks.SetsUniqueSecret {
		count, sample, err = plan.ApplyAndSample(ctx, tx, sampleRows)
	} else {
		w.leaveUntried(tx, st)
		if w.isScript {
			err = changes.Try(ctx, tx.Session, st.SQL)
		}
		if err == nil {
			sample, err = plan.Sample(ctx, tx, sampleRows)
		}
	}
	if _, err = splitObstacle(err); err != nil {
		return err
	}
	st.result.AffectedRows = &count
	st.result.Sample = w.display(w.masksOn(ctx, tx.Session)).showSample(ctx, sample)
	var notes []string
	if w.isScript && count > int64(w.maxRows) {
		notes = append(notes, fmt.Sprintf("The real call needs max_rows: %d.", count))
	}
	for _, blocker := range plan.Blockers {
		notes = append(notes, "The server would refuse it: rows of "+w.show(blocker)+
			" refer to these rows, by a foreign key that does not cascade.")
	}
	if len(plan.Unfollowed) > 0 {
		notes = append(notes, "The cascades reach more rows than are counted here.")
	}
	if len(plan.UndoFires()) > 0 && plan.Undoable() {
		notes = append(notes, "The undo would fire triggers. If they would alter the restored rows, "+
			"the real call asks for confirm.")
	}
	st.result.Note = sentences(notes...)
	return nil
}

// previewRehearsed reports a statement that needs the script's earlier schema changes. The rehearsal has checked it.
// A count over masked columns would tell their values, so a statement that may expose any gets none.
func (w *write) previewRehearsed(ctx context.Context, tx *changes.Tx, st *step) error {
	st.result.Note = "It was checked against the rehearsed schema, which has no rows to count."
	if st.Rows == nil || w.checkMasksInTurn(ctx, tx, st) != nil {
		return nil //nolint:nilerr // the check may fail on tables that are not yet as the statement needs them
	}
	if err := w.checkStoredCode(ctx, tx, st); err != nil {
		return err
	}
	if rows, counted := changes.CountNow(ctx, tx, st.Rows); counted {
		st.result.AffectedRows, st.result.Note = &rows, "It was counted on the tables as they are now."
	}
	return nil
}

// leaveUntried ends the part of a dry run in which statements really run.
func (w *write) leaveUntried(tx *changes.Tx, st *step) {
	w.untriedFrom = cmp.Or(w.untriedFrom, st.Number)
	tx.StopLocking()
}
