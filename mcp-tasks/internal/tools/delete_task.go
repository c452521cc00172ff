package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

func deleteTask(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "delete_task", Effect: toolkit.Destructive,
		Description: "Delete an unfinished task that none depends on, with a backup.",
	}, func(ctx context.Context, args byTaskID) (reply.JSON, error) {
		removal, err := s.Delete(ctx, service.ActorOf(ctx), args.TaskID, false)
		return removalReply(ctx, removal, err)
	})
}
