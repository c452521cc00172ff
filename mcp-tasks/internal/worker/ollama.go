package worker

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/ollama"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// maxPromptBytes keeps a prompt within what a result can store of it.
const maxPromptBytes = validators.MaxLongText

// Ollama has a local model answer tasks with text.
type Ollama struct {
	service      *service.Service
	client       *ollama.Client
	defaultModel string
	timeout      time.Duration
}

// NewOllama makes no connection.
func NewOllama(s *service.Service, settings config.Settings) (*Ollama, error) {
	client, err := ollama.New()
	return &Ollama{s, client, settings.OllamaModel, settings.ExecuteTimeout}, err
}

// Check is doctor's check of the server and of the default model.
func (o *Ollama) Check(ctx context.Context) (string, error) {
	model, err := o.client.Model(ctx, o.defaultModel)
	return fmt.Sprintf("%s has model %q, with a context window of up to %d tokens",
		o.client.Address(), model.Name, model.Limit), err
}

// OllamaOptions say how a task is run on Ollama.
type OllamaOptions struct {
	// Model overrides the assignment's model, which overrides OLLAMA_MODEL.
	Model        string
	AutoComplete bool
	// Progress is called when a run starts, and then every second.
	Progress func(OllamaProgress)
}

// OllamaProgress is how far a model has come.
type OllamaProgress struct {
	Task    domain.Brief
	Model   string
	Seconds int
	// Tokens counts the pieces of the answer so far; nearly each is one token.
	Tokens int
}

// ExecuteOne has a model do one task. An answer that does not complete it leaves it in progress, to be judged.
func (o *Ollama) ExecuteOne(
	ctx context.Context, by service.Actor, ref domain.Ref, options OllamaOptions,
) (*service.Execution, error) {
	if err := validators.Text("model", options.Model, validators.MaxName); err != nil {
		return nil, err
	}
	run, err := o.service.BeginRun(ctx, by, ref)
	if err != nil {
		return nil, err
	}
	return o.execute(ctx, run, options, contracts.TaskInProgress)
}

// Executor does the tasks that are assigned to ollama, and have the label if one is given. A task that its answer
// does not complete fails, since nobody is there to judge it.
func (o *Ollama) Executor(label string, options OllamaOptions) Executor {
	options.AutoComplete = true
	return &ollamaExecutor{o, label, options}
}

type ollamaExecutor struct {
	*Ollama
	label   string
	options OllamaOptions
}

func (e *ollamaExecutor) Next(ctx context.Context) (*service.Run, string, error) {
	return e.service.BeginNextRun(ctx, domain.QueueFilter{Assignee: string(contracts.ExecutorOllama), Label: e.label})
}

func (e *ollamaExecutor) Execute(ctx context.Context, run *service.Run) Report {
	started := time.Now()
	execution, err := e.execute(ctx, run, e.options, contracts.TaskFailed)
	report := Report{Task: domain.BriefOf(run.Task), State: Moved, Took: time.Since(started)}
	switch {
	case execution == nil && contracts.CodeOf(err) == contracts.NotFound: // The task was deleted.
	case execution == nil || execution.Task.Status == contracts.TaskPending:
		report.State, report.Fault = Pending, err
	case execution.Task.Status == contracts.TaskCompleted:
		report.State = Completed
	case execution.Task.InReview():
		report.State, execution.Note = Waiting, "it awaits review"
	case execution.Task.Status == contracts.TaskFailed:
		report.State = Failed
	}
	if err != nil {
		report.Note = err.Error()
	} else {
		report.Note = execution.Note
	}
	return report
}

