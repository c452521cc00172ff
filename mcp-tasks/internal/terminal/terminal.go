// Package terminal is the face of mcp-tasks for people at a shell: commands that print tables, or JSON with --json.
package terminal

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/service"
)

// Commands gives the terminal's commands. Open runs a function with the project's service, and closes that afterwards.
func Commands(open func(use func(*service.Service) error) error) []*cobra.Command {
	var commands []*cobra.Command
	for _, declare := range []func() (*cobra.Command, action){
		add, list, show, next, done, comment, inbox, approve, sendBack, history, prime,
	} {
		command, run := declare()
		commands = append(commands, withReport(command, func(ctx context.Context, args []string) (r report, _ error) {
			err := open(func(tasks *service.Service) (err error) {
				r, err = run(ctx, tasks, args)
				return err
			})
			return r, err
		}))
	}
	return append(commands, initCommand())
}

// action is what a command does.
type action func(ctx context.Context, tasks *service.Service, args []string) (report, error)

// report is a command's outcome. With --json it is printed as it is.
type report interface{ print(*page) }

func withReport(command *cobra.Command, run func(context.Context, []string) (report, error)) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		outcome, err := run(command.Context(), args)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return writeJSON(command.OutOrStdout(), outcome)
		}
		page := newPage(command.OutOrStdout())
		outcome.print(page)
		return page.out.Flush()
	}
	return command
}

// actor is who typed the command: a person, unless an agent of the work command did.
func actor(ctx context.Context) service.Actor {
	by := service.ActorOf(ctx)
	if by.Face == service.CommandLine {
		by.Face = service.Terminal
	}
	return by
}

// sentence joins arguments, so that a text needs no quotes.
func sentence(words []string) string { return strings.Join(words, " ") }
