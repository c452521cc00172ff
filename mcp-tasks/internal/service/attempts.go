package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// ErrTaskLost ends a run whose task is no longer this process's.
var ErrTaskLost = errors.New("someone else moved, took over or deleted the task")

// Process identifies this process in its claims.
func (s *Service) Process() string { return s.process }

// EndClaimsOf gives the tasks of a process that is known to be dead back to the queue.
func (s *Service) EndClaimsOf(ctx context.Context, process string) error {
	return s.store.Write(ctx, func(tx *repository.Tx) error {
		return tx.RenewLeases(process, tx.Now().Add(-time.Second), true)
	})
}

// heldTask reads the task of a run, or gives ErrTaskLost.
func (s *Service) heldTask(tx *repository.Tx, run *Run) (*repository.ClaimedTask, error) {
	task, err := tx.Task(domain.RefTo(run.id))
	taken := err == nil && (task.Claim == nil || task.Claim.Process != s.process)
	if taken || contracts.CodeOf(err) == contracts.NotFound {
		return nil, ErrTaskLost
	}
	return task, err
}

// CheckHeld gives ErrTaskLost once a run's task is no longer this process's.
func (s *Service) CheckHeld(ctx context.Context, run *Run) error {
	_, err := read(ctx, s, func(tx *repository.Tx) (*repository.ClaimedTask, error) { return s.heldTask(tx, run) })
	return err
}

// LatestAttempt gives the latest run of an agent on a task, or nil.
func (s *Service) LatestAttempt(ctx context.Context, ref domain.Ref) (*domain.Attempt, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*domain.Attempt, error) {
		return tx.LatestAttempt(task.ID)
	})
}

// Transcript gives what an agent printed in a task's attempt, counting from 1, or in its latest if number is 0.
func (s *Service) Transcript(ctx context.Context, ref domain.Ref, number int) (string, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (string, error) {
		return tx.Transcript(task.ID, number)
	})
}

// ApprovedAttempts gives the attempts that only wait to be merged.
func (s *Service) ApprovedAttempts(ctx context.Context) ([]domain.Attempt, error) {
	return read(ctx, s, (*repository.Tx).ApprovedAttempts)
}

// ResumeAttempt gives the attempt of an earlier run whose work still waits to be merged, with its answer, or nil.
// An attempt whose worker died beside its agent gets a result, since it had a cost that nobody knows.
func (s *Service) ResumeAttempt(
	ctx context.Context, run *Run, kind contracts.ExecutorType,
) (attempt *domain.Attempt, answer string, err error) {
	if attempt, err = s.LatestAttempt(ctx, domain.RefTo(run.id)); err != nil || attempt == nil {
		return nil, "", err
	}
	switch attempt.Stage {
	case domain.AttemptRunning:
		attempt.Stage = domain.AttemptEnded
		return nil, "", s.FinishAttempt(ctx, run, attempt, "", &contracts.TaskResult{
			Executor: attempt.Agent, ExecutorType: kind, Status: contracts.ResultError,
			ErrorMessage: new("the worker was killed while the agent ran"),
		})
	case domain.AttemptAnswered, domain.AttemptApproved:
		result, err := s.Result(ctx, domain.RefTo(run.id), attempt.ResultID)
		// A person who has set the task back to pending since wants it done again.
		if err == nil && !result.Superseded {
			return attempt, domain.Text(result.Response), nil
		} else if contracts.CodeOf(err) != contracts.NotFound {
			return nil, "", err
		}
	}
	return nil, "", nil
}

// BeginAttempt records that an agent starts, and renews the run's briefing for it.
func (s *Service) BeginAttempt(ctx context.Context, run *Run, agent, branch string) (*domain.Attempt, error) {
	return written(ctx, s, run.by, func(c *change) (*domain.Attempt, error) {
		task, err := s.heldTask(c.tx, run)
		if err != nil {
			return nil, err
		}
		briefing, err := brief(c.tx, task)
		if err != nil {
			return nil, err
		}
		run.Briefing = briefing
		attempt := &domain.Attempt{TaskID: task.ID, Agent: agent, Branch: branch, Stage: domain.AttemptRunning}
		return attempt, c.tx.InsertAttempt(attempt)
	})
}

// ShowOutput stores the latest output of a running agent, for people to watch.
func (s *Service) ShowOutput(ctx context.Context, attemptID int64, output string) error {
	return s.store.Write(ctx, func(tx *repository.Tx) error { return tx.SetAttemptOutput(attemptID, output, "") })
}

// FinishAttempt stores what an agent did, with the attempt's new stage, even if ctx has ended or the task is lost.
// It renews the run's briefing, which then shows whether the agent has asked a question.
func (s *Service) FinishAttempt(
	ctx context.Context, run *Run, attempt *domain.Attempt, transcript string, result *contracts.TaskResult,
) error {
	return s.write(context.WithoutCancel(ctx), run.by, func(c *change) error {
		task, err := c.tx.Task(domain.RefTo(run.id))
		if contracts.CodeOf(err) == contracts.NotFound {
			return c.tx.KeepSpendingOf(run.Task.UUID, result)
		} else if err != nil {
			return err
		}
		if err := c.addResult(task, result); err != nil {
			return err
		}
		briefing, err := brief(c.tx, task)
		if err != nil {
			return err
		}
		run.Briefing, attempt.ResultID = briefing, result.ID
		return cmp.Or(c.tx.UpdateAttempt(attempt), c.tx.SetAttemptOutput(attempt.ID, attempt.Output, transcript))
	})
}

// RejectAttempt records why an attempt's work was not merged.
func (s *Service) RejectAttempt(ctx context.Context, run *Run, attempt *domain.Attempt, reason string) error {
	attempt.Stage = domain.AttemptEnded
	return s.write(context.WithoutCancel(ctx), run.by, func(c *change) error {
		return cmp.Or(c.tx.UpdateAttempt(attempt),
			c.tx.JudgeResult(attempt.ResultID, contracts.ResultError, new(domain.Clip(reason, validators.MaxText))),
			c.log(run.id, "Did not merge the work on %q: %s", domain.Clip(run.Task.Title, 100), reason))
	})
}
