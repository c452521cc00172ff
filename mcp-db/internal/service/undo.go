package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
)

// undoing is the undo of one record.
type undoing struct {
	*Service
	scope
	contracts.UndoRequest
	// automatic marks a failed script that takes itself back. Nobody is asked, so it destroys nothing newer.
	automatic bool
	record    *journal.Record
	exposure  string // how it would unmask a column

	undoResult
}

type undoResult struct {
	restored, skipped int64
	conflicts         []journal.Conflict
	samples           []changes.Sample
	losses, notes     []string
	lost              journal.Lost
	skippedSteps      []*journal.Step
	committed         bool // some of it has been undone for good
}

// Undo takes back a recorded change, if today's policy allows writing to all its tables.
func (s *Service) Undo(
	ctx context.Context, request contracts.UndoRequest,
) (response contracts.WriteResponse, err error) {
	start := time.Now()
	u := &undoing{Service: s, UndoRequest: request}
	if u.scope, err = s.serverScope(ctx); err == nil {
		err = u.find(ctx)
	}
	if err != nil {
		return response, u.explain(err)
	}
	for _, table := range u.record.Tables() {
		if err := u.checkReached(table); err != nil {
			return response, contracts.Errorf(contracts.Denied,
				"change %d cannot be undone under today's policy: %w", u.ID, err)
		}
	}
	if err := u.run(ctx); err != nil {
		return response, u.withoutMaskedValues(ctx, u.explain(err))
	}
	if response.RestoredRows = &u.restored; len(u.record.Steps) > 0 {
		response.Table = u.record.Steps[0].Table.Name
	}
	if u.SkipConflicts {
		response.SkippedRows = &u.skipped
	}
	shown := u.display(u.masks(ctx, u.scope))
	for _, conflict := range u.conflicts {
		response.Conflicts = append(response.Conflicts, shown.showConflict(conflict))
	}
	if u.DryRun {
		response.Preview = u.preview(ctx)
	} else {
		mcplog.Note(ctx, "rows", strconv.FormatInt(u.restored, 10))
	}
	response.Note, response.ExecutionMS = sentences(u.notes...), milliseconds(start)
	return response, nil
}

func (u *undoing) find(ctx context.Context) error {
	return u.db.Inspect(ctx, mariadb.Call{Timeout: u.call().Timeout},
		func(ctx context.Context, s *mariadb.Session) (err error) {
			if u.record, err = u.journal.Find(ctx, s, u.ID); err == nil {
				u.database = u.record.Database
			}
			return err
		})
}

func (u *undoing) proposal() proposal {
	p := proposal{
		statement: fmt.Sprintf("UNDO change %d: the %s of %s UTC", u.ID, u.record.Operation, u.record.CreatedAt),
		rows:      u.record.Rows, reasons: u.losses, confirmed: u.Confirm,
	}
	if p.needsPerson = u.exposure != ""; p.needsPerson {
		p.reasons = append([]string{u.exposure}, p.reasons...)
	}
	return p
}

// approveLoss is asked before the undo of a schema change destroys something newer.
func (u *undoing) approveLoss(ctx context.Context) func(...string) error {
	return func(losses ...string) error {
		if u.noteLosses(losses...); u.automatic {
			return contracts.Errorf(contracts.Conflict, "%s", u.losses[0])
		}
		return u.seekApproval(ctx)
	}
}

func (u *undoing) noteLosses(losses ...string) {
	for _, loss := range losses {
		u.losses = domain.Union(u.losses, "the undo "+loss)
	}
}

func (u *undoing) seekApproval(ctx context.Context) error {
	if u.DryRun || u.automatic {
		return nil
	}
	if err := u.approve(ctx, u.scope, u.proposal()); err != nil {
		return notApproved{err}
	}
	return nil
}

// segments cuts the steps that are left to undo, newest first, into single schema changes and runs of steps on rows.
// Each run is undone in one transaction.
func (u *undoing) segments() (segments [][]*journal.Step) {
	for _, st := range u.record.Steps {
		last := len(segments) - 1
		switch onRows := func(st *journal.Step) bool { return st.Schema == nil && st.Irreversible == "" }; {
		case st.State == journal.StepUndone:
		case last >= 0 && onRows(st) && onRows(segments[last][0]):
			segments[last] = append(segments[last], st)
		default:
			segments = append(segments, []*journal.Step{st})
		}
	}
	slices.Reverse(segments)
	return segments
}

