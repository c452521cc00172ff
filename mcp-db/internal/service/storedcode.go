package service

import (
	"context"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/dbpool"
)

// checkStoredCode refuses a statement that could reach a stored function that writes, directly or through a view.
func (w *write) checkStoredCode(ctx context.Context, tx *changes.Tx, st *step) error {
	if !tx.RetireIfCode(ctx, reach(st.Tables, st.Functions)) {
		return nil
	}
	// A read-only session refuses such a function as it opens the statement, before it looks at the arguments.
	// Each name is tried alone, so that one which does not exist hides no other.
	queries := changes.BatchOf(st.Tables, func(name domain.Name) string { return "SELECT 1 FROM " + name.Quoted() })
	for _, function := range st.Functions {
		queries = append(queries, "SELECT "+function.Quoted()+"()")
	}
	slices.Sort(queries)
	return changes.CheckReadOnly(dbpool.Urgent(ctx), w.db, w.scope.call(), slices.Compact(queries))
}

// checkTriggers returns an Obstacle if any of the triggers may do more than check or set its own row.
func (in scope) checkTriggers(ctx context.Context, session *mariadb.Session, triggers []changes.Trigger) error {
	seen := map[domain.Name]bool{}
	for _, t := range triggers {
		if t.Hidden {
			return changes.Obstaclef("the account cannot see what trigger %q of table %q does; "+
				"grant it TRIGGER on %s.*",
				t.Name, t.Table.Name, domain.QuoteName(t.Table.Database))
		}
		writes, err := in.mayWrite(ctx, session, t.Table.Database, t.Body, seen)
		if err != nil {
			return err
		}
		if writes {
			return changes.Obstaclef("trigger %q, on each %s in table %q, may change other rows, "+
				"and that cannot be taken back", t.Name, t.Event, t.Table.Name)
		}
	}
	return nil
}

// mayWrite follows stored code into the functions that it calls, apart from those already seen.
func (in scope) mayWrite(
	ctx context.Context, session *mariadb.Session, database, body string, seen map[domain.Name]bool,
) (bool, error) {
	effects := validators.EffectsOf(in.policy.Server, database, body)
	if effects.Writes {
		return true, nil
	}
	for _, call := range effects.Calls {
		if seen[call] {
			continue
		}
		seen[call] = true
		body, writes, err := changes.StoredFunction(ctx, session, call)
		if err == nil && body != "" {
			writes, err = in.mayWrite(ctx, session, call.Database, body, seen)
		}
		if writes || err != nil {
			return writes, err
		}
	}
	return false, nil
}
