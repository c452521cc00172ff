package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/worker"
	"mcp-servers/shared/contracts"
)

const maxParallel = 32

func workCommand() *cobra.Command {
	var model string
	var parallel int
	command := &cobra.Command{
		Use:   "work",
		Short: "Have Ollama do the ready tasks that are assigned to it",
		Long: `Have Ollama do the ready tasks that are assigned to it, in dependency order, until none is left.
Each task sees the results of those it depends on. A task without a whole answer is marked failed and
is not tried again. Ctrl-C puts the running tasks back into the queue.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if parallel < 1 || parallel > maxParallel {
				return contracts.Errorf(contracts.Invalid, "--parallel %d is not valid: use 1 to %d", parallel, maxParallel)
			}
			settings, err := config.Load()
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			s, err := service.Open(settings)
			if err != nil {
				return err
			}
			return errors.Join(work(command.Context(), s, settings, model, parallel), s.Close())
		},
	}
	command.Flags().StringVar(&model, "model", "", "run every task on this `model` (default: its assignment's, else OLLAMA_MODEL)")
	command.Flags().IntVar(&parallel, "parallel", 1, "run this many tasks at a time")
	return command
}

func work(ctx context.Context, s *service.Service, settings config.Settings, model string, parallel int) error {
	ollama, err := worker.NewOllama(s, settings)
	if err != nil {
		return err
	}
	executor, err := ollama.Executor("", worker.OllamaOptions{Model: model, Progress: showProgress})
	if err != nil {
		return err
	}
	completed, unfinished := 0, 0
	reason, err := worker.Work(ctx, executor, worker.Options{Parallel: parallel, Finished: func(r worker.Report) {
		if r.State == worker.Completed {
			say("completed  #%d %s, in %s", r.Task.ID, r.Task.Title, r.Took.Round(time.Millisecond))
			completed++
		} else {
			say("%-10s #%d %s: %s", r.State, r.Task.ID, r.Task.Title, r.Note)
			unfinished++
		}
	}})
	say("%d completed, %d not. %s", completed, unfinished, reason)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; the tasks that were running are pending again")
	case err == nil && unfinished > 0:
		return errors.New("not every task was completed; to have one tried again, set it to pending")
	}
	return err
}

func showProgress(p worker.OllamaProgress) {
	const everySeconds = 10
	if p.Seconds == 0 {
		say("started    #%d %s, on %s", p.Task.ID, p.Task.Title, p.Model)
	} else if p.Seconds%everySeconds == 0 {
		say("running    #%d: %d tokens after %d s", p.Task.ID, p.Tokens, p.Seconds)
	}
}

// say prints one line, without any control character that a title may hold for the terminal.
func say(format string, args ...any) {
	fmt.Println(strings.Join(strings.FieldsFunc(strings.TrimSpace(fmt.Sprintf(format, args...)), unicode.IsControl), " "))
}
