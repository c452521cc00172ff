package tools

import (
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksStatusArgs struct {
	byID
	Status contracts.TaskStatus `json:"status" arg:"required,audit"`
	Result string               `json:"result" desc:"What was done"`
}

type movedReply struct {
	Task      taskView         `json:"task"`
	Unblocked []domain.Brief   `json:"unblocked"`
	Evidence  *domain.Evidence `json:"evidence,omitempty"`
	// AwaitingReview is set if a completion went to a person instead.
	AwaitingReview bool   `json:"awaiting_review,omitempty"`
	Note           string `json:"note,omitempty"`
	Guidance       string `json:"guidance,omitempty"`
	truncation
}

func tasksStatus(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_status", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Move a task. in_progress claims it. For completed, pass result.",
	}, func(ctx context.Context, args tasksStatusArgs) (reply.JSON, error) {
		moved, err := s.SetStatus(ctx, service.ActorOf(ctx), args.ID, args.Status, args.Result)
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) movedReply {
			answer := viewMove(size, moved)
			if !moved.Changed && args.Result != "" {
				answer.Note = "The task had this status already, so the result was not stored; tasks_result stores one."
			}
			return answer
		})
	})
}

func viewMove(size reply.Size, moved *service.Moved) movedReply {
	answer := movedReply{Task: viewTask(size, moved.Task), Unblocked: reply.First(size, moved.Unblocked)}
	answer.Evidence, answer.Note = viewEvidence(size, moved.Evidence, briefedFiles), moved.ConfigNote
	if answer.AwaitingReview = moved.Task.InReview(); answer.AwaitingReview {
		answer.Note = strings.TrimSpace("The work is stored and awaits a person's review; " +
			"the task is not completed until then. Tell the user, and take another with tasks_next. " + answer.Note)
	}
	if len(answer.Unblocked) < len(moved.Unblocked) {
		answer.addf("unblocked shows %d of %d; tasks_list with ready lists the rest", len(answer.Unblocked),
			len(moved.Unblocked))
	}
	return answer
}
