package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/ollama"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// ExecuteOptions say how a task is run on Ollama.
type ExecuteOptions struct {
	// Model overrides the assignment's model, which overrides OLLAMA_MODEL.
	Model        string
	AutoComplete bool
	// Progress is called when a run starts, and then every second.
	Progress func(Progress)
	// unattended fails a task that its answer does not complete, since nobody is there to judge it.
	unattended bool
	// forPerson ends the claim with the run. The queue would take a claim that ran out for a crash, and run the task again.
	forPerson bool
}

// Progress is how far a run has come.
type Progress struct {
	Task    domain.Brief
	Model   string
	Seconds int
	// Tokens counts the pieces of the answer so far; nearly each is one token.
	Tokens int
}

// Execution is a task after a run, with the result that the run stored.
type Execution struct {
	Moved
	Result *contracts.TaskResult
	// Note says why an answer did not complete the task.
	Note string
}

// run is a task that this process has claimed for a model.
type run struct {
	ExecuteOptions
	by       Actor
	task     domain.Brief
	prompt   string
	ownModel bool // the task's assignment named the model
}

// Execute has a model on Ollama do a task. Whatever happens is stored as a result. The run claims the
// task as an agent would, whoever asks, so that no task is run twice at once.
func (s *Service) Execute(ctx context.Context, by Actor, ref domain.Ref, options ExecuteOptions) (*Execution, error) {
	options.forPerson = by.Face != Agent
	r, err := s.beginRun(ctx, by.Name, options, func(c *change) (*repository.ClaimedTask, error) { return c.tx.Task(ref) })
	if err != nil {
		return nil, err
	}
	return s.finishRun(ctx, r)
}

// beginRun claims the task that find gives. It gives nil if that is nil.
func (s *Service) beginRun(ctx context.Context, client string, options ExecuteOptions, find func(*change) (*repository.ClaimedTask, error)) (*run, error) {
	if err := validators.Text("model", options.Model, validators.MaxName); err != nil {
		return nil, err
	}
	var marked int64 // the task that this call put into s.running
	r, err := written(ctx, s, Actor{Agent, client}, func(c *change) (*run, error) {
		s.running.Delete(marked) // The store may run this again.
		marked = 0
		task, err := find(c)
		if err != nil || task == nil {
			return nil, err
		}
		if task.Type == contracts.HumanTask {
			return nil, contracts.Errorf(contracts.Denied, "task %d is a human_task, which no model runs; change its type with tasks_update, or leave it to a person", task.ID)
		}
		// A claim keeps other processes away, but not another call in this one.
		if _, running := s.running.LoadOrStore(task.ID, true); running {
			return nil, contracts.Errorf(contracts.Conflict, "task %d is being run by another call to this server; wait for that, then read its result with tasks_get", task.ID)
		}
		marked = task.ID
		if err := c.start(task); err != nil {
			return nil, err
		}
		assignment, err := c.tx.CurrentAssignment(task)
		if err != nil {
			return nil, err
		}
		r := &run{ExecuteOptions: options, by: c.by, task: domain.BriefOf(&task.Task)}
		if r.Model == "" && assignment != nil && assignment.AssigneeType == contracts.ExecutorOllama {
			r.Model = domain.Text(assignment.ModelName)
			r.ownModel = r.Model != ""
		}
		r.Model = strings.TrimSpace(cmp.Or(r.Model, s.settings.OllamaModel))
		r.prompt, err = promptFor(c.tx, &task.Task, assignment)
		return r, err
	})
	if err != nil {
		s.running.Delete(marked)
		return nil, err
	}
	return r, nil
}

// finishRun asks the model and stores what came of it, even if ctx has ended. When the run failed and
// that was stored, it gives both the execution and the error.
func (s *Service) finishRun(ctx context.Context, r *run) (*Execution, error) {
	defer s.running.Delete(r.task.ID)
	started := time.Now()
	answer, failure := s.ask(ctx, r)
	result := resultOfRun(r, answer, failure, time.Since(started))

	to, note := contracts.TaskInProgress, ""
	switch code := contracts.CodeOf(failure); {
	case failure == nil && answer.CutShort != "":
		note = domain.Text(result.ErrorMessage)
	case failure == nil && r.AutoComplete:
		to = contracts.TaskCompleted
	case failure == nil:
	case ctx.Err() != nil, code == contracts.Unavailable, code == contracts.NotFound && !r.ownModel:
		to = contracts.TaskPending // The task is not at fault, so it goes back into the queue.
	default:
		to = contracts.TaskFailed
	}
	execution, err := s.storeRun(context.WithoutCancel(ctx), r, result, to, note)
	switch {
	case err != nil:
		return nil, contracts.Errorf(contracts.CodeOf(err), "the run of task %d on model %q could not be stored: %w. It gave: %s",
			r.task.ID, r.Model, err, contracts.Private(cmp.Or(domain.Text(result.ErrorMessage), answer.Text)))
	case failure != nil:
		return execution, contracts.Errorf(contracts.CodeOf(failure), "%w. Task %d is now %s, and result %d records this", failure, r.task.ID, execution.Task.Status, result.ID)
	}
	return execution, nil
}

