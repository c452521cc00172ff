package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

func trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Accept " + checks.File + " as it is now, so that its commands may run",
		Long: "Accept " + checks.File + " as it is now. Its commands then run with your rights, outside any " +
			"client's sandbox, in all work trees of this repository. Later edits count only once you run this again.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !caller.IsPerson(command.Context()) {
				return contracts.Errorf(contracts.Denied, "only a person can accept %s; ask the user to", checks.File)
			}
			settings, err := config.Load()
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			state, err := checks.Project{Root: settings.Root, DataDir: settings.DataDir}.Trust()
			if err != nil {
				return err
			}
			report := fmt.Sprintf("Accepted %s in %s:\n%s\n", checks.File, settings.Root, state.Config)
			if !state.Accepted {
				report = checks.File + " is gone, so no configuration is in force any more.\n"
			} else if repo, found := git.Find(settings.Root); found && repo.Ignores(command.Context(), checks.File) {
				report += "Git ignores this file. To share it, run: git add --force " + checks.File + "\n"
			}
			_, err = fmt.Fprint(command.OutOrStdout(), report)
			return err
		},
	}
}
