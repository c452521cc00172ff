package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

type reflectTaskArgs struct {
	Summary  string `json:"summary" arg:"required"`
	Analysis string `json:"analysis" arg:"required"`
	inPlan
}

func reflectTask(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "reflect_task", Effect: toolkit.Additive,
		Description: "Add your review of the design to the plan. Then split_tasks.",
	}, func(ctx context.Context, args reflectTaskArgs) (planStepReply, error) {
		docID, err := s.Reflect(ctx, service.ActorOf(ctx), args.DocID, args.Summary, args.Analysis)
		return planStepReply{docID, guide("reflect", nil)}, err
	})
}
