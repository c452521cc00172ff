package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker/worktrees"
	"mcp-servers/shared/contracts"
)

// job takes one claimed task as far as it will go.
type job struct {
	*Agent
	run  *service.Run
	task domain.Brief
	// config is the one that was in force when the task was claimed.
	config checks.Config
	tree   *worktrees.Tree
	// attempt is the latest, or nil, and answer is what its agent said.
	attempt *domain.Attempt
	answer  string
	// conflictedWith is the commit of the work branch whose conflicts the agent was last given.
	conflictedWith string
}

// ending is where a job leaves its task.
type ending struct {
	state    State
	note     string
	evidence *domain.Evidence
}

// setback is why an attempt did not do the task. The agent is told, and tries again.
type setback struct {
	feedback string
	// blameless is set if the agent did nothing wrong, so that the attempt does not count.
	blameless bool
}

func (s setback) Error() string { return s.feedback }

func (j *job) report(format string, args ...any) {
	j.Activity(Activity{Task: j.task, Step: fmt.Sprintf(format, args...)})
}

func (j *job) execute(ctx context.Context) Report {
	reserved, release, err := j.repository.Reserve(ctx, worktrees.BranchOf(j.run.Task))
	if err != nil {
		return j.conclude(ctx, ending{}, err)
	}
	end, err := j.workWhileHeld(reserved)
	report := j.conclude(reserved, end, err)
	report.Fault = cmp.Or(report.Fault, release())
	return report
}

// workWhileHeld ends the work when the task is taken away.
func (j *job) workWhileHeld(ctx context.Context) (ending, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := process.Every(time.Second, func() {
		if err := j.service.CheckHeld(ctx, j.run); errors.Is(err, service.ErrTaskLost) {
			cancel(err)
		}
	})
	defer stop()
	defer cancel(nil)
	end, err := j.work(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return end, err
}

// conclude stores the ending. An error is not the task's fault, so it goes back into the queue.
func (j *job) conclude(ctx context.Context, end ending, fault error) Report {
	switch {
	case errors.Is(fault, service.ErrTaskLost):
		if end, fault = (ending{state: Moved}), nil; j.attempt != nil {
			j.attempt.Stage = domain.AttemptEnded
		}
	case errors.Is(fault, context.Canceled):
		end = ending{state: Pending, note: "the work was interrupted"}
	case fault != nil:
		end = ending{state: Pending, note: fault.Error()}
	}
	status := contracts.TaskPending
	switch {
	case end.state == Completed:
		status = contracts.TaskCompleted
	case end.state == Failed:
		status = contracts.TaskFailed
	case end.evidence != nil:
		status = contracts.TaskInProgress
	}
	report := Report{State: end.state, Note: end.note, Fault: fault}
	err := j.service.Conclude(ctx, j.run, service.Conclusion{
		Status: status, Attempt: j.attempt, Evidence: end.evidence, Reason: end.note,
	})
	switch {
	case errors.Is(err, service.ErrTaskLost):
		report.State, report.Note = Moved, err.Error()
		if end.state == Completed {
			report.Note += ", just after its work was merged"
		}
	case err != nil:
		report.State, report.Note, report.Fault = Pending, "its ending could not be stored: "+err.Error(), err
	case end.state == Waiting && len(j.tree.Ignored()) > 0: // They may be what the person is to review.
	case end.evidence != nil && j.attempt.Stage == domain.AttemptEnded:
		if err := j.tree.Remove(ctx); err != nil {
			j.Notify(fmt.Sprintf("the work tree %s could not be removed: %v", j.tree.Folder, err))
		}
	}
	return report
}

// work runs the agent until its work is delivered, or it has no attempt left.
func (j *job) work(ctx context.Context) (ending, error) {
	feedback, err := j.prepare(ctx)
	if contracts.CodeOf(err) == contracts.Conflict {
		return ending{state: Failed, note: err.Error()}, nil
	} else if err != nil {
		return ending{}, err
	}
	for failures := 0; ; {
		if j.attempt == nil || j.attempt.Stage == domain.AttemptEnded {
			err = j.runAgent(ctx, failures+1, feedback)
		}
		end := ending{}
		if errors.Is(err, errAsked) {
			return ending{state: Waiting, note: "the agent has a question; see `mcp-tasks inbox`"}, nil
		} else if err == nil {
			end, err = j.deliver(ctx)
		}
		problem, mayRetry := errors.AsType[setback](err)
		if !mayRetry {
			return end, err
		}
		if j.attempt.Stage != domain.AttemptEnded {
			if err := j.service.RejectAttempt(ctx, j.run, j.attempt, problem.feedback); err != nil {
				return ending{}, err
			}
		}
		if feedback = problem.feedback; !problem.blameless {
			failures++
		}
		if failures >= j.Attempts {
			note := fmt.Sprintf("attempt %d was its last, and the branch %s stays. %s", failures, j.tree.Branch,
				feedback)
			return ending{state: Failed, note: note}, nil
		}
		j.report("trying again: %s", domain.Excerpt(feedback, 200))
	}
}

// prepare finds or makes the task's work tree, and any work in it that only needs to be delivered.
// It gives what the agent must be told.
func (j *job) prepare(ctx context.Context) (feedback string, _ error) {
	state, err := j.project.Require(ctx)
	if err != nil {
		return "", err
	}
	j.config = state.Config
	var setUp func(*worktrees.Tree) error
	if len(j.config.Setup) > 0 {
		setUp = func(tree *worktrees.Tree) error { return j.setUp(ctx, tree) }
	}
	if j.tree, err = j.repository.Checkout(ctx, worktrees.BranchOf(j.run.Task), setUp); err != nil || !j.tree.Resumed {
		return "", err
	}
	j.report("resuming in %s", j.tree.Folder)
	if j.attempt, j.answer, err = j.service.ResumeAttempt(ctx, j.run, j.command.kind); err != nil || j.attempt != nil {
		return "", err
	}
	// The agent starts from its dependencies' code, which may have been merged since the branch was made.
	if err = j.commit(ctx); err == nil {
		err = j.catchUp(ctx)
	}
	if problem, forTheAgent := errors.AsType[setback](err); forTheAgent {
		return problem.feedback, nil
	}
	return "", err
}

func (j *job) projectIn(tree *worktrees.Tree) checks.Project {
	project := j.project
	project.Root = tree.Root
	return project
}

// setupFailure is not the task's fault in a new work tree, but may be once the agent has worked there.
type setupFailure struct{ error }

func (f setupFailure) Unwrap() error { return f.error }

func (j *job) setUp(ctx context.Context, tree *worktrees.Tree) error {
	j.report("setting up its work tree")
	ctx, cancel := context.WithTimeoutCause(ctx, j.Timeout, fmt.Errorf("it took longer than --timeout %s", j.Timeout))
	defer cancel()
	for _, script := range j.config.Setup {
		output := &process.Tail{Limit: 2_000}
		command := j.projectIn(tree).Shell(script)
		command.Stdout, command.Stderr = output, output
		code, err := command.Run(ctx)
		if err == nil && code != 0 {
			err = fmt.Errorf("exit code %d", code)
		}
		if err != nil {
			return setupFailure{contracts.Errorf(contracts.Failed,
				"the setup command %q failed in %s (%w); correct it in %s. It printed: %s",
				domain.Excerpt(script, 80), tree.Root, err, checks.File, output)}
		}
	}
	return nil
}
