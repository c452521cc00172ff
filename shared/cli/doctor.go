package cli

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/settings"
)

// Check is one thing that doctor looks at.
type Check struct {
	Name string
	// Optional marks something that the server can do without, so its failure is only a warning.
	Optional bool
	// Concurrent marks a check that depends on no other. It starts at once, so that its wait delays none.
	Concurrent bool
	// Run says what it found, or returns an error that says how to fix the problem.
	Run func(ctx context.Context) (string, error)
}

const checkTimeout = 10 * time.Second

func (p Program) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show the settings in force, check what the server needs, and say how to fix each problem",
		Args:  cobra.NoArgs,
		RunE: p.WithApp(func(ctx context.Context, app *App, _ []string) error {
			fmt.Printf("%s %s\n\nSettings\n", p.Name, Version)
			for _, variable := range append(settings.Describe(app.Settings), settings.Describe(replySettings{})...) {
				fmt.Printf("  %-26s %s\n", variable.Name, shown(variable))
			}
			fmt.Println("\nChecks")
			problems := 0
			checks := app.Checks
			if !slices.ContainsFunc(checks, func(c Check) bool { return c.Name == logCheckName }) {
				checks = append(checks, LogCheck(app.Server.Log))
			}
			outcomes := make([]func() (string, error), len(checks))
			for i, check := range checks {
				outcomes[i] = check.start(ctx)
			}
			for i, check := range checks {
				if !check.report(outcomes[i]()) {
					problems++
				}
			}
			if problems > 0 {
				return fmt.Errorf("%d of the checks failed", problems)
			}
			return nil
		}),
	}
}

func shown(variable settings.Variable) string {
	switch {
	case variable.IsSet:
		return variable.Value
	case variable.Value == "":
		return "(not set)"
	}
	return variable.Value + " (default)"
}

// start returns a function that gives the check's outcome.
func (c Check) start(ctx context.Context) func() (string, error) {
	outcome := sync.OnceValues(func() (string, error) {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		return c.Run(ctx)
	})
	if c.Concurrent {
		go func() { _, _ = outcome() }()
	}
	return outcome
}

// report prints the check's line. It returns false for a problem that must be fixed.
func (c Check) report(found string, err error) bool {
	mark := "ok"
	if err != nil {
		mark, found = "FAIL", err.Error()
		if c.Optional {
			mark = "warn"
		}
	}
	fmt.Printf("  %-4s  %s: %s\n", mark, c.Name, found)
	return err == nil || c.Optional
}

const logCheckName = "mcp_log"

// LogCheck says where calls are logged. Doctor adds it for the server's log, unless the App has it among its own.
func LogCheck(log *mcplog.Writer) Check {
	return Check{Name: logCheckName, Run: func(ctx context.Context) (string, error) {
		where, err := log.Check(ctx)
		if err != nil {
			return "", fmt.Errorf("not writable, so calls are logged to a local file: %w (LOG_DB_* override DB_* here)", err)
		}
		return where, nil
	}}
}
