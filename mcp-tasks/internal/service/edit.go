package service

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Fields are the parts of a task that a caller sets. Nil leaves a field alone, and an empty value clears it.
type Fields struct {
	Title, Description, Notes, VerificationCriteria *string

	Type     *contracts.TaskType
	Priority *int
	Labels   *[]string
	Parent   *domain.Ref
	Review   *bool
	// DiscoveredFrom is the task during which a new one came up. It blocks nothing.
	DiscoveredFrom domain.Ref
	// DueDate and DeferUntil are as the caller typed them.
	DueDate, DeferUntil *string
	// Files are added to the related files, and replace those with the same path.
	Files      []contracts.RelatedFile
	ClearFiles bool

	// DependsOn replaces the dependencies. The other two then add to them and take from them.
	DependsOn                     *[]domain.Ref
	AddDependsOn, RemoveDependsOn []domain.Ref
}

// names lists the fields that are set.
func (f Fields) names() []string {
	var names []string
	for name, set := range map[string]bool{
		"title": f.Title != nil, "description": f.Description != nil, "notes": f.Notes != nil,
		"verification criteria": f.VerificationCriteria != nil, "type": f.Type != nil, "priority": f.Priority != nil,
		"labels": f.Labels != nil, "parent": f.Parent != nil, "due date": f.DueDate != nil,
		"deferral": f.DeferUntil != nil, "related files": len(f.Files) > 0 || f.ClearFiles,
		"dependencies": f.changesDependencies(), "review": f.Review != nil,
	} {
		if set {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (f Fields) changesDependencies() bool {
	return f.DependsOn != nil || len(f.AddDependsOn)+len(f.RemoveDependsOn) > 0
}

// Created is a new task.
type Created struct {
	*contracts.Task
	// SameTitle are the first few open tasks that had its title already.
	SameTitle []domain.Brief
}

// Create adds a pending task.
func (s *Service) Create(ctx context.Context, by Actor, fields Fields) (*Created, error) {
	return written(ctx, s, by, func(c *change) (*Created, error) {
		task, err := c.draft(fields)
		if err != nil {
			return nil, err
		}
		created := &Created{Task: task}
		if created.SameTitle, err = c.tx.OpenWithTitle(task.Title, namedInRefusal); err != nil {
			return nil, err
		}
		dependencies, _, err := c.dependencyChanges(0, fields)
		if err != nil {
			return nil, err
		}
		if err := c.insert(task); err != nil {
			return nil, err
		}
		links := linksTo(task.ID, dependencies)
		// Only its parent waits for a new task, so without one there can be no cycle.
		if task.ParentTaskID == nil {
			return created, c.tx.AddDependencies(links)
		}
		return created, c.link(links, nil, domain.Number)
	})
}

// draft makes a new task that is not stored yet.
func (c *change) draft(fields Fields) (*contracts.Task, error) {
	task := &contracts.Task{
		UUID: uuid.NewString(), Type: contracts.AITask, Status: contracts.TaskPending, Priority: domain.DefaultPriority,
		Metadata: json.RawMessage("{}"), Labels: []string{}, RelatedFiles: []contracts.RelatedFile{},
	}
	task.CreatedBy, task.CreatedByType = c.author()
	fields.Title = cmp.Or(fields.Title, new(""))
	if fields.DiscoveredFrom != "" {
		ids, err := c.named("discovered_from", []domain.Ref{fields.DiscoveredFrom})
		if err != nil {
			return nil, err
		}
		task.DiscoveredFrom = &ids[0]
	}
	return task, c.apply(task, fields)
}

func (c *change) insert(task *contracts.Task) error {
	task.CreatedAt, task.UpdatedAt = new(c.tx.Now()), new(c.tx.Now())
	if err := c.tx.InsertTask(task); err != nil {
		return err
	}
	return c.log(task.ID, "Created %q", task.Title)
}

// Update changes the fields that are set, and no others.
func (s *Service) Update(ctx context.Context, by Actor, ref domain.Ref, fields Fields) (*contracts.Task, error) {
	names := fields.names()
	if len(names) == 0 {
		return nil, contracts.Errorf(contracts.Invalid,
			"there is nothing to change: give at least one field besides the task's id")
	}
	return written(ctx, s, by, func(c *change) (*contracts.Task, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		before := task.Task
		if err := validators.Editable(&before); err != nil {
			return nil, err
		}
		if err := c.apply(&task.Task, fields); err != nil {
			return nil, err
		}
		if !c.byPerson() {
			if err := validators.KeepsReview(&before, &task.Task); err != nil {
				return nil, err
			}
		}
		if err := c.updateAsSeen(&before, &task.Task); err != nil {
			return nil, err
		}
		if task.Type == contracts.HumanTask && task.Claim != nil {
			if err := cmp.Or(c.checkNotHeld(task), c.unclaim(task)); err != nil {
				return nil, err
			}
		}
		if err := c.relink(&task.Task, fields); err != nil {
			return nil, err
		}
		return &task.Task, c.logEdit(task.ID, domain.ReplacedTexts(&before, &task.Task),
			"Changed %s of %q", strings.Join(names, ", "), task.Title)
	})
}

// apply checks and sets the fields that are columns of the task.
func (c *change) apply(task *contracts.Task, f Fields) (err error) {
	if f.Title != nil {
		task.Title = strings.TrimSpace(*f.Title)
		err = validators.Required("title", task.Title, validators.MaxTitle)
	}
	for _, text := range []struct {
		name   string
		given  *string
		column **string
	}{
		{"description", f.Description, &task.Description},
		{"notes", f.Notes, &task.Notes},
		{"verificationCriteria", f.VerificationCriteria, &task.VerificationCriteria},
	} {
		if text.given != nil {
			*text.column = domain.Nullable(*text.given)
			err = cmp.Or(err, validators.Text(text.name, *text.given, validators.MaxText))
		}
	}
	if f.Type != nil {
		task.Type, err = *f.Type, cmp.Or(err, validators.OneOf("type", *f.Type))
	}
	if f.Priority != nil {
		task.Priority, err = *f.Priority, cmp.Or(err, validators.Priority(*f.Priority))
	}
	if f.Review != nil {
		task.Review = *f.Review
	}
	if f.Labels != nil {
		task.Labels = domain.CleanLabels(*f.Labels)
		err = cmp.Or(err, validators.Labels(task.Labels))
	}
	if err = cmp.Or(err, validators.Files(f.Files)); err != nil {
		return err
	}
	if f.ClearFiles {
		task.RelatedFiles = nil
	}
	task.RelatedFiles = domain.MergeFiles(task.RelatedFiles, f.Files)
	return cmp.Or(validators.Count("relatedFiles", len(task.RelatedFiles), validators.MaxFiles),
		c.applyDueDate(task, f.DueDate), c.applyDeferral(task, f.DeferUntil), c.applyParent(task, f.Parent))
}

func (c *change) applyDeferral(task *contracts.Task, typed *string) error {
	if typed == nil {
		return nil
	}
	switch domain.Fold(strings.TrimSpace(*typed)) {
	case "":
		task.DeferUntil = nil
	case contracts.Later:
		task.DeferUntil = &contracts.Deferral{}
	default:
		date, err := domain.ParseDate("defer_until", *typed)
		if err != nil {
			return contracts.Errorf(contracts.Invalid, "%w; or write %s", err, contracts.Later)
		}
		task.DeferUntil = &contracts.Deferral{Until: c.tx.Place(date).Truncate(time.Second)}
	}
	return nil
}

func (c *change) applyDueDate(task *contracts.Task, typed *string) error {
	if typed == nil {
		return nil
	}
	if task.DueDate = nil; strings.TrimSpace(*typed) == "" {
		return nil
	}
	date, err := domain.ParseDate("due_date", *typed)
	if err == nil {
		task.DueDate = new(c.tx.Place(date.EndOfDay()).Truncate(time.Second))
	}
	return err
}

func (c *change) applyParent(task *contracts.Task, parent *domain.Ref) error {
	if parent == nil {
		return nil
	}
	if task.ParentTaskID = nil; *parent == "" {
		return nil
	}
	ids, err := c.named("parent_task_id", []domain.Ref{*parent})
	if err == nil {
		task.ParentTaskID = &ids[0]
	}
	return err
}
