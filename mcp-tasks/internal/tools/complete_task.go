package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type completeTaskArgs struct {
	byTaskID
	Summary string `json:"summary" desc:"What was done; dependents see it"`
}

func completeTask(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "complete_task", Effect: toolkit.Additive,
		Description: "Finish a task in progress. tasks_status makes other moves.",
	}, func(ctx context.Context, args completeTaskArgs) (*service.Moved, error) {
		return s.Complete(ctx, service.ActorOf(ctx), args.TaskID, args.Summary)
	}, func(size reply.Size, moved *service.Moved) movedReply {
		answer := viewMove(size, moved)
		answer.Guidance = guide("complete", moved)
		return answer
	})
}
