package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksStatisticsReply struct {
	domain.Statistics
	Store   string `json:"store"`
	Project string `json:"project"`
	truncation
}

func tasksStatistics(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_statistics", Effect: toolkit.ReadOnly,
		Description: "Task counts, tokens and cost, and the store in use.",
	}, func(ctx context.Context, _ struct{}) (reply.JSON, error) {
		statistics, err := s.Statistics(ctx)
		if err != nil {
			return nil, err
		}
		store, project := s.StoreName(), s.Project()
		return reply.Encode(ctx, func(size reply.Size) tasksStatisticsReply {
			answer := tasksStatisticsReply{Statistics: *statistics, Store: store, Project: project}
			if answer.Usage = reply.First(size, statistics.Usage); len(answer.Usage) < len(statistics.Usage) {
				answer.addf("usage shows the dearest %d of %d; the totals count all", len(answer.Usage),
					len(statistics.Usage))
			}
			return answer
		})
	})
}
