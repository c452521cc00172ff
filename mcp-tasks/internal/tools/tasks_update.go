package tools

import (
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksUpdateArgs struct {
	byID
	Title *string `json:"title"`
	taskFields
	Add    []domain.Ref `json:"add_depends_on" arg:"audit"`
	Remove []domain.Ref `json:"remove_depends_on" arg:"audit"`
	Clear  []string     `json:"clear" arg:"audit" enum:"description,parent_task_id,due_date,defer_until,labels,depends_on,notes,related_files"`
}

func tasksUpdate(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_update", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Change a task's given fields. labels and depends_on replace; clear empties. " +
			"Notes are set by update_task.",
	}, func(ctx context.Context, args tasksUpdateArgs) (reply.JSON, error) {
		fields := args.fields(args.Title)
		fields.AddDependsOn, fields.RemoveDependsOn = args.Add, args.Remove
		for _, name := range slices.Compact(slices.Sorted(slices.Values(args.Clear))) {
			if !clearField(&fields, name) {
				return nil, contracts.Errorf(contracts.Invalid,
					"%s is both given and named in clear; do one or the other", name)
			}
		}
		task, err := s.Update(ctx, service.ActorOf(ctx), args.ID, fields)
		return taskReply(ctx, task, err)
	})
}

// clearField empties a field, and reports whether it had no value given.
func clearField(f *service.Fields, name string) bool {
	switch name {
	case "description":
		return empty(&f.Description)
	case "parent_task_id":
		return empty(&f.Parent)
	case "due_date":
		return empty(&f.DueDate)
	case "defer_until":
		return empty(&f.DeferUntil)
	case "labels":
		return empty(&f.Labels)
	case "depends_on":
		return empty(&f.DependsOn)
	case "notes":
		return empty(&f.Notes)
	default:
		f.ClearFiles = true
		return true
	}
}

func empty[T any](field **T) bool {
	unset := *field == nil
	*field = new(T)
	return unset
}
