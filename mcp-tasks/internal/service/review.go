package service

import (
	"cmp"
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// submitForReview ends an agent's work without completing the task: it stays in progress, unclaimed, and its
// dependents wait. The result, if not nil, is stored.
func (c *change) submitForReview(task *repository.ClaimedTask, result *contracts.TaskResult) (*Moved, error) {
	before := task.Task
	task.Status, task.AwaitingReview = contracts.TaskInProgress, true
	if err := cmp.Or(c.storeStatus(&before, task, result), c.unclaim(task)); err != nil {
		return nil, err
	}
	moved := &Moved{Task: &task.Task, Changed: true, Unblocked: []domain.Brief{}}
	return moved, c.log(task.ID, "Submitted %q for review%s", domain.Clip(task.Title, 100), excerptOf(result))
}

// Approve accepts the work on a task that awaits review. The note may be empty.
func (s *Service) Approve(ctx context.Context, by Actor, ref domain.Ref, note string) (*Moved, error) {
	return s.decide(ctx, by, ref, contracts.TaskCompleted, note)
}

// Return sends a task that awaits review back to the queue, with a note that leads its next briefing.
func (s *Service) Return(ctx context.Context, by Actor, ref domain.Ref, note string) (*Moved, error) {
	if strings.TrimSpace(note) == "" {
		return nil, contracts.Errorf(contracts.Invalid, "the note is empty; say what the next worker should change")
	}
	return s.decide(ctx, by, ref, contracts.TaskPending, note)
}

func (s *Service) decide(
	ctx context.Context, by Actor, ref domain.Ref, to contracts.TaskStatus, note string,
) (*Moved, error) {
	return written(ctx, s, by, func(c *change) (*Moved, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		if err := validators.Reviewable(&task.Task, c.byPerson()); err != nil {
			return nil, err
		}
		return c.endReview(task, to, note)
	})
}

// endsReview reports whether a move is a person's verdict, by whichever way it was asked for.
func (c *change) endsReview(task *repository.ClaimedTask, to contracts.TaskStatus) bool {
	return c.byPerson() && task.InReview() && (to == contracts.TaskCompleted || to == contracts.TaskPending)
}

// endReview approves a task by completing it, or returns it to pending.
func (c *change) endReview(task *repository.ClaimedTask, to contracts.TaskStatus, note string) (*Moved, error) {
	kind := domain.Returned
	if to == contracts.TaskCompleted {
		kind = domain.Approved
	}
	if err := c.checkSeen(task.ID, kind); err != nil {
		return nil, err
	}
	if strings.TrimSpace(note) == "" {
		note = "No note."
	}
	if _, err := c.comment(task, kind, note); err != nil {
		return nil, err
	}
	if kind == domain.Approved {
		return c.finishApproved(task)
	}
	return c.storeMove(task, to, nil)
}

// finishApproved completes a task as it was submitted. Its result and its evidence stand, and no check runs again.
func (c *change) finishApproved(task *repository.ClaimedTask) (*Moved, error) {
	if err := c.checkMove(task, contracts.TaskCompleted); err != nil {
		return nil, err
	}
	subtasks, err := c.tx.OpenSubtasks(task, namedInRefusal)
	if err := cmp.Or(err, validators.Completion(&task.Task, subtasks, true)); err != nil {
		return nil, err
	}
	if moved, err := c.approveForMerge(task); err != nil || moved != nil {
		return moved, err
	}
	return c.storeMove(task, contracts.TaskCompleted, nil)
}
