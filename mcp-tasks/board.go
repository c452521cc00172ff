package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcp-servers/mcp-tasks/internal/board"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

func boardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "board",
		Short: "Serve the task board to a browser on this machine",
		Args:  cobra.NoArgs,
	}
	port := command.Flags().Uint16("port", 0, "listen on this `port` of 127.0.0.1 (default: a free one)")
	command.RunE = func(*cobra.Command, []string) error {
		if !caller.IsPerson(command.Context()) {
			return contracts.Errorf(contracts.Denied, "the board acts for a person, so an agent may not start it")
		}
		return withService(func(s *service.Service) error {
			log, err := s.OpenLog(name)
			if err != nil {
				return contracts.Errorf(contracts.Invalid, "%w", err)
			}
			defer func() { _ = log.Close() }() // The board only reads it.
			return board.Serve(command.Context(), s, log, *port, func(address string) {
				fmt.Println(address)
				command.PrintErrf("Open that address for project %q in %s. Ctrl-C stops the board.\n", s.Project(),
					s.StoreName())
			})
		})
	}
	return command
}
