package service

import (
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Detail is a task with the first rows of each list that belongs to it.
type Detail struct {
	Task contracts.Task `json:"task"`
	// Claim is nil unless an agent has the task in progress, or had until its claim ended.
	Claim *domain.Claim `json:"claim"`
	// Comments, Assignments and Results are newest first.
	Comments    []domain.Comment           `json:"comments"`
	Assignments []contracts.TaskAssignment `json:"assignments"`
	Results     []contracts.TaskResult     `json:"results"`
	Subtasks    []domain.Brief             `json:"subtasks"`
	DependsOn   []domain.Brief             `json:"depends_on"`
	Blocks      []domain.Brief             `json:"blocks"`
	// BlockedBy is empty for a task that is completed or cancelled.
	BlockedBy []domain.Blocker `json:"blocked_by"`
	// Evidence is the record of the latest work on the task, or nil.
	Evidence *domain.Evidence `json:"evidence,omitempty"`
	// Submission identifies the work that awaits review, and is "" if none does.
	Submission string `json:"-"`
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
		return detailOf(tx, task, domain.Page{Limit: limit})
	})
}

func detailOf(tx *repository.Tx, task *repository.ClaimedTask, page domain.Page) (_ *Detail, err error) {
	d := &Detail{Task: task.Task, Claim: task.Claim, BlockedBy: []domain.Blocker{}}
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
		d.BlockedBy, err = tx.Blockers(task, page.Limit)
	}
	return d, err
}

// Rows gives a task with a page of just one of its lists, which is named as in tasks_get, or with none.
// It says so if the page asks for one row, and there is none.
func (s *Service) Rows(ctx context.Context, ref domain.Ref, list string, page domain.Page) (*Detail, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*Detail, error) {
		task.Has = repository.Attached{
			Subtasks: list == "subtasks", DependsOn: list == "depends_on", Blocks: list == "blocks",
			Assignments: list == "assignments", Results: list == "results", Comments: list == "comments",
		}
		d, err := detailOf(tx, task, page)
		if err == nil && page.Limit == 1 && len(d.Assignments)+len(d.Results)+len(d.Comments) == 0 {
			err = contracts.Errorf(contracts.NotFound, "task %d has no such %s; %w",
				task.ID, strings.TrimSuffix(list, "s"),
				domain.NextStep{ForAgent: "tasks_get lists its " + list, ForPerson: "its page lists them"})
		}
		return d, err
	})
}

// Result gives one of a task's results, or its latest if id is 0.
func (s *Service) Result(ctx context.Context, ref domain.Ref, id int64) (*contracts.TaskResult, error) {
	d, err := s.Rows(ctx, ref, "results", domain.Page{Limit: 1, Only: id})
	if err != nil {
		return nil, err
	}
	return &d.Results[0], nil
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
