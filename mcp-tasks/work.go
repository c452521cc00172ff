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
			return errors.Join(work(command.Context(), s, model, parallel), s.Close())
		},
	}
	command.Flags().StringVar(&model, "model", "", "run every task on this `model` (default: its assignment's, else OLLAMA_MODEL)")
	command.Flags().IntVar(&parallel, "parallel", 1, "run this many tasks at a time")
	return command
}

func work(ctx context.Context, s *service.Service, model string, parallel int) error {
	completed, unfinished := 0, 0
	standstill, err := s.Work(ctx, parallel, service.ExecuteOptions{Model: model, Progress: showProgress}, func(e *service.Execution, failure error) {
		switch {
		case failure != nil:
			say("error      %v", failure)
		case e.Task.Status != contracts.TaskCompleted:
			say("%-10s #%d %s: %s", e.Task.Status, e.Task.ID, e.Task.Title, e.Note)
		default:
			say("completed  #%d %s, in %s", e.Task.ID, e.Task.Title, time.Duration(*e.Result.DurationMS)*time.Millisecond)
			completed++
			return
		}
		unfinished++
	})
	say("%d completed, %d not. %s", completed, unfinished, standstill)
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted; the tasks that were running are pending again")
	case err == nil && unfinished > 0:
		return errors.New("not every task was completed; to have one tried again, set it to pending")
	}
	return err
}

func showProgress(p service.Progress) {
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