// ask reports progress by the clock, since a model that is loading or reading sends nothing.
func (s *Service) ask(ctx context.Context, r *run) (ollama.Answer, error) {
	if len(r.prompt) > maxPromptBytes {
		return ollama.Answer{}, contracts.Errorf(contracts.Invalid,
			"the task and the results that it builds on exceed %d bytes, so model %q at %s was not asked; split the task, or drop dependencies", maxPromptBytes, r.Model, s.ollama.Address())
	}
	var pieces atomic.Int64
	var reporting sync.WaitGroup
	defer reporting.Wait()
	timeout := s.settings.ExecuteTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it timed out after %s; raise MCP_TASKS_EXECUTE_TIMEOUT, or choose a faster model", timeout))
	defer cancel()
	r.Progress(Progress{Task: r.task, Model: r.Model})
	reporting.Go(func() {
		for seconds, ticks := 1, time.Tick(time.Second); ; seconds++ {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				r.Progress(Progress{r.task, r.Model, seconds, int(pieces.Load())})
			}
		}
	})
	return s.ollama.Generate(ctx, r.Model, r.prompt, func(n int) { pieces.Store(int64(n)) })
}

func resultOfRun(r *run, answer ollama.Answer, failure error, took time.Duration) *contracts.TaskResult {
	// A model may write any bytes, and the store takes only text.
	storable := func(text string) *string {
		return domain.Nullable(domain.Clip(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD"), validators.MaxLongText))
	}
	result := &contracts.TaskResult{
		Executor: string(contracts.ExecutorOllama), ExecutorType: contracts.ExecutorOllama, ModelName: new(domain.Clip(r.Model, validators.MaxName)),
		Request: storable(r.prompt), Response: storable(answer.Text), Status: contracts.ResultSuccess, DurationMS: new(took.Milliseconds()),
	}
	if answer.InputTokens+answer.OutputTokens > 0 {
		result.TokensInput, result.TokensOutput = new(int64(answer.InputTokens)), new(int64(answer.OutputTokens))
	}
	if failure != nil {
		result.Status, result.ErrorMessage = contracts.ResultError, storable(failure.Error())
	} else if answer.CutShort != "" {
		result.Status, result.ErrorMessage = contracts.ResultPartial, new("the answer was cut short: "+answer.CutShort)
	}
	return result
}

// storeRun stores a run's result with the task's move. A completion that a rule refuses loses no answer:
// the result is then stored without it.
func (s *Service) storeRun(ctx context.Context, r *run, result *contracts.TaskResult, to contracts.TaskStatus, note string) (*Execution, error) {
	store := func(to contracts.TaskStatus) (*Execution, error) {
		return written(ctx, s, r.by, func(c *change) (*Execution, error) {
			task, err := c.tx.Task(domain.RefTo(r.task.ID))
			if err != nil {
				return nil, err
			}
			execution := &Execution{Moved: Moved{Task: &task.Task}, Result: result, Note: note}
			if task.Claim == nil || task.Claim.Process != c.process {
				c.holds[task.ID], execution.Note = false, "the task was moved or taken over during the run, so its status was left alone"
			} else if to != task.Status {
				moved, err := c.move(task, to, result)
				if err == nil {
					execution.Moved = *moved
				}
				return execution, err
			} else if r.forPerson {
				if err := c.unclaim(task); err != nil {
					return nil, err
				}
			}
			return execution, c.addResult(task, result)
		})
	}
	if to == contracts.TaskCompleted {
		refusal := s.passGate(ctx, domain.RefTo(r.task.ID))
		if refusal == nil {
			execution, err := store(to)
			if refusal = err; !contracts.CodeOf(err).IsRefusal() {
				return execution, err
			}
		}
		to, note = contracts.TaskInProgress, refusal.Error()
	}
	if to == contracts.TaskInProgress && r.unattended {
		to = contracts.TaskFailed
	}
	return store(to)
}

// CheckOllama is doctor's check of the server and of the default model.
func (s *Service) CheckOllama(ctx context.Context) (string, error) {
	model, err := s.ollama.Model(ctx, s.settings.OllamaModel)
	return fmt.Sprintf("%s has model %q, with a context window of up to %d tokens", s.ollama.Address(), model.Name, model.Limit), err
}
