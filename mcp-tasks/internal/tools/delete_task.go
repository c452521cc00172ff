package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

func deleteTask(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "delete_task", Effect: toolkit.Destructive,
		Description: "Delete an unfinished task that none depends on, with a backup.",
	}, func(ctx context.Context, args byTaskID) (*service.Removal, error) {
		return s.Delete(ctx, service.ActorOf(ctx), args.TaskID, false)
	}, viewDeletion)
}
