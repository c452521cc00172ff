package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type confirmArgs struct {
	Confirm bool `json:"confirm" arg:"required,audit"`
}

// confirmed is the handler of a tool that clears something.
func confirmed(
	remove func(context.Context, service.Actor) (*service.Removal, error),
) func(context.Context, confirmArgs) (*service.Removal, error) {
	return func(ctx context.Context, args confirmArgs) (*service.Removal, error) {
		if !args.Confirm {
			return nil, contracts.Errorf(contracts.Denied, "confirm is false, so nothing was cleared; "+
				"if the user wants it cleared, call again with confirm true")
		}
		return remove(ctx, service.ActorOf(ctx))
	}
}

func clearAllTasks(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "clear_all_tasks", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Delete all unfinished tasks, with a backup.",
	}, confirmed(s.Clear), viewDeletion)
}
