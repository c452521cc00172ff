package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/terminal"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/mcp-tasks/internal/worker/console"
	"mcp-servers/shared/contracts"
)

const maxParallel, maxAttempts = 32, 100

type workFlags struct {
	worker.AgentOptions
	parallel int
	dollars  float64
}

func workCommand() *cobra.Command {
	var options workFlags
	command := &cobra.Command{
		Use:   "work",
		Short: "Have a coding agent, or Ollama, do the ready tasks",
		Long: `With --agent, a coding agent does each ready task in a git work tree of its own. Work that passes the
project's checks is merged into the branch mcp-tasks/work. Your own branch and files are never touched.

Without it, Ollama answers the ready tasks that are assigned to it, with text.

Both go on in dependency order until nothing is ready. Ctrl-C puts the running tasks back into the queue.`,
		Example: "  mcp-tasks work --agent claude --parallel 3 --budget 20",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := options.check(command.Flags().Changed); err != nil {
				return err
			}
			settings, err := config.Load()
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			s, err := service.Open(settings)
			if err != nil {
				return err
			}
			work := workWithAgent
			if options.Name == "" {
				work = workWithOllama
			}
			return errors.Join(work(command.Context(), s, settings, options), s.Close())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.Name, "agent", "", "claude, codex, or a `name` under agents: in .mcp-tasks/config.yaml")
	flags.StringVar(&options.Model, "model", "", "the `model` of claude, codex or Ollama (default: their own choice)")
	flags.StringVar(&options.Label, "label", "", "take only the tasks with this `label`")
	flags.IntVar(&options.parallel, "parallel", 1, "run this many tasks at a time")
	flags.BoolVar(&options.Watch, "watch", false, "wait for new work, and sit out rate limits")
	flags.IntVar(&options.Attempts, "attempts", 3, "how often an agent may try a task")
	flags.Float64Var(&options.dollars, "budget", 0, "start no further run once this many `dollars` are spent")
	flags.DurationVar(&options.Timeout, "timeout", time.Hour, "end a run of the agent after this long")
	return command
}

func (f *workFlags) check(given func(flag string) bool) error {
	invalid := func(format string, args ...any) error { return contracts.Errorf(contracts.Invalid, format, args...) }
	switch {
	case f.parallel < 1 || f.parallel > maxParallel:
		return invalid("--parallel %d is not valid: use 1 to %d", f.parallel, maxParallel)
	case f.Attempts < 1 || f.Attempts > maxAttempts:
		return invalid("--attempts %d is not valid: use 1 to %d", f.Attempts, maxAttempts)
	case f.Timeout <= 0:
		return invalid("--timeout %s is not valid: use a duration such as 30m", f.Timeout)
	case given("budget") && (f.dollars <= 0 || f.dollars > 1e9 || math.IsNaN(f.dollars)):
		return invalid("--budget %v is not valid: use a number of dollars above 0", f.dollars)
	case f.Name == "" && (given("agent") || given("budget") || given("attempts") || given("timeout")):
		return invalid("name an agent with --agent: --budget, --attempts and --timeout do not apply to Ollama")
	case given("budget"):
		f.Budget = new(contracts.CostOf(f.dollars))
	}
	return errors.Join(validators.Criteria("", f.Label, ""), validators.Text("--model", f.Model, validators.MaxName))
}

func workWithAgent(ctx context.Context, s *service.Service, settings config.Settings, flags workFlags) error {
	screen := console.New()
	flags.Activity = screen.Show
	flags.Notify = func(message string) { screen.Say("Note: %s.", message) }
	agent, err := worker.NewAgent(ctx, s, settings, flags.AgentOptions)
	if err != nil {
		screen.Close()
		return contracts.Errorf(contracts.CodeOf(err), "%s", domain.ForPerson(err))
	}
	reason, err := drain(ctx, agent, screen, flags)
	if errors.Is(err, worker.ErrBudgetSpent) {
		reason, err = fmt.Sprintf("No further run was started, since %v.", err), nil
	} else if err != nil {
		reason = "" // It is from before the last runs ended.
	}
	cleanup := agent.Close(ctx)
	screen.Summarize(reason, agent.Spending())
	return errors.Join(outcome(ctx, err, screen.Count(worker.Failed)), cleanup)
}

func workWithOllama(ctx context.Context, s *service.Service, settings config.Settings, flags workFlags) error {
	ollama, err := worker.NewOllama(s, settings)
	if err != nil {
		return err
	}
	screen := console.New()
	showProgress := func(p worker.OllamaProgress) {
		const everySeconds = 10
		if p.Seconds == 0 {
			screen.Say("started    #%d %s, on %s", p.Task.ID, p.Task.Title, p.Model)
		} else if p.Seconds%everySeconds == 0 {
			screen.Say("running    #%d: %d tokens after %d s", p.Task.ID, p.Tokens, p.Seconds)
		}
	}
	executor := ollama.Executor(flags.Label, worker.OllamaOptions{Model: flags.Model, Progress: showProgress})
	reason, err := drain(ctx, executor, screen, flags)
	unfinished := screen.Count(worker.Failed, worker.Pending, worker.Moved)
	screen.Say("%d completed, %d not. %s", screen.Count(worker.Completed), unfinished+screen.Count(worker.Waiting),
		reason)
	return outcome(ctx, err, unfinished)
}

func drain(ctx context.Context, executor worker.Executor, screen *console.Console, flags workFlags) (string, error) {
	defer screen.Close()
	reason, err := worker.Work(ctx, executor, worker.Options{
		Parallel: flags.parallel, Watch: flags.Watch, Finished: screen.Finish,
		Idle: func(reason string) { screen.Say("watching   %s", terminal.InCommands(reason)) },
	})
	return terminal.InCommands(reason), err
}

func outcome(ctx context.Context, fault error, unfinished int) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; any task that was running is pending again")
	case fault == nil && unfinished > 0:
		return errors.New("not every task was completed; to have one tried again, set it to pending")
	}
	return fault
}

func transcriptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "transcript ID",
		Short: "Print what an agent printed while `work` ran it on a task",
		Args:  cobra.ExactArgs(1),
	}
	attempt := command.Flags().Int("attempt", 0, "the attempt's `number`, from 1 (default: the latest)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		return withService(func(s *service.Service) error {
			transcript, err := s.Transcript(command.Context(), domain.Ref(args[0]), *attempt)
			if err == nil {
				fmt.Println(transcript)
			}
			return err
		})
	}
	return command
}
