package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type planTaskArgs struct {
	Description  string `json:"description" arg:"required"`
	Requirements string `json:"requirements"`
}

type planTaskReply struct {
	DocID    string         `json:"doc_id"`
	Related  []domain.Brief `json:"related_tasks"`
	Learned  []outcomeView  `json:"learned"`
	Guidance string         `json:"guidance"`
}

func planTask(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "plan_task", Effect: toolkit.Additive,
		Description: "Start a plan for larger work. Then analyze_task, reflect_task, split_tasks.",
	}, func(ctx context.Context, args planTaskArgs) (*service.Planning, error) {
		return s.StartPlan(ctx, service.ActorOf(ctx), args.Description, args.Requirements)
	}, func(size reply.Size, planning *service.Planning) planTaskReply {
		return planTaskReply{
			planning.DocID,
			reply.First(size, planning.Related),
			reply.Each(size, planning.Learned, viewOutcome),
			guide("plan", planning),
		}
	})
}

type outcomeView struct {
	domain.Outcome
	truncation
}

func viewOutcome(size reply.Size, outcome *domain.Outcome) outcomeView {
	view := outcomeView{Outcome: *outcome}
	view.Evidence = viewEvidence(size, outcome.Evidence, briefedFiles)
	summary := domain.Text(outcome.Summary)
	if kept := size.Text(summary); len(kept) < len(summary) || outcome.Cut {
		view.Summary = &kept
		view.addf("summary is cut; tasks_get id=%d has the results", outcome.ID)
	}
	return view
}
