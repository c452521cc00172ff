package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Detail is a task with the first rows of each list that belongs to it.
type Detail struct {
	Task contracts.Task
	// Claim is nil unless an agent has the task in progress, or had until its claim ended.
	Claim *domain.Claim
	// Comments, Assignments and Results are newest first.
	Comments                    []domain.Comment
	Assignments                 []contracts.TaskAssignment
	Results                     []contracts.TaskResult
	Subtasks, DependsOn, Blocks []domain.Brief
	// BlockedBy is empty for a task that is completed or cancelled.
	BlockedBy []domain.Blocker
	// Evidence is the record of the latest work on the task, or nil.
	Evidence *domain.Evidence
	// Submission identifies the work that awaits review, and is "" if none does.
	Submission string
}

// Task gives a task alone.
func (s *Service) Task(ctx context.Context, ref domain.Ref) (*contracts.Task, error) {
	return readOf(ctx, s, ref, func(_ *repository.Tx, task *repository.ClaimedTask) (*contracts.Task, error) {
		return &task.Task, nil
	})
}

// readOf is read for a use case about one task.
func readOf[T any](
	ctx context.Context, s *Service, ref domain.Ref, run func(*repository.Tx, *repository.ClaimedTask) (T, error),
) (T, error) {
	return read(ctx, s, func(tx *repository.Tx) (found T, _ error) {
		task, err := tx.Task(ref)
		if err != nil {
			return found, err
		}
		noteHistoryEnd(ctx, task.HistoryEnd)
		return run(tx, task)
	})
}

// Detail gives a task with at most limit rows of each list.
func (s *Service) Detail(ctx context.Context, ref domain.Ref, limit int) (*Detail, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*Detail, error) {
		return detailOf(tx, task, limit)
	})
}

func detailOf(tx *repository.Tx, task *repository.ClaimedTask, limit int) (_ *Detail, err error) {
	page, d := domain.Page{Limit: limit}, &Detail{Task: task.Task, Claim: task.Claim, BlockedBy: []domain.Blocker{}}
	if d.Assignments, err = tx.Assignments(task, page); err != nil {
		return nil, err
	}
	if d.Results, err = tx.Results(task, page); err != nil {
		return nil, err
	}
	if d.Comments, err = tx.Comments(task, page); err != nil {
		return nil, err
	}
	if d.Subtasks, err = tx.Related(task, domain.Subtasks, page); err != nil {
		return nil, err
	}
	if d.DependsOn, err = tx.Related(task, domain.DependsOn, page); err != nil {
		return nil, err
	}
	if d.Blocks, err = tx.Related(task, domain.Blocks, page); err != nil {
		return nil, err
	}
	if d.Evidence, err = tx.Evidence(task); err != nil {
		return nil, err
	}
	if task.InReview() {
		submissions, err := tx.Submissions(task.ID)
		if err != nil {
			return nil, err
		}
		d.Submission = submissions[task.ID]
	}
	if task.Status.Open() {
		d.BlockedBy, err = tx.Blockers(task, limit)
	}
	return d, err
}

// Related gives a page of a task's subtasks, dependencies or dependents.
func (s *Service) Related(
	ctx context.Context, ref domain.Ref, relation domain.Relation, page domain.Page,
) ([]domain.Brief, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) ([]domain.Brief, error) {
		return tx.Related(task, relation, page)
	})
}

// Assignments gives a page of a task's assignments, newest first.
func (s *Service) Assignments(
	ctx context.Context, ref domain.Ref, page domain.Page,
) ([]contracts.TaskAssignment, error) {
	return readOf(ctx, s, ref,
		func(tx *repository.Tx, task *repository.ClaimedTask) ([]contracts.TaskAssignment, error) {
			return tx.Assignments(task, page)
		})
}

// Assignment gives one of a task's assignments, or its latest if id is 0.
func (s *Service) Assignment(ctx context.Context, ref domain.Ref, id int64) (*contracts.TaskAssignment, error) {
	return readOf(ctx, s, ref,
		func(tx *repository.Tx, task *repository.ClaimedTask) (*contracts.TaskAssignment, error) {
			return tx.Assignment(task.ID, id)
		})
}

// Results gives a page of a task's results, newest first.
func (s *Service) Results(ctx context.Context, ref domain.Ref, page domain.Page) ([]contracts.TaskResult, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) ([]contracts.TaskResult, error) {
		return tx.Results(task, page)
	})
}

// Result gives one of a task's results, or its latest if id is 0.
func (s *Service) Result(ctx context.Context, ref domain.Ref, id int64) (*contracts.TaskResult, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*contracts.TaskResult, error) {
		return tx.Result(task.ID, id)
	})
}

// List gives a page of the matching tasks, newest first, and how many match. Compact tasks lack their long texts.
func (s *Service) List(
	ctx context.Context, filter domain.Filter, page domain.Page, compact bool,
) (tasks []contracts.Task, total int, err error) {
	if err := validators.Criteria(filter.Search, filter.Label, filter.Assignee); err != nil {
		return nil, 0, err
	}
	err = s.store.Read(ctx, func(tx *repository.Tx) (err error) {
		tasks, total, err = tx.List(filter, page, compact)
		return err
	})
	return tasks, total, err
}

// Statistics sums up the project.
func (s *Service) Statistics(ctx context.Context) (*domain.Statistics, error) {
	return read(ctx, s, (*repository.Tx).Statistics)
}
