package service

import (
	"context"
	"errors"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
)

// findObstacles notes in the plan what would keep it from being undone, apart from what its tables
// and cascades have shown. It reports whether the undo would fire triggers.
func (w *rowWrite) findObstacles(ctx context.Context, tx *changes.Tx) (rehearse bool, err error) {
	plan := w.plan
	if !plan.Undoable() || plan.Taken == 0 {
		return false, nil
	}
	// A cascade fires no triggers, but its undo does.
	var undoing []changes.Trigger
	for _, part := range plan.Parts {
		for _, operation := range []changes.Operation{changes.Insert, changes.Update, changes.Delete} {
			if part.Has(operation) {
				undoing = append(undoing, part.TriggersOn(operation.Inverse())...)
			}
		}
		if err == nil {
			err = part.CheckJSON(ctx, tx)
		}
	}
	if err == nil {
		err = w.checkTriggers(ctx, tx.Session, slices.Concat(plan.Target().TriggersOn(w.operation), undoing))
	}
	if obstacle, found := errors.AsType[changes.Obstacle](err); found {
		plan.Obstruct(obstacle)
		return false, nil
	}
	return len(undoing) > 0, err
}

// checkTriggers returns an Obstacle if any of the triggers may do more than check or set its own row.
func (in scope) checkTriggers(ctx context.Context, session *mariadb.Session, triggers []changes.Trigger) error {
	seen := map[domain.Name]bool{}
	for _, t := range triggers {
		if t.Hidden {
			return changes.Obstaclef("the account lacks the TRIGGER privilege, so it cannot see what trigger %q of table %q does", t.Name, t.Table.Name)
		}
		writes, err := in.mayWrite(ctx, session, t.Table.Database, t.Body, seen)
		if err != nil {
			return err
		}
		if writes {
			return changes.Obstaclef("trigger %q, on each %s in table %q, may change other rows, and that cannot be taken back", t.Name, t.Event, t.Table.Name)
		}
	}
	return nil
}

// mayWrite follows stored code into the functions that it calls, apart from those already seen.
func (in scope) mayWrite(ctx context.Context, session *mariadb.Session, database, body string, seen map[domain.Name]bool) (bool, error) {
	effects := validators.EffectsOf(in.policy.Server, database, body)
	if effects.Writes {
		return true, nil
	}
	for _, call := range effects.Calls {
		if seen[call] {
			continue
		}
		seen[call] = true
		body, writes, err := changes.StoredFunction(ctx, session, domain.Name(call))
		if err == nil && body != "" {
			writes, err = in.mayWrite(ctx, session, call.Database, body, seen)
		}
		if writes || err != nil {
			return writes, err
		}
	}
	return false, nil
}
