package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

const shortDescriptionChars = 100

type tasksListArgs struct {
	Status   contracts.TaskStatus `json:"status" arg:"audit"`
	Type     contracts.TaskType   `json:"type"`
	Search   string               `json:"search" desc:"In texts, results and comments"`
	Label    string               `json:"label"`
	Assignee string               `json:"assignee"`
	Parent   domain.Ref           `json:"parent_task_id" arg:"audit"`
	Ready    *bool                `json:"ready" desc:"Pending, and nothing holds it back"`
	Limit    int                  `json:"limit" min:"1" max:"100" default:"10"`
	Offset   int                  `json:"offset" min:"0"`
	Compact  bool                 `json:"compact" default:"true"`
}

type tasksListReply[Task any] struct {
	Tasks   []Task `json:"tasks"`
	Total   int    `json:"total"`
	Limit   int    `json:"limit"`
	Offset  int    `json:"offset"`
	Compact bool   `json:"compact"`
	paging
}

type compactTask struct {
	ID             int64                `json:"id"`
	Title          string               `json:"title"`
	Description    *string              `json:"description"`
	Type           contracts.TaskType   `json:"type"`
	Status         contracts.TaskStatus `json:"status"`
	AwaitingReview bool                 `json:"awaiting_review,omitempty"`
	AwaitingAnswer bool                 `json:"awaiting_answer,omitempty"`
}

func compact(_ reply.Size, task *contracts.Task) compactTask {
	description := domain.Nullable(domain.Clip(domain.Text(task.Description), shortDescriptionChars))
	return compactTask{
		ID: task.ID, Title: task.Title, Description: description, Type: task.Type, Status: task.Status,
		AwaitingReview: task.AwaitingReview, AwaitingAnswer: task.AwaitingAnswer,
	}
}

func tasksList(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_list", Effect: toolkit.ReadOnly,
		Description: "Search and filter tasks, newest first.",
	}, func(ctx context.Context, args tasksListArgs) (reply.JSON, error) {
		filter := domain.Filter{
			Status: args.Status, Type: args.Type, Search: args.Search, Label: args.Label, Assignee: args.Assignee,
			Parent: args.Parent, Ready: args.Ready,
		}
		tasks, total, err := s.List(ctx, filter, domain.Page{Limit: args.Limit, Offset: args.Offset}, args.Compact)
		switch {
		case err != nil:
			return nil, err
		case args.Compact:
			return taskPage(ctx, args, tasks, total, compact)
		}
		return taskPage(ctx, args, tasks, total, viewTask)
	})
}

func taskPage[View any](
	ctx context.Context, args tasksListArgs, tasks []contracts.Task, total int,
	view func(reply.Size, *contracts.Task) View,
) (reply.JSON, error) {
	return reply.Encode(ctx, func(size reply.Size) tasksListReply[View] {
		views := reply.Each(size, tasks, view)
		next := pageAfter(args.Offset+len(views), total)
		return tasksListReply[View]{views, total, args.Limit, args.Offset, args.Compact, next}
	})
}
