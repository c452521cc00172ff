package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksNextArgs struct {
	Label    string `json:"label"`
	Assignee string `json:"assignee" desc:"Name or type; needed for human or ollama tasks"`
	Claim    bool   `json:"claim" arg:"audit" default:"true"`
}

// ownWork is what an agent that has lost its context needs to find its way back.
type ownWork struct {
	Holding []domain.Brief `json:"holding"`
	OwnPlan string         `json:"own_plan,omitempty"`
}

type tasksNextReply struct {
	briefingView
	ownWork
}

type nothingReadyReply struct {
	Task   *taskView `json:"task"`
	Reason string    `json:"reason"`
	ownWork
	Guidance string `json:"guidance,omitempty"`
}

func tasksNext(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_next", Effect: toolkit.Additive,
		Description: "Claim the most urgent ready task and get its briefing. Also lists what you hold.",
	}, func(ctx context.Context, args tasksNextArgs) (reply.JSON, error) {
		offer, err := s.Next(ctx, service.ActorOf(ctx), domain.QueueFilter{Label: args.Label, Assignee: args.Assignee},
			args.Claim)
		if err != nil {
			return nil, err
		}
		guidance := guide("next", struct {
			*service.Offer
			Claimed bool
		}{offer, args.Claim})
		own := func(size reply.Size) ownWork { return ownWork{reply.First(size, offer.Holding), offer.Plan} }
		if offer.Briefing == nil {
			return reply.Encode(ctx, func(size reply.Size) nothingReadyReply {
				return nothingReadyReply{nil, offer.Reason, own(size), guidance}
			})
		}
		return reply.Encode(ctx, func(size reply.Size) tasksNextReply {
			return tasksNextReply{viewBriefing(size, offer.Briefing, guidance), own(size)}
		})
	})
}
