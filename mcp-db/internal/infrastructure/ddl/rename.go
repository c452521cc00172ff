package ddl

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// rename runs RENAME TABLE, or a statement that IF EXISTS turns into nothing.
func (a *application) rename(ctx context.Context) (err error) {
	if a.Renames, _, err = a.possibleRenames(ctx, a.Renamings); err != nil {
		return err
	}
	if len(a.Renames) > 0 {
		if err := a.save(ctx, journal.StepStarted); err != nil {
			return err
		}
	}
	return a.runStatement(ctx)
}

// possibleRenames returns the renamings that could be made in turn, and a refusal for the first that could not.
func (s *session) possibleRenames(
	ctx context.Context, renamings []domain.Renaming,
) (possible []domain.Renaming, refused, err error) {
	exists := map[domain.Name]bool{}
	for _, r := range renamings {
		for _, name := range []domain.Name{r.From, r.To} {
			if _, known := exists[name]; !known {
				present, err := s.kindOf(ctx, name)
				if err != nil {
					return nil, nil, err
				}
				exists[name] = present != nothing
			}
		}
		switch {
		case !exists[r.From]:
			refused = cmp.Or(refused, tableGone(r.From))
		case exists[r.To]:
			refused = cmp.Or(refused, nameTaken(r.To))
		default:
			possible, exists[r.From], exists[r.To] = append(possible, r), false, true
		}
	}
	return possible, refused, nil
}

func tableGone(table domain.Name) error {
	return refusal("table %q is gone; undo its drop, or give it its name back, first", table.Name)
}

func nameTaken(table domain.Name) error {
	return refusal("a table or view named %q exists again; rename or drop it first", table.Name)
}

func renameTables(renamings ...domain.Renaming) string {
	return "RENAME TABLE " + list(renamings, func(r domain.Renaming) string {
		return r.From.Quoted() + " TO " + r.To.Quoted()
	})
}

func (u *undo) renameBack(ctx context.Context) error {
	if len(u.Renames) == 0 {
		return nil
	}
	var back []domain.Renaming
	for _, r := range slices.Backward(u.Renames) {
		back = append(back, domain.Renaming{From: r.To, To: r.From})
	}
	_, refused, err := u.possibleRenames(ctx, back)
	if err != nil {
		return err
	}
	if u.resumed {
		_, cannotRun, err := u.possibleRenames(ctx, u.Renames)
		switch {
		case err != nil || refused != nil && cannotRun == nil: // the tables have their old names
			return err
		case cannotRun == nil:
			refused = u.options.Approve("swaps the names of tables, and after the interruption it cannot tell " +
				"whether they are swapped now")
		}
	}
	if refused != nil || u.options.DryRun {
		return refused
	}
	if u.Altered != nil {
		// The rest of the statement is checked first, so that a refusal leaves the name too.
		if err := u.checkAlterBack(ctx, u.Renames[0].To); err != nil {
			return err
		}
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	err = u.do(ctx, renameTables(back...))
	u.changed = err == nil
	return err
}

// RenamesBack returns the names that the undo of a step changes. For a damaged step, which Undo refuses, there are
// none.
func RenamesBack(step *journal.Step) (renames domain.Renames) {
	var done effects
	if json.Unmarshal(step.Schema, &done) != nil {
		return renames
	}
	for _, r := range slices.Backward(done.Renames) {
		renames.Tables = append(renames.Tables, domain.Renaming{From: r.To, To: r.From})
	}
	if done.Altered != nil {
		renames.Altered = done.Altered.Table
		for old, now := range done.Altered.Sources {
			renames.Columns = append(renames.Columns, domain.ColumnChange{Name: now, NewName: old})
		}
	}
	return renames
}
