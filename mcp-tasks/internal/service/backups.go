package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
)

// Removal tells what a deletion took, and where its backup is.
type Removal struct {
	Deleted int
	// Backup is 0 if there was nothing to delete. File is set for a clear and an overwrite.
	Backup  int64
	File    string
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
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		if err := c.checkNotHeld(task); err != nil {
			return nil, err
		}
		if !force {
			dependents, err := c.tx.Related(task.ID, Blocks, Page{Limit: namedInRefusal})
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

// removeUnfinished removes the tasks that are not completed, or only those that a split made. It leaves those
// that another process holds, those that new tasks need, and whatever the remaining tasks depend on.
func (c *change) removeUnfinished(reason string, splitOnly bool, needed []int64) (*Removal, error) {
	ids, err := c.tx.Unfinished(splitOnly)
	claims := loadIf(true, &err, c.tx.Claims)
	links := loadIf(true, &err, c.tx.Links)
	if err != nil {
		return nil, err
	}
	doomed, skipped := domain.SetOf(ids), []Skipped{}
	spare := func(id int64, format string, args ...any) {
		if doomed[id] {
			doomed[id], skipped = false, append(skipped, Skipped{id, fmt.Sprintf(format, args...)})
		}
	}
	for _, claim := range claims {
		// Even a person overrides claims one task at a time, knowing whose work it is.
		if validators.NotHeld(&claim, c.process, c.tx.Now()) != nil {
			spare(claim.TaskID, "held by %s", claim.Holder)
		}
	}
	for _, id := range needed {
		spare(id, "a new task depends on it")
	}
	for _, link := range domain.StillNeeded(links, doomed) {
		spare(link.On, "#%d stays and depends on it", link.Task)
	}
	removal, err := c.remove(slices.DeleteFunc(ids, func(id int64) bool { return !doomed[id] }), reason, true)
	if err != nil {
		return nil, err
	}
	removal.Skipped = skipped
	return removal, nil
}
