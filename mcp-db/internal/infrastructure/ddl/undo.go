package ddl

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// UndoOptions say how to undo a step.
type UndoOptions struct {
	// DryRun only checks. It commits nothing, so the session may be in a transaction.
	DryRun bool
	// Approve is asked before the undo destroys something newer than the change. A loss completes "the undo ...".
	Approve func(losses ...string) error
	// WithoutLock says that an account without LOCK TABLES need not ask, as Plan.UnlockedLoss has been approved.
	WithoutLock bool
}

// undo takes back one step. Each part first checks, then calls begin, and then changes what is not yet as it was.
type undo struct {
	change
	options UndoOptions
	// resumed says that the statement, or an earlier undo of it, was cut off.
	resumed       bool
	mayLockTables bool
	changed       bool     // this call has changed something
	newKeys       int      // rows that no kept values were for
	adopted       []string // triggers that now run as this account
}

// Undo takes back a step that is done, or was cut off while it ran or was undone. An error with the code Conflict
// means that this step is as it was. The note, if any, is for the caller.
func (e Engine) Undo(
	ctx context.Context, lent *mariadb.Session, record *journal.Record, step *journal.Step, options UndoOptions,
) (note string, err error) {
	state := step.State
	u := &undo{change: change{record: record, step: step}, options: options, resumed: state != journal.StepDone}
	if json.Unmarshal(step.Schema, &u.effects) != nil {
		return "", contracts.Errorf(contracts.Failed, "the record of change %d is damaged", record.ID)
	}
	err = e.with(ctx, lent, func(s *session) error {
		u.session, s.inTransaction = s, options.DryRun
		if err := s.useZone(ctx, u.Zone); err != nil {
			return err
		}
		return u.explain(ctx, u.run(ctx), state)
	})
	return u.note(), err
}

// note says what did not come back as it was.
func (u *undo) note() string {
	var notes []string
	if len(u.adopted) > 0 {
		notes = append(notes, "This account may not name another definer, so these triggers now run as it: "+
			strings.Join(u.adopted, ", ")+".")
	}
	if u.newKeys > 0 && len(u.Altered.Values.Lost) > 0 {
		notes = append(notes, fmt.Sprintf("Rows of %q with a key newer than the change (%d) have the default in %s.",
			u.Altered.Table.Name, u.newKeys, domain.QuoteAll(u.Altered.Values.Lost)))
	}
	return strings.Join(notes, " ")
}

func (u *undo) run(ctx context.Context) error {
	if err := u.all(ctx); err != nil || u.options.DryRun {
		return err
	}
	if err := u.save(ctx, journal.StepUndone); err != nil {
		return err
	}
	_ = u.dropCopies(ctx) // they hold nothing that is needed, and expiry tries again
	_, err := u.createWaiting(ctx)
	return err
}

// FinishUndo brings back the views and triggers that had to wait until every step of a record was undone.
func (e Engine) FinishUndo(ctx context.Context, lent *mariadb.Session, record *journal.Record) error {
	all := effectsOf(record)
	views := deferredViews(all)
	if len(views) == 0 && !slices.ContainsFunc(all, func(e effects) bool { return len(e.Waiting) > 0 }) {
		return nil
	}
	const unfinished = "all is undone, but %s %q could not be created again (%w); " +
		"once that is put right, db_undo finishes it"
	return e.with(ctx, lent, func(s *session) error {
		if left, err := s.putViewsBack(ctx, views); err != nil {
			return contracts.Errorf(contracts.Failed, unfinished, "view", left[0].Name.Name, contracts.Private(err))
		}
		waiting, err := (&undo{change: change{session: s, record: record}}).createWaiting(ctx)
		if len(waiting) > 0 {
			return contracts.Errorf(contracts.Failed, unfinished, "trigger", waiting[0].Trigger.Name,
				errors.New("it names a column that its table lacks"))
		}
		return err
	})
}

func (u *undo) all(ctx context.Context) error {
	if u.resumed && !u.options.DryRun {
		// A table that was left half made could hold the name of a constraint.
		if err := u.openScratch(ctx); err != nil {
			return err
		}
	}
	if u.Created != nil || u.Altered != nil {
		err := u.withDDL(ctx, func(s *session) error { return s.mayLock(ctx, u.step.Table.Database) })
		if u.mayLockTables = err == nil; new(Impact).absorb(err) != nil {
			return err
		}
	}
	for _, part := range []func(context.Context) error{
		u.dropCreated, u.renameBack, u.alterBack, u.restoreViews, u.restoreTables, u.restoreUnprinted,
	} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (u *undo) restoreUnprinted(ctx context.Context) (err error) {
	if u.options.DryRun {
		return nil
	}
	if u.Altered != nil && !u.Altered.rejected {
		err = u.Altered.restore(ctx, u.session, u.Altered.Table, u.Altered.change().Before)
	}
	for _, k := range u.Copies {
		err = cmp.Or(err, k.restore(ctx, u.session, k.Name, k.table()))
	}
	return err
}

// begin notes in the journal that changes follow, with all that it takes to finish them.
func (u *undo) begin(ctx context.Context) error { return u.save(ctx, journal.StepUndoing) }

// explain says whether the undo has changed anything, and so whether it is worth calling again as things are.
func (u *undo) explain(ctx context.Context, err error, state journal.StepState) error {
	if obstacle, found := errors.AsType[changes.Obstacle](err); found {
		err = refusal("%s", string(obstacle))
	}
	_, coded := errors.AsType[*contracts.Error](err)
	_, asking := errors.AsType[*caller.Question](err)
	switch {
	case err == nil || !coded && !asking && !rejected(err):
		return err
	case u.changed && !asking:
		return contracts.Errorf(contracts.Failed, "the undo has begun, and no value is lost, but it stopped: %w. "+
			"Once that is put right, db_undo finishes it", contracts.Private(err))
	case !u.changed && u.step.State != state:
		u.forgetPaused(state)
		if saving := u.save(ctx, state); saving != nil {
			return saving
		}
	}
	if coded || asking || dbpool.Number(err) == dbpool.ErrLockWaitTimeout {
		return err
	}
	return refusal("the server refuses it (%w); put that right first", contracts.Private(err))
}

// forgetPaused drops the note of triggers that were to be away for a moment, since they may change before the next try.
func (u *undo) forgetPaused(state journal.StepState) {
	if state != journal.StepDone {
		return
	}
	if u.Altered != nil {
		u.Altered.Triggers = nil
	}
	if u.truncated() {
		u.Copies[0].Triggers = nil
	}
}
