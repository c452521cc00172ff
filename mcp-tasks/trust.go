package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/config"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

func trustCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "trust",
		Short: "Accept " + checks.File + " and the contracts as they are now",
		Long: "Accept " + checks.File + " as it is now. Its commands then run with your rights, outside any " +
			"client's sandbox, in all work trees of this repository. Later edits count only once you run this again. " +
			"With MCP_TASKS_GATE, so do edits that relax or remove a contract.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if !caller.IsPerson(command.Context()) {
				return contracts.Errorf(contracts.Denied, "only a person can accept %s; ask the user to", checks.File)
			}
			settings, err := config.Load()
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			return trust(command.Context(), settings)
		},
	}
}

func trust(ctx context.Context, settings config.Settings) error {
	project := &quality.Service{
		Root: settings.Root, ContractsDir: settings.ContractsDir, ContractsRoot: settings.Root,
		DataDir: settings.DataDir,
	}
	changed, err := project.TrustContracts(ctx)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		fmt.Printf("Accepted the changes to these contracts: %q\n", changed)
	}
	state, err := project.Project().Trust()
	switch {
	case len(changed) > 0 && contracts.CodeOf(err) == contracts.NotFound:
	case err != nil:
		return err
	case !state.Accepted:
		fmt.Println(checks.File + " is gone, so no configuration is in force any more.")
	default:
		fmt.Printf("Accepted %s in %s:\n%s\n", checks.File, settings.Root, state.Config)
		if repo, found := git.Find(settings.Root); found && repo.Ignores(ctx, checks.File) {
			fmt.Println("Git ignores this file. To share it, run: git add --force " + checks.File)
		}
	}
	return nil
}
