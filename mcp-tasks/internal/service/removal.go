package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// namedInRemoval bounds Removal.Removed.
const namedInRemoval = 200

// Removal tells what a deletion took, and where its backup is.
type Removal struct {
	Deleted int
	// Backup is 0 if there was nothing to delete. File is set for a clear and an overwrite.
	Backup int64
	File   string
	// Removed names the first of the tasks that a clear or an overwrite took.
	Removed []domain.Brief
	Skipped []Skipped
}

// Skipped is a task that a clear or an overwrite left.
type Skipped struct {
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

// Delete removes a task after a backup. Force overrides the rules on completed and needed tasks, but no claim.
func (s *Service) Delete(ctx context.Context, by Actor, ref domain.Ref, force bool) (*Removal, error) {
	return written(ctx, s, by, func(c *change) (*Removal, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		if err := c.checkMayMove(task, contracts.TaskCancelled); err != nil {
			return nil, err
		}

		if !force {
			dependents, err := c.tx.Related(task, domain.Blocks, domain.Page{Limit: namedInRefusal})
			if err := cmp.Or(err, validators.Deletable(&task.Task, dependents)); err != nil {
				return nil, err
			}
		}
		return c.remove([]int64{task.ID}, fmt.Sprintf("%s%d %q", domain.DeletionReason, task.ID, task.Title), false)
	})
}

// Clear removes the unfinished tasks after a backup.
func (s *Service) Clear(ctx context.Context, by Actor) (*Removal, error) {
	return written(ctx, s, by, func(c *change) (*Removal, error) { return c.removeUnfinished("clear", false, nil) })
}

// removeUnfinished removes the tasks that are not completed. It leaves those that another process holds, those that
// new tasks need, and whatever the remaining tasks depend on. An overwrite takes only tasks that a split made, and
// leaves the plans that another process is working on.
func (c *change) removeUnfinished(reason string, overwrite bool, needed []int64) (*Removal, error) {
	ids, err := c.tx.Unfinished(overwrite)
	if err != nil {
		return nil, err
	}
	plan := &removalPlan{doomed: domain.SetOf(ids), skipped: []Skipped{}}
	// Even a person overrides claims one task at a time, knowing whose work it is.
	if err := c.spareHeld(plan, c.tx.Claims, "held by %s"); err != nil {
		return nil, err
	}
	if overwrite {
		if err := c.spareHeld(plan, c.tx.PlanClaims, "planned by %s, which is still running"); err != nil {
			return nil, err
		}
	}
	inbox, err := c.tx.Inbox()
	if err != nil {
		return nil, err
	}
	for _, finished := range inbox.Reviews {
		plan.spare(finished.ID, "its work is done and awaits a person's review")
	}
	for _, id := range needed {
		plan.spare(id, "a new task depends on it")
	}
	links, err := c.tx.Links()
	if err != nil {
		return nil, err
	}
	for _, link := range domain.StillNeeded(links, plan.doomed) {
		plan.spare(link.On, "#%d stays and depends on it", link.Task)
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return !plan.doomed[id] })
	removed, err := c.tx.Briefs(ids[:min(len(ids), namedInRemoval)])
	if err != nil {
		return nil, err
	}
	removal, err := c.remove(ids, reason, true)
	if err != nil {
		return nil, err
	}
	removal.Removed, removal.Skipped = removed, plan.skipped
	return removal, nil
}

// removalPlan holds the tasks that are about to go, and why the others stay.
type removalPlan struct {
	doomed  map[int64]bool
	skipped []Skipped
}

func (p *removalPlan) spare(id int64, format string, args ...any) {
	if p.doomed[id] {
		p.doomed[id], p.skipped = false, append(p.skipped, Skipped{id, fmt.Sprintf(format, args...)})
	}
}

// spareHeld keeps the tasks that another process has a claim on. The format gives the reason, from the holder's name.
func (c *change) spareHeld(plan *removalPlan, read func() ([]domain.Claim, error), format string) error {
	claims, err := read()
	if err != nil {
		return err
	}
	for _, claim := range claims {
		held, err := c.heldByOther(&claim)
		if err != nil {
			return err
		}
		if held {
			plan.spare(claim.TaskID, format, claim.Holder)
		}
	}
	return nil
}
