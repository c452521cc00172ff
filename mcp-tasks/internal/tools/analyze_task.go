package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

// inPlan is the parameter that names a plan.
type inPlan struct {
	DocID string `json:"doc_id" arg:"audit" desc:"Default: the plan you started"`
}

type analyzeTaskArgs struct {
	Summary          string `json:"summary" arg:"required"`
	InitialConcept   string `json:"initialConcept" arg:"required"`
	PreviousAnalysis string `json:"previousAnalysis"`
	inPlan
}

type planStepReply struct {
	DocID    string `json:"doc_id"`
	Guidance string `json:"guidance"`
}

func analyzeTask(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "analyze_task", Effect: toolkit.Additive,
		Description: "Add your first design to the plan. Then reflect_task.",
	}, func(ctx context.Context, args analyzeTaskArgs) (planStepReply, error) {
		docID, err := s.Analyze(ctx, service.ActorOf(ctx), args.DocID, args.Summary, args.InitialConcept,
			args.PreviousAnalysis)
		return planStepReply{docID, guide("analyze", nil)}, err
	})
}
