package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

const (
	changesListed = 20
	// changesSearched leaves room for changes to tables that the policy hides.
	changesSearched = 500
)

// Changes lists the latest changes to tables that the policy shows, newest first.
func (s *Service) Changes(ctx context.Context) (latest []contracts.Change, err error) {
	in, err := s.serverScope(ctx)
	if err != nil {
		return nil, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		latest, err = s.journal.Latest(ctx, session, changesSearched)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.journal.Sweep()
	latest = slices.DeleteFunc(latest, func(c contracts.Change) bool { return !in.policy.CanRead(c.Database, c.Table) })
	latest = latest[:min(len(latest), changesListed)]
	return latest[:reply.Fit(latest, reply.Budget(ctx)-len(`{"changes":}`))], nil
}

// Undo takes back a recorded change, if today's policy allows writing to all its tables.
func (s *Service) Undo(ctx context.Context, id int64, dryRun bool) (response contracts.WriteResponse, err error) {
	start := time.Now()
	in, err := s.serverScope(ctx)
	if err != nil {
		return response, err
	}
	var record *journal.Record
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		record, err = s.journal.Find(ctx, session, id)
		return err
	})
	if err != nil {
		return response, err
	}
	for _, table := range record.Tables() {
		if err := in.checkReached(table); err != nil {
			return response, contracts.Errorf(contracts.Denied, "change %d cannot be undone under today's policy: %w", id, err)
		}
	}
	in.database, response.Table = record.Database, record.Table
	undo := s.undoRows
	if len(record.Steps) > 0 {
		undo = s.undoTables
	}
	rows, note, err := undo(ctx, in, record, dryRun)
	if err != nil {
		return response, in.explainUndo(id, err)
	}
	if response.RestoredRows, response.Note = &rows, note; dryRun {
		response.Preview = &contracts.Preview{DryRun: true, MatchedRows: rows, Undoable: true}
	}
	response.ExecutionMS = milliseconds(start)
	return response, nil
}

// undoRows, in a dry run, restores the rows and rolls back, unless that would fire a trigger.
func (s *Service) undoRows(ctx context.Context, in scope, record *journal.Record, dryRun bool) (rows int64, note string, err error) {
	err = changes.Transact(ctx, s.db, in.call(), false, func(ctx context.Context, tx *changes.Tx) error {
		undo, err := record.Open(ctx, tx)
		if err != nil {
			return err
		}
		if err := in.checkTriggers(ctx, tx.Session, undo.Triggers()); err != nil {
			return err
		}
		if rows = undo.Size(); dryRun && len(undo.Triggers()) > 0 {
			note = "No row has changed since. Triggers and foreign keys were not tried, as a dry run fires nothing."
			return nil
		}
		if err := undo.Restore(ctx); err != nil || dryRun {
			return err
		}
		_, err = tx.Commit(ctx, "")
		return err
	})
	return rows, note, err
}

func (s *Service) undoTables(ctx context.Context, in scope, record *journal.Record, dryRun bool) (rows int64, note string, err error) {
	options := ddl.UndoOptions{DryRun: dryRun, Approve: func(loss string) error {
		return contracts.Errorf(contracts.Denied, "the undo %s", loss)
	}}
	err = s.db.Batch(ctx, in.ddlCall(), func(ctx context.Context, session *mariadb.Session) (err error) {
		for _, step := range slices.Backward(record.Steps) {
			if step.State == journal.StepUndone {
				return contracts.Errorf(contracts.Conflict, "it was already undone")
			}
			if note, err = s.schemaEngine().Undo(ctx, session, record, step, options); err != nil {
				return err
			}
			rows += step.Rows
		}
		return s.schemaEngine().FinishUndo(ctx, session, record)
	})
	return rows, note, err
}

func (in scope) explainUndo(id int64, err error) error {
	const refused = "change %d cannot be undone: %w. Nothing was changed"
	orphan, orphaned := errors.AsType[*journal.OrphanError](err)
	obstacle, obstructed := errors.AsType[changes.Obstacle](err)
	switch {
	case errors.Is(err, changes.ErrOutcomeUnknown):
		return outcomeUnknown("undo", "It was made if, and only if, db_undo lists the change %d as undone", id)
	case orphaned && in.policy.CanRead(orphan.Child.Database, orphan.Child.Name):
		return contracts.Errorf(contracts.Conflict, "change %d cannot be undone: since then, rows of table %q have come to refer to its rows (%s); "+
			"change or delete those first. Nothing was changed", id, in.show(orphan.Child), contracts.Private(orphan.Value))
	case obstructed:
		return contracts.Errorf(contracts.Conflict, refused, id, obstacle)
	case contracts.CodeOf(err) == contracts.Conflict:
		return contracts.Errorf(contracts.Conflict, refused, id, err)
	}
	return err
}
