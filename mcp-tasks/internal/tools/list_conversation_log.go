package tools

import (
	"context"
	"slices"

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
	Entries []logEntryView `json:"entries"`
	Total   int            `json:"total"`
	paging
}

type logEntryView struct {
	domain.LogEntry
	truncation
}

func viewLogEntry(size reply.Size, entry *domain.LogEntry) logEntryView {
	view := logEntryView{LogEntry: *entry}
	view.Replaced = slices.Clone(entry.Replaced)
	for i, old := range entry.Replaced {
		view.Replaced[i].Text = size.Text(old.Text)
		switch {
		case view.Replaced[i].Text == old.Text:
		case entry.TaskID == nil:
			view.addf("the replaced text is cut; mcp-tasks export has it whole")
		default:
			view.addf("the replaced %s is cut; read it with tasks_get part=replaced", old.Field)
		}
	}
	return view
}

func listConversationLog(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "list_conversation_log", Effect: toolkit.ReadOnly,
		Description: "History with replaced texts, newest first. Dates are ISO 8601, inclusive.",
	}, func(ctx context.Context, args listConversationLogArgs) (reply.JSON, error) {
		query := service.LogQuery{Task: args.TaskID, StartDate: args.StartDate, EndDate: args.EndDate}
		entries, total, err := s.Log(ctx, query, domain.Page{Limit: args.Limit, Offset: args.Offset})
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) listConversationLogReply {
			shown := reply.Each(size, entries, viewLogEntry)
			return listConversationLogReply{shown, total, pageAfter(args.Offset+len(shown), total)}
		})
	})
}
