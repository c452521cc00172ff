package service

import (
	"context"
	"strings"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Assign gives a task a new assignment, which supersedes the old. The caller fills in
// the assignee, its type, the model and the notes.
func (s *Service) Assign(
	ctx context.Context, by Actor, ref domain.Ref, assignment contracts.TaskAssignment,
) (*contracts.TaskAssignment, error) {
	assignment.Assignee = strings.TrimSpace(assignment.Assignee)
	if err := validators.Assignment(&assignment); err != nil {
		return nil, err
	}
	return written(ctx, s, by, func(c *change) (*contracts.TaskAssignment, error) {
		task, err := c.task(ref)
		if err != nil {
			return nil, err
		}
		if err := validators.Editable(&task.Task); err != nil {
			return nil, err
		}
		// An adopted table may keep whole seconds only.
		stored, now := assignment, c.tx.Now().Truncate(time.Second)
		stored.TaskID, stored.AssignedAt = task.ID, &now
		stored.AssignedBy, stored.AssignedByType = c.author()
		domain.FollowTask(&stored, task.Status, now)
		if err := c.tx.Assign(&stored); err != nil {
			return nil, err
		}
		return &stored, c.log(task.ID, "Assigned %q to %s (%s)", task.Title, stored.Assignee, stored.AssigneeType)
	})
}

// AddResult stores a result and leaves the task's status alone.
func (s *Service) AddResult(
	ctx context.Context, by Actor, ref domain.Ref, result contracts.TaskResult,
) (*contracts.TaskResult, error) {
	return written(ctx, s, by, func(c *change) (*contracts.TaskResult, error) {
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		return &result, c.addResult(task, &result)
	})
}

func (c *change) addResult(task *repository.ClaimedTask, result *contracts.TaskResult) error {
	assignment, err := c.tx.CurrentAssignment(task)
	if err != nil {
		return err
	}
	if err := c.storeResult(&task.Task, assignment, result); err != nil {
		return err
	}
	return c.log(task.ID, "Stored a result (%s) by %s%s", result.Status, result.Executor, excerptOf(result))
}

func (c *change) storeResult(
	task *contracts.Task, assignment *contracts.TaskAssignment, result *contracts.TaskResult,
) error {
	if err := validators.Result(result); err != nil {
		return err
	}
	result.TaskID, result.AssignmentID, result.CreatedAt = task.ID, nil, new(c.tx.Now().Truncate(time.Second))
	if assignment != nil {
		result.AssignmentID = &assignment.ID
	}
	return c.tx.InsertResult(result)
}
