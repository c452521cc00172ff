package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

// Run is a task that this process has claimed for an executor. Every run must be ended, with EndRun or
// Conclude.
type Run struct {
	*Briefing
	id int64
	by Actor
	// forPerson ends the claim with the run. The queue would take a claim that ran out for a crash,
	// and run the task again.
	forPerson bool
}

// Execution is a task after a run, with the result that the run stored.
type Execution struct {
	Moved
	Result *contracts.TaskResult
	// Note says why an answer did not complete the task.
	Note string
}

// BeginRun claims a task as an agent would, whoever asks, so that no task is run twice at once.
func (s *Service) BeginRun(ctx context.Context, by Actor, ref domain.Ref) (*Run, error) {
	run, err := s.beginRun(ctx, by.Name, func(c *change) (*repository.ClaimedTask, error) { return c.tx.Task(ref) })
	if run != nil {
		run.forPerson = by.Face != Agent
	}
	return run, err
}

// BeginNextRun claims the first task of the queue. If there is none, it says why.
func (s *Service) BeginNextRun(ctx context.Context, filter domain.QueueFilter) (run *Run, reason string, err error) {
	run, err = s.beginRun(ctx, "work", func(c *change) (*repository.ClaimedTask, error) {
		task, err := c.firstInQueue(filter)
		if err == nil && task == nil {
			reason, err = c.whyNothingIsReady(filter)
		}
		return task, err
	})
	return run, reason, err
}

// beginRun claims the task that find gives. It gives nil if that is nil.
func (s *Service) beginRun(
	ctx context.Context, client string, find func(*change) (*repository.ClaimedTask, error),
) (*Run, error) {
	var marked int64 // the task that this call put into s.running
	run, err := written(ctx, s, Actor{Face: Agent, Name: client, WithoutFiles: true}, func(c *change) (*Run, error) {
		s.running.Delete(marked) // The store may run this again.
		marked = 0
		task, err := find(c)
		if err != nil || task == nil {
			return nil, err
		}
		if task.Type == contracts.HumanTask {
			return nil, contracts.Errorf(contracts.Denied, "task %d is a human_task, which no model runs; "+
				"change its type with tasks_update, or leave it to a person", task.ID)
		}
		// A claim keeps other processes away, but not another call in this one.
		if _, running := s.running.LoadOrStore(task.ID, true); running {
			return nil, contracts.Errorf(contracts.Conflict, "task %d is being run by another call to this server; "+
				"wait for that, then read its result with tasks_get", task.ID)
		}
		marked = task.ID
		briefing, err := c.startAndBrief(task)
		return &Run{Briefing: briefing, id: task.ID, by: c.by}, err
	})
	if err != nil {
		s.running.Delete(marked)
		return nil, err
	}
	return run, nil
}

// Ending is what a run does to its task.
type Ending struct {
	Result *contracts.TaskResult
	Status contracts.TaskStatus
	// IfRefused is the status that the task gets instead, when a rule refuses to complete it.
	IfRefused contracts.TaskStatus
	Note      string
}

// EndRun stores a run's result with the task's move, even if ctx has ended. A completion that a rule
// refuses loses no answer: the result is then stored without it.
func (s *Service) EndRun(ctx context.Context, run *Run, ending Ending) (*Execution, error) {
	defer s.running.Delete(run.Task.ID)
	ctx = context.WithoutCancel(ctx)
	if ending.Status == contracts.TaskCompleted {
		// The run is over, and could not be repeated after a question to a person.
		silent := caller.From(ctx)
		silent.Dialogue = nil
		execution, refusal := s.storeRun(caller.With(ctx, silent), run, ending)
		if !contracts.CodeOf(refusal).IsRefusal() {
			return execution, refusal
		}
		ending.Status, ending.Note = ending.IfRefused, refusal.Error()
	}
	return s.storeRun(ctx, run, ending)
}

func (s *Service) storeRun(ctx context.Context, run *Run, ending Ending) (*Execution, error) {
	return written(ctx, s, run.by, func(c *change) (*Execution, error) {
		task, err := c.tx.Task(domain.RefTo(run.Task.ID))
		if err != nil {
			return nil, err
		}
		execution := &Execution{Moved: Moved{Task: &task.Task}, Result: ending.Result, Note: ending.Note}
		switch {
		case task.Claim == nil || task.Claim.Process != c.process:
			c.holds[task.ID] = false
			execution.Note = "the task was moved or taken over during the run, so its status was left alone"
		case ending.Status != task.Status:
			moved, err := c.move(task, ending.Status, ending.Result)
			if err == nil {
				execution.Moved = *moved
			}
			return execution, err
		case run.forPerson:
			if err := c.unclaim(task); err != nil {
				return nil, err
			}
		}
		return execution, c.addResult(task, ending.Result)
	})
}