// execute asks the model and stores whatever came of it. An answer that does not complete the task gives it the
// status unfinished. When the run failed and that was stored, it gives both the execution and the error.
func (o *Ollama) execute(
	ctx context.Context, run *service.Run, options OllamaOptions, unfinished contracts.TaskStatus,
) (*service.Execution, error) {
	assignedModel := ""
	if options.Model == "" && run.Assignment != nil && run.Assignment.AssigneeType == contracts.ExecutorOllama {
		assignedModel = domain.Text(run.Assignment.ModelName)
	}
	options.Model = strings.TrimSpace(cmp.Or(options.Model, assignedModel, o.defaultModel))

	started := time.Now()
	var answer ollama.Answer
	prompt, failure := o.prompt(ctx, run, options.Model)
	if failure == nil {
		answer, failure = o.ask(ctx, domain.BriefOf(run.Task), prompt, options)
	}
	result := resultOfAnswer(answer, failure)
	result.ModelName, result.Request = storable(options.Model, validators.MaxName), storable(prompt, maxPromptBytes)
	result.DurationMS = new(time.Since(started).Milliseconds())

	ending := service.Ending{Result: result, Status: unfinished, IfRefused: unfinished}
	switch code := contracts.CodeOf(failure); {
	case failure == nil && answer.CutShort != "":
		ending.Note = domain.Text(result.ErrorMessage)
	case failure == nil && options.AutoComplete:
		ending.Status = contracts.TaskCompleted
	case failure == nil:
	case ctx.Err() != nil, code == contracts.Unavailable, code == contracts.NotFound && assignedModel == "":
		ending.Status = contracts.TaskPending // The task is not at fault, so it goes back into the queue.
	default:
		ending.Status = contracts.TaskFailed
	}
	execution, err := o.service.EndRun(ctx, run, ending)
	switch {
	case err != nil:
		return nil, contracts.Errorf(contracts.CodeOf(err),
			"the run of task %d on model %q could not be stored: %w. It gave: %s",
			run.Task.ID, options.Model, err, contracts.Private(cmp.Or(domain.Text(result.ErrorMessage), answer.Text)))
	case failure != nil:
		return execution, contracts.Errorf(contracts.CodeOf(failure),
			"%w. Task %d is now %s, and result %d records this",
			failure, run.Task.ID, execution.Task.Status, result.ID)
	}
	return execution, nil
}

// prompt writes out a task for a model, with the whole results that it builds on.
func (o *Ollama) prompt(ctx context.Context, run *service.Run, model string) (string, error) {
	task := run.Task
	prompt := "Do the task below. Answer with the result itself.\n" + returnNote(run.Briefing) +
		domain.Section("# Task", task.Title+"\n\n"+domain.Text(task.Description)) + instructionsIn(run.Briefing)
	earlier, err := o.service.EarlierResults(ctx, task.ID, maxPromptBytes)
	if prompt += earlier; err == nil && len(prompt) > maxPromptBytes {
		err = contracts.Errorf(contracts.Invalid, "the task and the results that it builds on exceed %d bytes, "+
			"so model %q at %s was not asked; split the task, or drop dependencies",
			maxPromptBytes, model, o.client.Address())
	}
	return prompt, err
}

// ask reports progress by the clock, since a model that is loading or reading sends nothing.
func (o *Ollama) ask(
	ctx context.Context, task domain.Brief, prompt string, options OllamaOptions,
) (ollama.Answer, error) {
	var pieces atomic.Int64
	ctx, cancel := context.WithTimeoutCause(ctx, o.timeout,
		fmt.Errorf("it timed out after %s; raise MCP_TASKS_EXECUTE_TIMEOUT, or choose a faster model", o.timeout))
	defer cancel()
	options.Progress(OllamaProgress{Task: task, Model: options.Model})
	seconds := 0
	stop := process.Every(time.Second, func() {
		seconds++
		options.Progress(OllamaProgress{task, options.Model, seconds, int(pieces.Load())})
	})
	defer stop()
	return o.client.Generate(ctx, options.Model, prompt, func(n int) { pieces.Store(int64(n)) })
}

func resultOfAnswer(answer ollama.Answer, failure error) *contracts.TaskResult {
	result := &contracts.TaskResult{
		Executor: string(contracts.ExecutorOllama), ExecutorType: contracts.ExecutorOllama,
		Response: storable(answer.Text, validators.MaxLongText), Status: contracts.ResultSuccess,
	}
	if answer.InputTokens+answer.OutputTokens > 0 {
		result.TokensInput, result.TokensOutput = new(int64(answer.InputTokens)), new(int64(answer.OutputTokens))
	}
	if failure != nil {
		result.Status, result.ErrorMessage = contracts.ResultError, storable(failure.Error(), validators.MaxText)
	} else if answer.CutShort != "" {
		result.Status, result.ErrorMessage = contracts.ResultPartial, new("the answer was cut short: "+answer.CutShort)
	}
	return result
}
