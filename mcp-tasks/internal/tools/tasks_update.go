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
	Clear  []clearable  `json:"clear" arg:"audit"`
}

// clearable names a field that tasks_update can empty.
type clearable string

// Enum lists the valid values.
func (clearable) Enum() []string {
	return []string{
		"description", "parent_task_id", "due_date", "defer_until", "labels", "depends_on", "notes",
		"verification_criteria", "related_files",
	}
}

type tasksUpdateReply struct {
	Task taskView `json:"task"`
}

func tasksUpdate(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "tasks_update", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Change a task's given fields. labels and depends_on replace; clear empties.",
	}, func(ctx context.Context, args tasksUpdateArgs) (*contracts.Task, error) {
		fields := args.fields(args.Title)
		fields.AddDependsOn, fields.RemoveDependsOn = args.Add, args.Remove
		for _, name := range slices.Compact(slices.Sorted(slices.Values(args.Clear))) {
			if !clearField(&fields, name) {
				return nil, contracts.Errorf(contracts.Invalid,
					"%s is both given and named in clear; do one or the other", name)
			}
		}
		return s.Update(ctx, service.ActorOf(ctx), args.ID, fields)
	}, func(size reply.Size, task *contracts.Task) tasksUpdateReply {
		return tasksUpdateReply{viewTask(size, task)}
	})
}

// clearField empties a field, and reports whether it had no value given.
func clearField(f *service.Fields, name clearable) bool {
	switch name {
	case "parent_task_id":
		return empty(&f.Parent)
	case "labels":
		return empty(&f.Labels)
	case "depends_on":
		return empty(&f.DependsOn)
	case "related_files":
		f.ClearFiles = true
		return true
	}
	return empty(map[clearable]**string{
		"description": &f.Description, "notes": &f.Notes, "verification_criteria": &f.VerificationCriteria,
		"due_date": &f.DueDate, "defer_until": &f.DeferUntil,
	}[name])
}

func empty[T any](field **T) bool {
	unset := *field == nil
	*field = new(T)
	return unset
}
