package service

import (
	"cmp"
	"context"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Work runs the ready tasks that are assigned to ollama, parallel at a time, until none is left. It calls
// finished after each, with its failure if any. Every run completes or fails its task, so none comes
// round again; a run that instead returns its task to the queue ends the work, with its error.
// Otherwise Work says why nothing more is ready.
func (s *Service) Work(ctx context.Context, parallel int, options ExecuteOptions, finished func(*Execution, error)) (string, error) {
	type ending struct {
		execution *Execution
		err       error
	}
	options.AutoComplete, options.unattended = true, true
	endings, running := make(chan ending), 0
	var standstill string
	var fatal error
	next := func(c *change) (*repository.ClaimedTask, error) {
		wish := Wish{Assignee: string(contracts.ExecutorOllama)}
		task, err := c.firstInQueue(wish)
		if err == nil && task == nil && running == 0 {
			standstill, err = c.whyNothingIsReady(wish)
		}
		return task, err
	}
	for {
		for fatal == nil && running < parallel {
			r, err := s.beginRun(ctx, "work", options, next)
			// A task that a person set back to pending is offered while its old run is still going.
			if contracts.CodeOf(err) != contracts.Conflict || running == 0 {
				fatal = err
			}
			if r == nil {
				break
			}
			running++
			go func() {
				execution, err := s.finishRun(ctx, r)
				endings <- ending{execution, err}
			}()
		}
		if running == 0 {
			return standstill, fatal
		}
		end := <-endings
		running--
		finished(end.execution, end.err)
		deleted := end.execution == nil && contracts.CodeOf(end.err) == contracts.NotFound
		if !deleted && (end.execution == nil || end.execution.Task.Status == contracts.TaskPending) {
			fatal = cmp.Or(fatal, end.err)
		}
	}
}
