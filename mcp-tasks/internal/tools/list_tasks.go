package tools

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

const linesPerPage = 100

type listTasksArgs struct {
	Status string `json:"status" arg:"audit" enum:"all,pending,in_progress,completed,failed,cancelled"`
	Offset int    `json:"offset" min:"0"`
}

type listTasksReply struct {
	Tasks  map[contracts.TaskStatus][]service.OverviewLine `json:"tasks"`
	Counts map[contracts.TaskStatus]int                    `json:"counts"`
	Total  int                                             `json:"total"`
	paging
	Remedy   string `json:"remedy,omitempty"`
	Guidance string `json:"guidance"`
}

func listTasks(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "list_tasks", Effect: toolkit.ReadOnly,
		Description: "Tasks by status, with their blockers. tasks_list searches.",
	}, func(ctx context.Context, args listTasksArgs) (reply.JSON, error) {
		only := contracts.TaskStatus(strings.TrimPrefix(args.Status, "all"))
		overview, err := s.Overview(ctx, only, domain.Page{Limit: linesPerPage, Offset: args.Offset})
		if err != nil {
			return nil, err
		}
		guidance := guide("list", overview)
		return reply.Encode(ctx, func(size reply.Size) listTasksReply {
			lines := reply.First(size, overview.Lines)
			answer := listTasksReply{
				Counts: overview.Counts, Total: overview.Total, Guidance: guidance,
				Tasks:  map[contracts.TaskStatus][]service.OverviewLine{},
				paging: pageAfter(args.Offset+len(lines), overview.Total),
			}
			for _, line := range lines {
				answer.Tasks[line.Status] = append(answer.Tasks[line.Status], line)
			}
			if slices.ContainsFunc(lines, func(line service.OverviewLine) bool { return len(line.Stuck) > 0 }) {
				answer.Remedy = domain.StuckRemedy.ForAgent
			}
			return answer
		})
	})
}
