package tools

import (
	"context"
	"fmt"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// taskFields are the parameters that tasks_create and tasks_update have in common.
type taskFields struct {
	Description *string             `json:"description"`
	Notes       *string             `json:"notes"`
	Criteria    *string             `json:"verification_criteria"`
	Review      *bool               `json:"review" desc:"A person must approve"`
	Type        *contracts.TaskType `json:"type"`
	Parent      *domain.Ref         `json:"parent_task_id" arg:"audit"`
	DueDate     *string             `json:"due_date" desc:"ISO 8601"`
	DeferUntil  *string             `json:"defer_until" desc:"Not offered until this date; 'later' sets no end"`
	Priority    *int                `json:"priority" arg:"keepzero" min:"0" max:"4" desc:"0 is highest"`
	Labels      []string            `json:"labels"`
	DependsOn   []domain.Ref        `json:"depends_on" arg:"audit"`
}

// fields takes an empty list for an absent one, as models fill every parameter. Only clear empties a field.
func (f taskFields) fields(title *string) service.Fields {
	fields := service.Fields{
		Title: title, Description: f.Description, Notes: f.Notes, VerificationCriteria: f.Criteria, Review: f.Review,
		Type: f.Type, Parent: f.Parent, DueDate: f.DueDate, DeferUntil: f.DeferUntil, Priority: f.Priority,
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
	DiscoveredFrom domain.Ref `json:"discovered_from" arg:"audit" desc:"Id of the task in which it came up"`
}

type tasksCreateReply struct {
	Task      taskView       `json:"task"`
	SameTitle []domain.Brief `json:"same_title,omitempty"`
	Note      string         `json:"note,omitempty"`
}

func tasksCreate(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_create", Effect: toolkit.Additive,
		Description: "Add one task (default: ai_task, priority 2). split_tasks adds a batch.",
	}, func(ctx context.Context, args tasksCreateArgs) (*service.Created, error) {
		fields := args.fields(&args.Title)
		fields.DiscoveredFrom = args.DiscoveredFrom
		return s.Create(ctx, service.ActorOf(ctx), fields)
	}, func(size reply.Size, created *service.Created) tasksCreateReply {
		answer := tasksCreateReply{Task: viewTask(size, created.Task), SameTitle: reply.First(size, created.SameTitle)}
		if len(created.SameTitle) > 0 {
			answer.Note = fmt.Sprintf(
				"An open task has the same title: %s. If this is a duplicate, tasks_delete id=%d.",
				domain.Enumerate(created.SameTitle), created.ID)
		}
		return answer
	})
}
