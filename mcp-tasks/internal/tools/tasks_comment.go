package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksCommentArgs struct {
	byID
	Text     string `json:"text" arg:"required"`
	Question bool   `json:"question" arg:"audit" desc:"Ask a person; the task waits for the answer"`
}

type tasksCommentReply struct {
	Task    domain.Brief `json:"task"`
	Comment commentView  `json:"comment"`
	Answer  *commentView `json:"answer,omitempty"`
	// Parked is set while the task has an unanswered question.
	Parked   bool   `json:"awaiting_answer,omitempty"`
	Guidance string `json:"guidance,omitempty"`
}

func tasksComment(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_comment", Effect: toolkit.Additive,
		Description: "Comment for people and later workers, or ask what only a person can decide.",
	}, func(ctx context.Context, args tasksCommentArgs) (*service.Commented, error) {
		return s.Comment(ctx, service.ActorOf(ctx), args.ID, args.Text, args.Question)
	}, func(size reply.Size, commented *service.Commented) tasksCommentReply {
		answer := tasksCommentReply{
			Task: domain.BriefOf(commented.Task), Comment: viewComment(size, commented.Comment),
			Parked: commented.Task.AwaitingAnswer, Guidance: guide("comment", commented),
		}
		if commented.Answer != nil {
			answer.Answer = new(viewComment(size, commented.Answer))
		}
		return answer
	})
}
