package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/archive"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

func exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the whole project to a new file, or to stdout",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return withService(func(s *service.Service) error {
				var exported archive.Exported
				write := func(out io.Writer) (err error) {
					exported, err = s.Export(command.Context(), out)
					return err
				}
				var err error
				if len(args) == 0 {
					err = write(os.Stdout)
				} else {
					err = writeNew(args[0], write)
				}
				if err == nil {
					command.PrintErrf("Exported %s and %s of project %q from %s.\n",
						count(exported.Tasks, "task"), count(exported.Documents, "document"), s.Project(),
						s.StoreName())
				}
				return err
			})
		},
	}
}

// writeNew makes a private file. It replaces none, and leaves no part of one behind.
func writeNew(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the file.
	if err != nil {
		return contracts.Errorf(contracts.Invalid, "%w; name a new file in a folder that you can write to", err)
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
