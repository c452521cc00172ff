// Package worker drains the queue: it claims the ready tasks and hands each to an executor, which is a model on
// Ollama or an agent's command.
package worker

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// Executor does tasks. Execute is called for several tasks at once.
type Executor interface {
	// Next claims the task to do next. Without one it says why, or gives ErrBudgetSpent.
	Next(ctx context.Context) (run *service.Run, reason string, err error)
	// Execute does a claimed task and ends its run, also when ctx ends.
	Execute(ctx context.Context, run *service.Run) Report
}

// State says where a run left its task.
type State string

// The states in which a run can leave its task. Moved means that someone else took or changed it meanwhile.
const (
	Completed State = "completed"
	Failed    State = "failed"
	Waiting   State = "waiting"
	Pending   State = "pending"
	Moved     State = "moved"
)

// Report is what came of one run.
type Report struct {
	Task  domain.Brief
	State State
	Note  string
	Took  time.Duration
	// Fault is set if the executor cannot work at present, whatever the task. It ends the work.
	Fault error
}

// ErrBudgetSpent ends the work, though tasks may be ready.
var ErrBudgetSpent = errors.New("the budget is spent")

// Options shape the queue's loop.
type Options struct {
	Parallel int
	// Watch waits for new work when nothing is ready.
	Watch bool
	// Finished is called after each run, one call at a time.
	Finished func(Report)
	// Idle is called when a watching worker has nothing to do, and again when the reason changes.
	Idle func(reason string)
}

// pollInterval is how often a free slot looks for work that others have added or unblocked.
const pollInterval = time.Second

// Work runs tasks until none is ready, and then says why. A fault or the end of ctx starts no further run,
// and is returned when the running ones have ended.
func Work(ctx context.Context, executor Executor, options Options) (reason string, fault error) {
	reports, running := make(chan Report), 0
	var announced string
	for {
		for fault == nil && running < options.Parallel {
			var run *service.Run
			var err error
			run, reason, err = executor.Next(ctx)
			// A task that a person set back to pending is offered while its old run is still going.
			stillRunning := contracts.CodeOf(err) == contracts.Conflict && running > 0
			if !stillRunning && (!options.Watch || contracts.CodeOf(err) != contracts.Unavailable) {
				fault = err
			} else if err != nil {
				reason = err.Error()
			}
			if run == nil {
				break
			}
			running, announced = running+1, ""
			go func() { reports <- executor.Execute(ctx, run) }()
		}
		if running == 0 && (fault != nil || !options.Watch) {
			return reason, fault
		}
		if running == 0 && reason != announced {
			announced = reason
			options.Idle(reason)
		}
		select {
		case report := <-reports:
			running--
			options.Finished(report)
			fault = cmp.Or(fault, report.Fault)
		case <-time.After(pollInterval):
		}
		fault = cmp.Or(fault, ctx.Err())
	}
}

// storable makes a program's output into text that a store takes, or nil if it is empty.
func storable(output string, maxChars int) *string {
	text := strings.ReplaceAll(strings.ToValidUTF8(output, "\uFFFD"), "\x00", "\uFFFD")
	return domain.Nullable(domain.Clip(text, maxChars))
}
