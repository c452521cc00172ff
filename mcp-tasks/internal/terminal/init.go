package terminal

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/scaffold"
	"mcp-servers/shared/contracts"
)

type initReport struct{ *scaffold.Plan }

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init",
		Short: "Propose checks for this project, and add mcp-tasks to an agent client",
		Long: "Propose checks in " + checks.File + " from the project's files, and add the server's entry and its " +
			"start-up hook to the client's configuration in the project. Whatever is there already is kept.",
		Args: cobra.NoArgs,
	}
	client := command.Flags().String("client", "claude", "one of "+strings.Join(scaffold.Clients(), ", "))
	dryRun := command.Flags().Bool("dry-run", false, "show what it would do, and write nothing")
	return withReport(command, func(context.Context, []string) (report, error) {
		settings, err := config.Load()
		if err != nil {
			return nil, contracts.Errorf(contracts.Invalid, "%w", err)
		}
		plan, err := scaffold.Propose(settings, *client)
		if err == nil && !*dryRun {
			err = plan.Write()
		}
		return initReport{plan}, err
	})
}

func (r initReport) print(p *page) {
	var rows [][]cell
	for _, file := range r.Files {
		verb := cell{faint, "Kept"}
		if file.Changes && r.Written {
			verb = cell{green, "Wrote"}
		} else if file.Changes {
			verb = cell{yellow, "Would write"}
		}
		rows = append(rows, []cell{verb, {plain, file.Path}, {faint, file.About}})
	}
	p.table(2, rows)
	if len(r.Checks) > 0 {
		p.heading("Proposed checks")
	}
	for _, check := range r.Checks {
		p.linef("    %s: %s", check.Name, check.Command)
	}
	for _, note := range r.Notes {
		p.write()
		p.linef("%s", note)
	}
}
