package worker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker/worktrees"
	"mcp-servers/shared/contracts"
)

// checked is a position of the task's branch that has passed the checks.
type checked struct {
	worktrees.Position
	evidence *domain.Evidence
}

// deliver takes the work of an agent that has finished to the work branch, or to a person's review.
// It can be repeated after a kill at any point.
func (j *job) deliver(ctx context.Context) (ending, error) {
	if j.attempt.Commit != "" && j.repository.IsMerged(ctx, j.attempt.Commit) {
		return j.mergedBefore(ctx)
	}
	if err := j.commit(ctx); err != nil {
		return ending{}, err
	}
	at, err := j.tree.Position(ctx)
	if err != nil {
		return ending{}, err
	}
	if changes, err := j.tree.Changes(ctx, at); err != nil {
		return ending{}, err
	} else if !changes {
		evidence, err := j.service.Inspect(ctx, j.run, j.workAt(at, nil))
		j.attempt.Stage = domain.AttemptEnded
		note := "it changed nothing, so a person reviews its answer: " + domain.Excerpt(j.answer, 200)
		return ending{Waiting, note + j.ignoredNote(), evidence}, err
	}
	work, err := j.check(ctx, at)
	if err != nil {
		return ending{}, err
	}
	j.attempt.Commit = work.Commit
	if err := j.service.PrepareMerge(ctx, j.run, j.attempt); err != nil {
		return j.notCompletable(err)
	}
	if (j.config.Review || j.run.Task.Review) && j.attempt.Stage != domain.AttemptApproved {
		j.attempt.Stage = domain.AttemptInReview
		note := fmt.Sprintf("it awaits review; `mcp-tasks approve %d` lets the next run merge it", j.task.ID)
		return ending{Waiting, note, work.evidence}, nil
	}
	j.report("merging")
	var end ending
	err = j.repository.WhileMerging(ctx, func(ctx context.Context) (err error) {
		end, err = j.merge(ctx, work)
		return err
	})
	return end, err
}

// notCompletable puts a task back that has got a subtask, a dependency or a question since it was claimed.
func (j *job) notCompletable(err error) (ending, error) {
	if !contracts.CodeOf(err).IsRefusal() {
		return ending{}, err
	}
	j.attempt.Stage = domain.AttemptEnded
	return ending{state: Pending, note: err.Error()}, nil
}

func (j *job) commit(ctx context.Context) error {
	conflicts, err := j.tree.Commit(ctx, j.message("Work on: "))
	if len(conflicts) > 0 {
		return setback{feedback: conflictFeedback(conflicts)}
	} else if errors.Is(err, worktrees.ErrOtherRepository) {
		return setback{feedback: "Your work could not be committed: " + err.Error()}
	}
	return forTheAgent("Your work could not be committed", err)
}

// forTheAgent makes a setback of git's refusal, since what the agent left in the work tree is the likely cause.
func forTheAgent(what string, err error) error {
	if git.ExitedWith(err, 1) || git.ExitedWith(err, 2) || git.ExitedWith(err, 128) {
		return setback{feedback: what + ": " + err.Error()}
	}
	return err
}

func (j *job) message(prefix string) string {
	return fmt.Sprintf("%s%s\n\n%s\n\nTask: #%d\nAgent: %s", prefix, domain.Excerpt(j.task.Title, 255),
		strings.TrimSpace(domain.Text(storable(j.answer, 2_000))), j.task.ID, j.Name)
}

func conflictFeedback(files []string) string {
	return fmt.Sprintf("Other tasks were merged meanwhile, and their changes conflict with yours in: %s\n"+
		"Resolve the conflict markers in these files, keeping the intent of both sides. A file without markers is "+
		"binary, or was deleted by one side; decide what becomes of it. Don't abort the merge.",
		domain.Clip(strings.Join(files, ", "), 4_000))
}

// ignoredNote names the agent's files that count for nothing, or is "".
func (j *job) ignoredNote() string {
	if len(j.tree.Ignored()) == 0 {
		return ""
	}
	return fmt.Sprintf("\nGit ignores these files, so they are left out of the commit and the checks: %s",
		domain.Clip(strings.Join(j.tree.Ignored(), ", "), 1_000))
}

