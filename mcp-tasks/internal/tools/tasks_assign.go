package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksAssignArgs struct {
	byID
	Assignee     string                 `json:"assignee" arg:"required"`
	AssigneeType contracts.ExecutorType `json:"assignee_type" arg:"required,audit"`
	ModelName    *string                `json:"model_name"`
	Notes        *string                `json:"notes"`
}

type tasksAssignReply struct {
	Assignment assignmentView `json:"assignment"`
}

func tasksAssign(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_assign", Effect: toolkit.Additive,
		Description: "Say who should do a task. It starts nothing.",
	}, func(ctx context.Context, args tasksAssignArgs) (*contracts.TaskAssignment, error) {
		return s.Assign(ctx, service.ActorOf(ctx), args.ID, contracts.TaskAssignment{
			Assignee: args.Assignee, AssigneeType: args.AssigneeType, ModelName: args.ModelName, Notes: args.Notes,
		})
	}, func(size reply.Size, assignment *contracts.TaskAssignment) tasksAssignReply {
		return tasksAssignReply{viewAssignment(size, assignment)}
	})
}
