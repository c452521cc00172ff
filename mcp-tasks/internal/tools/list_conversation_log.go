package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type listConversationLogArgs struct {
	TaskID    domain.Ref `json:"taskId" arg:"audit"`
	StartDate string     `json:"startDate"`
	EndDate   string     `json:"endDate"`
	Limit     int        `json:"limit" min:"1" max:"100" default:"20"`
	Offset    int        `json:"offset" min:"0"`
}

type listConversationLogReply struct {
	Entries []domain.LogEntry `json:"entries"`
	Total   int               `json:"total"`
	paging
}

func listConversationLog(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "list_conversation_log", Effect: toolkit.ReadOnly,
		Description: "History of planning steps and task changes, newest first. Dates are ISO 8601 and inclusive.",
	}, func(ctx context.Context, args listConversationLogArgs) (reply.JSON, error) {
		query := service.LogQuery{Task: args.TaskID, StartDate: args.StartDate, EndDate: args.EndDate}
		entries, total, err := s.Log(ctx, query, service.Page{Limit: args.Limit, Offset: args.Offset})
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) listConversationLogReply {
			shown := reply.First(size, entries)
			return listConversationLogReply{shown, total, pageAfter(args.Offset+len(shown), total)}
		})
	})
}