func (j *job) catchUp(ctx context.Context) error {
	conflicts, err := j.tree.CatchUp(ctx)
	if len(conflicts) == 0 {
		return forTheAgent("The other tasks' work could not be merged into yours", err)
	}
	// An agent that gives up the merge meets the same conflict again, and that does cost an attempt.
	with := j.tree.MergingWith()
	isNew := with != j.conflictedWith
	j.conflictedWith = with
	return setback{conflictFeedback(conflicts), isNew}
}

func (j *job) workAt(at worktrees.Position, outcomes []domain.CheckOutcome) service.Work {
	return service.Work{Root: j.tree.Root, Branch: j.tree.Branch, Base: at.Base, Commit: at.Commit, Checks: outcomes}
}

// check runs the project's checks, and the gate, on the committed work.
func (j *job) check(ctx context.Context, at worktrees.Position) (_ checked, err error) {
	var outcomes []domain.CheckOutcome
	if len(j.config.Checks) > 0 {
		j.report("running the checks")
		committed, err := j.tree.WhileChecking(ctx, func() error {
			result, err := j.projectIn(j.tree).Run(ctx, j.config, nil)
			if outcomes = result.Checks; contracts.CodeOf(err) == contracts.Conflict {
				return setback{feedback: err.Error()}
			} else if err == nil && !result.Passed() {
				return setback{feedback: result.Failures() + j.ignoredNote()}
			}
			return err
		})
		if _, failed := errors.AsType[setupFailure](err); failed && ctx.Err() == nil {
			err = setback{feedback: "You changed ignored files that the setup had made, so it ran again, and " +
				err.Error()}
		} else if err == nil && committed {
			at, err = j.tree.Position(ctx)
		}
		if err != nil {
			return checked{}, err
		}
	}
	evidence, err := j.service.Inspect(ctx, j.run, j.workAt(at, outcomes))
	if contracts.CodeOf(err) == contracts.Denied {
		err = setback{feedback: domain.ForPerson(err)}
	}
	return checked{at, evidence}, err
}

// merge adds checked work to the work branch. If that has moved, the two are checked together first, while no other
// task is merged. So every commit that the branch ever points to has passed.
func (j *job) merge(ctx context.Context, work checked) (ending, error) {
	for {
		if err := j.service.CheckHeld(ctx, j.run); err != nil {
			return ending{}, err
		}
		merged, err := j.tree.Merge(ctx, work.Position, j.message(""))
		if err == nil && !merged {
			work, err = j.checkTogether(ctx)
		}
		if err != nil {
			return ending{}, err
		}
		if merged {
			j.attempt.Stage = domain.AttemptEnded
			return ending{Completed, j.ignoredNote(), work.evidence}, nil
		}
	}
}

func (j *job) checkTogether(ctx context.Context) (checked, error) {
	if err := j.catchUp(ctx); err != nil {
		return checked{}, err
	}
	at, err := j.tree.Position(ctx)
	if err != nil {
		return checked{}, err
	}
	work, err := j.check(ctx, at)
	if problem, red := errors.AsType[setback](err); red {
		err = setback{feedback: "Your work passed alone, but not with the tasks that were merged meanwhile, " +
			"which your work tree now has. " + problem.feedback}
	}
	return work, err
}

// mergedBefore completes a task whose worker was killed between the merge and the completion.
func (j *job) mergedBefore(ctx context.Context) (ending, error) {
	at, err := j.tree.MergedAt(ctx)
	if err != nil {
		return ending{}, err
	}
	work, err := j.check(ctx, at)
	if _, red := errors.AsType[setback](err); red {
		// The checks did pass before the merge, but nothing of that run is on record.
		work.evidence, err = j.service.Inspect(ctx, j.run, j.workAt(at, nil))
		if contracts.CodeOf(err) == contracts.Denied {
			err = nil
		}
	}
	if err != nil {
		return ending{}, err
	}
	j.attempt.Stage = domain.AttemptEnded
	return ending{state: Completed, evidence: work.evidence}, nil
}
