package service

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// preview reports a plan in place of applying it.
func (s *Service) preview(ctx context.Context, tx *changes.Tx, w *rowWrite, rehearse bool) error {
	plan := w.plan
	err := s.journal.CheckRights(ctx, tx.Session)
	if obstacle, found := errors.AsType[changes.Obstacle](err); found {
		plan.Obstruct(obstacle)
	} else if err != nil {
		return err
	}
	w.response.Preview = &contracts.Preview{
		DryRun: true, MatchedRows: plan.Matched, Undoable: plan.Undoable(),
		NeedsConfirm: !plan.Undoable() && plan.Taken > 0, Reason: string(plan.Obstacle),
	}
	if w.operation != changes.Insert {
		w.response.Remaining = new(plan.Matched - plan.Taken)
	}
	notes := []string{w.response.Note}
	for _, blocker := range plan.Blockers {
		notes = append(notes, "The server would refuse it: rows of "+w.show(blocker)+" refer to these rows, by a foreign key that does not cascade.")
	}
	if len(plan.Unfollowed) > 0 {
		notes = append(notes, "The cascades reach more rows than are counted here.")
	}
	if rehearse && plan.Undoable() {
		notes = append(notes, "The undo would fire triggers. If they would alter the restored rows, the real call asks for confirm.")
	}
	w.response.Note = strings.TrimSpace(strings.Join(notes, " "))
	return nil
}

// sample reads the first rows of a plan, before and after, as db_select would.
func (s *Service) sample(ctx context.Context, w *rowWrite) (*contracts.Sample, error) {
	const mostBytes = 6000
	var sample contracts.Sample
	read := func(sql string) (json.RawMessage, error) {
		if sql == "" {
			return json.RawMessage("[]"), nil
		}
		paging := mariadb.Paging{MaxRows: changes.SampleRows, Budget: min(reply.Budget(ctx)/3, mostBytes), Objects: true}
		result, err := s.db.Select(ctx, mariadb.Query{Call: w.call(), Reach: w.reach, SQL: sql}, paging)
		if err != nil {
			return nil, err
		}
		rows, shortened := result.Finish()
		sample.Truncated = sample.Truncated || shortened || result.MoreRows && result.Len() < changes.SampleRows
		return rows, nil
	}
	before, after := w.plan.SampleQueries()
	var err error
	if sample.Before, err = read(before); err == nil {
		sample.After, err = read(after)
	}
	return &sample, err
}
