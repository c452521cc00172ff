package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

func (u *undo) truncated() bool { return u.step.Operation == "truncate" }

func (u *undo) restoreTables(ctx context.Context) error {
	if u.truncated() {
		return u.restoreRows(ctx, &u.Copies[0])
	}
	if len(u.Copies) == 0 {
		return nil
	}
	for i := range u.Copies {
		if u.resumed && !u.options.DryRun {
			if err := u.unstage(ctx, &u.Copies[i]); err != nil {
				return err
			}
		}
		if err := u.checkNameFree(ctx, &u.Copies[i]); err != nil {
			return err
		}
	}
	if u.options.DryRun {
		return nil
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	for i := range u.Copies {
		if err := u.bringBack(ctx, &u.Copies[i]); err != nil {
			return err
		}
	}
	return nil
}

// checkNameFree refuses unless a dropped table can return, or has returned already.
func (u *undo) checkNameFree(ctx context.Context, k *keptTable) error {
	kept, err := u.kindOf(ctx, u.copyName(k.Copy))
	if err != nil {
		return err
	}
	present, err := u.kindOf(ctx, k.Name)
	switch {
	case err != nil || kept == nothing && present.isTable() && u.resumed:
		return err
	case kept == nothing && u.resumed && u.options.DryRun: // it may be on its way
		return nil
	case kept == nothing:
		return copyRemoved(k.Name)
	case present == nothing, u.Created != nil && u.options.DryRun:
		return u.checkReturn(ctx, k)
	case u.resumed && u.step.Format == 1: // it created the table, and then moved the rows
		return nil
	case u.step.State == journal.StepStarted && k.Copied:
		copied, err := u.any(ctx, "SELECT 1 FROM "+u.copyName(k.Copy).Quoted())
		if err != nil || !copied || u.sameRows(ctx, k) { // it was not dropped
			return err
		}
	}
	return nameTaken(k.Name)
}

func copyRemoved(table domain.Name) error {
	return refusal("the copy of table %q was removed", table.Name)
}

// checkReturn refuses if a dropped table could not have its constraints and triggers again.
func (u *undo) checkReturn(ctx context.Context, k *keptTable) error {
	t := k.table()
	if err := u.checkNamesFree(ctx, k.Name, constraints{keys: t.ForeignKeys, checks: t.Checks}); err != nil {
		return err
	}
	for _, trigger := range k.Triggers {
		taken, err := u.any(ctx, fmt.Sprintf("SELECT 1 FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA=%s AND "+
			"TRIGGER_NAME=%s AND EVENT_OBJECT_TABLE<>%s",
			values.Quote(k.Database), values.Quote(trigger.Name), values.Quote(k.Name.Name)))
		if err != nil {
			return err
		}
		if taken {
			return refusal("another table now has a trigger named %q, which table %q needs back; "+
				"drop that trigger first", trigger.Name, k.Name.Name)
		}
	}
	keys := constraints{keys: t.ForeignKeys, parents: u.parentsOutside}
	return u.checkConstraints(ctx, k.Name, rowsOf(u.copyName(k.Copy)), keys, k.Dangling)
}

// parentsOutside leaves untested the keys to tables that come back in the same step.
func (u *undo) parentsOutside(parent domain.Name) rows {
	if slices.ContainsFunc(u.Copies, func(k keptTable) bool { return k.Name == parent }) {
		return ""
	}
	return rowsOf(parent)
}

// bringBack gives the kept table its constraints while nobody can see it, and then its name.
func (u *undo) bringBack(ctx context.Context, k *keptTable) error {
	kept, t := u.copyName(k.Copy), k.table()
	present, err := u.kindOf(ctx, k.Name)
	if err != nil {
		return err
	}
	staged := present == nothing && len(k.Triggers) > 0 && u.triggerCaveat(ctx, k.Name, k.Triggers) == ""
	if present == nothing {
		err = u.attach(ctx, kept, t.Renamed(k.Name, kept))
		if err == nil && (k.Copied || u.step.Format == 1) {
			err = u.restoreCounter(ctx, kept, t)
		}
		if err == nil && staged {
			err = u.renameWithTriggers(ctx, k)
		} else if err == nil {
			err = u.do(ctx, renameTables(domain.Renaming{From: kept, To: k.Name}))
		}
		if err != nil {
			_ = u.detach(ctx, kept) // or it would hold on to its parents' rows
			return err
		}
		u.changed = true
	} else if u.step.Format == 1 {
		if err := u.refill(ctx, k); err != nil {
			return err
		}
	}
	if len(k.Triggers) > 0 {
		err = u.locked(ctx, []domain.Name{k.Name}, nil, func() error {
			// The server has rewritten the text of the triggers that came with the table.
			if staged {
				if err := u.do(ctx, dropTriggers(k.Database, k.Triggers)...); err != nil {
					return err
				}
			}
			return u.ensureTriggers(ctx, k.Name, k.Triggers)
		})
	}
	if err != nil || !u.resumed {
		return err
	}
	return cmp.Or(u.attach(ctx, k.Name, t), u.repointChildren(ctx, k))
}

// stage is the kept table's name in the database of the dropped one, to which no table can move with triggers.
func (u *undo) stage(k *keptTable) domain.Name {
	return domain.Name{Database: k.Database, Name: u.copyName(k.Copy).Name + "_back"}
}

// renameWithTriggers has the triggers in place before the table has its name, so that no write can miss them.
func (u *undo) renameWithTriggers(ctx context.Context, k *keptTable) error {
	stage := u.stage(k)
	triggers := make([]keptTrigger, len(k.Triggers))
	for i, t := range k.Triggers {
		triggers[i] = t.on(stage)
	}
	err := u.do(ctx, renameTables(domain.Renaming{From: u.copyName(k.Copy), To: stage}))
	if err == nil {
		unrecorded := &undo{change: change{session: u.session}} // these triggers are only temporary
		err = unrecorded.ensureTriggers(ctx, stage, triggers)
	}
	if err == nil {
		err = u.do(ctx, renameTables(domain.Renaming{From: stage, To: k.Name}))
	}
	if err != nil {
		_ = u.unstage(ctx, k) // the next undo tries again
	}
	return err
}

// unstage takes a table that did not get its name back to the journal.
func (u *undo) unstage(ctx context.Context, k *keptTable) error {
	stage := u.stage(k)
	if present, err := u.kindOf(ctx, stage); err != nil || present == nothing {
		return err
	}
	triggers, err := u.triggers(ctx, stage, onAny)
	if err != nil {
		return err
	}
	back := renameTables(domain.Renaming{From: stage, To: u.copyName(k.Copy)})
	return u.do(ctx, append(dropTriggers(k.Database, triggers), back)...)
}

// restoreCounter sets AUTO_INCREMENT, which the server ignores if the rows have passed it.
func (s *session) restoreCounter(ctx context.Context, table domain.Name, as *definition.Table) error {
	if as.Counter == "" {
		return nil
	}
	return s.do(ctx, alterTable(table, "AUTO_INCREMENT="+as.Counter)...)
}
