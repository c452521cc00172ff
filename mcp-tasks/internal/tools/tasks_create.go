package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// taskFields are the parameters that tasks_create and tasks_update have in common.
type taskFields struct {
	Description *string             `json:"description"`
	Type        *contracts.TaskType `json:"type"`
	Parent      *domain.Ref         `json:"parent_task_id" arg:"audit"`
	DueDate     *string             `json:"due_date" desc:"ISO 8601"`
	DeferUntil  *string             `json:"defer_until" desc:"A date, or later. Until then it and its subtasks are not offered"`
	Priority    *int                `json:"priority" arg:"keepzero" min:"0" max:"4" desc:"0 is highest"`
	Labels      []string            `json:"labels"`
	DependsOn   []domain.Ref        `json:"depends_on" arg:"audit"`
}

// fields takes an empty list for an absent one, as models fill every parameter. Only clear empties a field.
func (f taskFields) fields(title *string) service.Fields {
	fields := service.Fields{
		Title:       title,
		Description: f.Description,
		Type:        f.Type,
		Parent:      f.Parent,
		DueDate:     f.DueDate,
		DeferUntil:  f.DeferUntil,
		Priority:    f.Priority,
	}
	if len(domain.CleanLabels(f.Labels)) > 0 {
		fields.Labels = &f.Labels
	}
	if len(f.DependsOn) > 0 {
		fields.DependsOn = &f.DependsOn
	}
	return fields
}

type tasksCreateArgs struct {
	Title string `json:"title" arg:"required" max:"255"`
	taskFields
}

func tasksCreate(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_create", Effect: toolkit.Additive,
		Description: "Add one task, by default an ai_task of priority 2. split_tasks adds a batch.",
	}, func(ctx context.Context, args tasksCreateArgs) (reply.JSON, error) {
		task, err := s.Create(ctx, service.ActorOf(ctx), args.fields(&args.Title))
		return taskReply(ctx, task, err)
	})
}
