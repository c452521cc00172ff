package service

import (
	"cmp"
	"context"
	"errors"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Work is what an agent has committed for a task, in a work tree of its own.
type Work struct {
	// Root is the project's folder in that work tree.
	Root, Branch string
	// Base is the commit that the work would be merged into.
	Base, Commit string
	Checks       []domain.CheckOutcome
}

// Inspect gives the evidence for work that has passed the checks, or the gate's refusal.
func (s *Service) Inspect(ctx context.Context, run *Run, work Work) (*domain.Evidence, error) {
	repo, _ := git.Find(work.Root)
	i := &inspection{
		quality: s.qualityIn(work.Root), task: *run.Task, gate: s.settings.Gate,
		begun: &domain.Evidence{WorkTree: repo.Dir, BaseCommit: work.Base, BaseTree: work.Base},
	}
	committed := &git.Snapshot{Branch: work.Branch, Commit: work.Commit, Tree: work.Commit}
	evidence := i.evidence(ctx, checks.Result{Checks: work.Checks, Snapshot: committed})
	if err := ctx.Err(); err != nil || !s.settings.Gate {
		return &evidence, err
	}
	return &evidence, i.passGate(ctx, &evidence)
}

// PrepareMerge stores the commit that is about to be merged, by which a later run can tell that it was. It refuses
// if the task could not be completed afterwards, and renews the run's task, whose review may have been asked for.
func (s *Service) PrepareMerge(ctx context.Context, run *Run, attempt *domain.Attempt) error {
	return s.write(ctx, run.by, func(c *change) error {
		task, err := s.heldTask(c.tx, run)
		if err != nil {
			return err
		}
		run.Task = &task.Task
		if err := c.checkMove(task, contracts.TaskCompleted); err != nil {
			return err
		}
		subtasks, err := c.tx.OpenSubtasks(task, namedInRefusal)
		return cmp.Or(err, validators.Completion(&task.Task, subtasks, true), c.tx.UpdateAttempt(attempt))
	})
}

// Conclusion is how a run of an agent ends.
type Conclusion struct {
	// Status is completed, failed or pending, or in progress for work that a person is to review.
	Status contracts.TaskStatus
	// Attempt is the latest, or nil. It is stored with the stage that it has.
	Attempt *domain.Attempt
	// Evidence goes with a completion or a review.
	Evidence *domain.Evidence
	// Reason goes with a failure or a return to the queue.
	Reason string
}

// Conclude ends a run of an agent, even if ctx has ended. If the task is lost, it leaves it alone and says so.
func (s *Service) Conclude(ctx context.Context, run *Run, end Conclusion) error {
	defer s.running.Delete(run.id)
	lost, err := written(context.WithoutCancel(ctx), s, run.by, func(c *change) (bool, error) {
		if end.Attempt != nil {
			if err := c.tx.UpdateAttempt(end.Attempt); err != nil {
				return false, err
			}
		}
		task, err := s.heldTask(c.tx, run)
		if errors.Is(err, ErrTaskLost) {
			c.holds[run.id] = false
			return true, nil
		} else if err != nil {
			return false, err
		}
		return false, c.conclude(task, end)
	})
	if lost && err == nil {
		return ErrTaskLost
	}
	return err
}

func (c *change) conclude(task *repository.ClaimedTask, end Conclusion) (err error) {
	if end.Evidence == nil {
		if err := c.log(task.ID, "Stopped work on %q: %s", domain.Clip(task.Title, 100), end.Reason); err != nil {
			return err
		}
		if end.Attempt != nil && end.Attempt.Stage == domain.AttemptApproved {
			return c.unclaim(task) // It goes on waiting for its merge, where no other agent is offered it.
		}
		_, err := c.storeMove(task, end.Status, nil)
		return err
	}
	if err := c.tx.JudgeResult(end.Attempt.ResultID, contracts.ResultSuccess, nil); err != nil {
		return err
	}
	var moved *Moved
	if end.Status == contracts.TaskCompleted {
		moved, err = c.storeMove(task, end.Status, nil) // The work is merged, so no rule can stand against it now.
	} else {
		moved, err = c.submitForReview(task, nil)
	}
	if err != nil {
		return err
	}
	return c.recordCompletion(task, &proof{Evidence: *end.Evidence}, moved)
}

// approveForMerge approves work that a worker has yet to merge. It gives nil for any other, which is completed.
func (c *change) approveForMerge(task *repository.ClaimedTask) (*Moved, error) {
	attempt, err := c.tx.LatestAttempt(task.ID)
	if err != nil || attempt == nil || attempt.Stage != domain.AttemptInReview {
		return nil, err
	}
	// The work under review may be another agent's, done after this was returned.
	if evidence, err := c.tx.Evidence(task); err != nil || evidence == nil || evidence.Commit != attempt.Commit {
		return nil, err
	}
	before := task.Task
	task.AwaitingReview, attempt.Stage = false, domain.AttemptApproved
	moved := &Moved{Task: &task.Task, Changed: true, Unblocked: []domain.Brief{}, AwaitsMerge: true}
	return moved, cmp.Or(c.tx.UpdateTask(&before, &task.Task), c.tx.UpdateAttempt(attempt))
}

// leaveMergeQueue guards a task whose approved work a worker has yet to merge. Completing it would start its dependents
// without its code, and any other move withdraws the approval.
func (c *change) leaveMergeQueue(task *repository.ClaimedTask, to contracts.TaskStatus) error {
	if task.Status != contracts.TaskInProgress || task.Claim != nil || !task.Has.Results {
		return nil
	}
	attempt, err := c.tx.LatestAttempt(task.ID)
	if err != nil || attempt == nil || attempt.Stage != domain.AttemptApproved {
		return err
	}
	if to == contracts.TaskCompleted {
		return contracts.Errorf(contracts.Denied, "task %d is approved, but its branch %s is not merged yet. "+
			"`mcp-tasks work --agent %s` merges and completes it; setting it to pending withdraws the approval",
			task.ID, attempt.Branch, attempt.Agent)
	}
	attempt.Stage = domain.AttemptEnded
	return c.tx.UpdateAttempt(attempt)
}
