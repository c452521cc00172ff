package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

type tasksStatisticsReply struct {
	service.Statistics
	Store   string `json:"store"`
	Project string `json:"project"`
	cuts
}

func tasksStatistics(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_statistics", Effect: toolkit.ReadOnly,
		Description: "Counts of tasks, tokens and cost by model and executor, and the store and project in use.",
	}, func(ctx context.Context, _ struct{}) (encoded, error) {
		statistics, err := s.Statistics(ctx)
		if err != nil {
			return nil, err
		}
		return fitted(ctx, func(room size) tasksStatisticsReply {
			answer := tasksStatisticsReply{Statistics: *statistics, Store: s.Store().String(), Project: s.Store().Project()}
			if answer.Usage = firstOf(room, statistics.Usage); len(answer.Usage) < len(statistics.Usage) {
				answer.say("usage shows the dearest %d of %d; the totals count all", len(answer.Usage), len(statistics.Usage))
			}
			return answer
		})
	})
}
