package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type updateTaskArgs struct {
	byTaskID
	Name        *string `json:"name"`
	Description *string `json:"description"`
	Notes       *string `json:"notes"`
}

type updateTaskReply struct {
	Task     taskView `json:"task"`
	Guidance string   `json:"guidance"`
}

func updateTask(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "update_task", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Replace a task's name, description or notes. tasks_update does the rest.",
	}, func(ctx context.Context, args updateTaskArgs) (reply.JSON, error) {
		task, err := s.Update(ctx, service.ActorOf(ctx), args.TaskID,
			service.Fields{Title: args.Name, Description: args.Description, Notes: args.Notes})
		if err != nil {
			return nil, err
		}
		guidance := guide("update", task)
		return reply.Encode(ctx, func(size reply.Size) updateTaskReply {
			return updateTaskReply{viewTask(size, task), guidance}
		})
	})
}