func (u *undoing) run(ctx context.Context) error {
	call := u.call()
	if u.record.ChangesSchema() {
		call = u.ddlCall()
	} else if u.record.Rows > maxUnlimitedRows {
		call.Timeout *= 4 // a write that only just made its timeout must still be undoable
	}
	return changes.Transact(ctx, u.db, call, false, func(ctx context.Context, tx *changes.Tx) error {
		u.undoResult = undoResult{}
		if err := u.record.Claim(ctx, tx); err != nil {
			return err
		}
		if err := u.checkExposure(ctx, tx); err != nil {
			return err
		}
		segments := u.segments()
		var lastSkipped *journal.Step // by the rehearsal
		if u.DryRun || len(segments) > 1 && !u.automatic {
			if err := u.rehearse(ctx, tx, segments); err != nil || u.DryRun {
				return err
			}
			tx.Close(ctx)
			if n := len(u.skippedSteps); n > 0 {
				lastSkipped = u.skippedSteps[n-1]
			}
			u.undoResult = undoResult{losses: u.losses, lost: u.lost.ValuesOnly()}
		}
		if err := u.seekApproval(ctx); err != nil {
			return err
		}
		for _, steps := range segments {
			if u.stopsAt(steps[0]) {
				return nil
			}
			if u.skipped == 0 && slices.Contains(steps, lastSkipped) {
				u.lost = journal.Lost{} // the rehearsal may have erred, and from here on the undo sees for itself
			}
			if err := u.undoSegment(ctx, tx, steps); err != nil {
				return err
			}
		}
		if len(segments) > 0 && !u.record.ChangesSchema() {
			return nil
		}
		if err := u.schemaEngine().FinishUndo(ctx, tx.Session, u.record); err != nil {
			return err
		}
		return u.record.Commit(ctx, tx, u.record.Progress())
	})
}

func (u *undoing) undoSegment(ctx context.Context, tx *changes.Tx, steps []*journal.Step) error {
	if reason := steps[0].Irreversible; reason != "" {
		return contracts.Errorf(contracts.Conflict, "statement %d cannot be undone: %s", steps[0].Statement, reason)
	}
	if steps[0].Schema != nil {
		tx.Lasting = true
		options := ddl.UndoOptions{Approve: u.approveLoss(ctx), WithoutLock: u.automatic}
		note, err := u.schemaEngine().Undo(ctx, tx.Session, u.record, steps[0], options)
		if err != nil {
			return err
		}
		u.restored, u.notes, u.committed = u.restored+steps[0].Rows, append(u.notes, note), true
	} else {
		outcome, err := u.restoreRows(ctx, tx, steps, false)
		if err == nil {
			err = u.record.SaveOutcome(ctx, tx, steps, outcome)
		}
		if err != nil {
			return err
		}
	}
	state := u.record.Progress()
	if state == journal.Undone && u.record.ChangesSchema() { // its views come last
		state = journal.Restoring
	}
	err := u.record.Commit(ctx, tx, state)
	u.committed = u.committed || err == nil
	tx.Lasting = tx.Lasting || u.committed
	return err
}

func (u *undoing) restoreRows(
	ctx context.Context, tx *changes.Tx, steps []*journal.Step, rehearsing bool,
) (journal.Outcome, error) {
	outcome, err := u.record.UndoRows(ctx, tx, steps, journal.UndoOptions{
		SkipConflicts: u.SkipConflicts, DryRun: rehearsing, Lost: u.lost,
		Admit: func(triggers []changes.Trigger) error { return u.checkTriggers(ctx, tx.Session, triggers) },
	})
	if err == nil && outcome.Skipped > 0 && !u.SkipConflicts {
		return outcome, u.display(u.masksOn(ctx, tx.Session)).conflictError(outcome)
	}
	if err == nil {
		u.lost, u.skippedSteps = outcome.Lost, append(u.skippedSteps, outcome.SkippedSteps()...)
	}
	u.restored, u.skipped = u.restored+outcome.Restored, u.skipped+outcome.Skipped
	u.conflicts, u.samples = append(u.conflicts, outcome.Conflicts...), append(u.samples, outcome.Samples...)
	return outcome, err
}

func (u *undoing) explain(err error) error {
	fate := "Nothing was changed"
	if u.committed {
		fate = "The later statements are undone; now " + standingOf(u.record)
	}
	refusal, asking := errors.AsType[notApproved](err)
	_, isQuestion := errors.AsType[*caller.Question](err)
	obstacle, obstructed := errors.AsType[changes.Obstacle](err)
	switch {
	case asking && (isQuestion || !u.committed):
		return refusal.error
	case asking:
		return contracts.Errorf(contracts.Denied, "%s, and needs approval. %s; pass confirm: true to go on",
			u.losses[len(u.losses)-1], fate)
	case errors.Is(err, changes.ErrOutcomeUnknown):
		return outcomeUnknown("undo", "It was made if, and only if, db_undo lists the change %d as undone", u.ID)
	case obstructed:
		return contracts.Errorf(contracts.Conflict, "change %d cannot be undone: %s. %s", u.ID, string(obstacle), fate)
	case contracts.CodeOf(err) == contracts.Conflict:
		return contracts.Errorf(contracts.Conflict, "change %d cannot be undone: %w. %s", u.ID, err, fate)
	case u.committed:
		return contracts.Errorf(contracts.CodeOf(err), "%w. %s", err, fate)
	}
	return err
}
