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
	return define(toolkit.Spec{
		Name: "tasks_statistics", Effect: toolkit.ReadOnly,
		Description: "Task counts, tokens and cost, and the store in use.",
	}, func(ctx context.Context, _ struct{}) (*domain.Statistics, error) {
		return s.Statistics(ctx)
	}, func(size reply.Size, statistics *domain.Statistics) tasksStatisticsReply {
		answer := tasksStatisticsReply{Statistics: *statistics, Store: s.StoreName(), Project: s.Project()}
		if answer.Usage = reply.First(size, statistics.Usage); len(answer.Usage) < len(statistics.Usage) {
			answer.addf("usage shows the dearest %d of %d; the totals count all", len(answer.Usage),
				len(statistics.Usage))
		}
		return answer
	})
}
