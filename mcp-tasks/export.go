package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

func exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the whole project to a new file, or to stdout",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return withService(func(s *service.Service, _ *mcplog.Writer) error {
				archive, err := s.Export(command.Context())
				if err != nil {
					return err
				}
				content, err := reply.Marshal(archive)
				if err != nil {
					return err
				}
				if content = append(content, '\n'); len(args) == 0 {
					_, err = os.Stdout.Write(content)
				} else {
					err = writeNew(args[0], content)
				}
				if err == nil {
					command.PrintErrf("Exported %s and %s of project %q from %s.\n",
						count(len(archive.Tasks), "task"), count(len(archive.Documents), "document"), archive.Project, s.StoreName())
				}
				return err
			})
		},
	}
}

// writeNew makes a private file. It replaces none, and leaves no part of one behind.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the file.
	if err != nil {
		return contracts.Errorf(contracts.Invalid, "%w; name a new file in a folder that you can write to", err)
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
