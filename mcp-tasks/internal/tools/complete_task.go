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
	return toolkit.Define(toolkit.Spec{
		Name: "complete_task", Effect: toolkit.Additive,
		Description: "Finish a task in progress. tasks_status makes other moves.",
	}, func(ctx context.Context, args completeTaskArgs) (reply.JSON, error) {
		moved, err := s.Complete(ctx, service.ActorOf(ctx), args.TaskID, args.Summary)
		if err != nil {
			return nil, err
		}
		guidance := guide("complete", moved)
		return reply.Encode(ctx, func(size reply.Size) movedReply {
			answer := viewMove(size, moved)
			answer.Guidance = guidance
			return answer
		})
	})
}
