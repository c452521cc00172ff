package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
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
	return define(toolkit.Spec{
		Name: "update_task", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Replace a task's name, description or notes. tasks_update does the rest.",
	}, func(ctx context.Context, args updateTaskArgs) (*contracts.Task, error) {
		return s.Update(ctx, service.ActorOf(ctx), args.TaskID,
			service.Fields{Title: args.Name, Description: args.Description, Notes: args.Notes})
	}, func(size reply.Size, task *contracts.Task) updateTaskReply {
		return updateTaskReply{viewTask(size, task), guide("update", task)}
	})
}
