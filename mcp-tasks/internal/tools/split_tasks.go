package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type splitItem struct {
	Name                 string        `json:"name" arg:"required"`
	Description          string        `json:"description" arg:"required"`
	Notes                string        `json:"notes"`
	Dependencies         []domain.Ref  `json:"dependencies" desc:"Names of items, or ids of tasks"`
	RelatedFiles         []relatedFile `json:"relatedFiles"`
	VerificationCriteria string        `json:"verificationCriteria"`
}

type splitTasksArgs struct {
	IsOverwrite bool `json:"isOverwrite" arg:"required,audit" desc:"Replace earlier splits' unfinished tasks"`

	Tasks []splitItem `json:"tasks" arg:"required"`
	inPlan
}

type splitTasksReply struct {
	DocID    string              `json:"doc_id"`
	Tasks    []service.SplitTask `json:"tasks"`
	Parallel [][]int64           `json:"parallel"`
	*removalView
	Guidance string `json:"guidance"`
	truncation
}

func splitTasks(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "split_tasks", Effect: toolkit.Destructive,
		Description: "Add a plan's tasks, all or nothing. Safe to resend.",
	}, func(ctx context.Context, args splitTasksArgs) (*service.Split, error) {
		items := make([]service.Item, len(args.Tasks))
		for i, task := range args.Tasks {
			items[i] = service.Item{
				Name: task.Name, Description: task.Description, Notes: task.Notes, Dependencies: task.Dependencies,
				VerificationCriteria: task.VerificationCriteria, Files: relatedFiles(task.RelatedFiles),
			}
		}
		return s.Split(ctx, service.ActorOf(ctx), args.DocID, items, args.IsOverwrite)
	}, func(size reply.Size, split *service.Split) splitTasksReply {
		answer := splitTasksReply{
			DocID: split.DocID, Tasks: reply.First(size, split.Tasks), Guidance: guide("split", split),
			Parallel: reply.Each(size, split.Waves, viewWave),
		}
		if split.Overwritten != nil {
			answer.removalView = viewRemoval(size, split.Overwritten)
		}
		if len(answer.Tasks) < len(split.Tasks) {
			answer.addf("all %d tasks are stored, and tasks and parallel show only the first; "+
				"list_tasks shows them all", len(split.Tasks))
		}
		return answer
	})
}

func viewWave(size reply.Size, wave *[]int64) []int64 { return reply.First(size, *wave) }
