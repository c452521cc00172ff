package service

import (
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// overviewLinks bounds the dependencies and the blockers that a line of the overview lists.
const overviewLinks = 20

// Overview is a page of the plan's view: work in progress first, then by status, priority and id.
type Overview struct {
	Counts map[contracts.TaskStatus]int
	// Total counts the tasks of the statuses asked for.
	Total int
	Lines []OverviewLine
}

// OverviewLine is a task with what it waits for.
type OverviewLine struct {
	domain.Brief
	Priority  int     `json:"priority"`
	Parent    *int64  `json:"parent_task_id,omitempty"`
	DependsOn []int64 `json:"depends_on"`
	BlockedBy []int64 `json:"blocked_by"`
	// Stuck are the blockers that failed or were cancelled.
	Stuck []int64 `json:"stuck_on,omitempty"`
	// MoreLinks is set if the lists were cut.
	MoreLinks bool   `json:"more_links,omitempty"`
	Holder    string `json:"holder,omitempty"`
}

// Overview gives a page of the tasks with one status, or of all if it is "".
func (s *Service) Overview(ctx context.Context, only contracts.TaskStatus, page Page) (*Overview, error) {
	return read(ctx, s, func(tx *repository.Tx) (*Overview, error) {
		counts, err := tx.CountByStatus()
		if err != nil {
			return nil, err
		}
		overview := &Overview{Counts: counts}
		var tasks []contracts.Task
		for _, status := range []contracts.TaskStatus{
			contracts.TaskInProgress, contracts.TaskPending, contracts.TaskFailed, domain.UnknownStatus, contracts.TaskCompleted, contracts.TaskCancelled,
		} {
			if only != "" && only != status {
				continue
			}
			part := Page{Limit: page.Limit - len(tasks), Offset: max(0, page.Offset-overview.Total)}
			tasks = append(tasks, loadIf(part.Limit > 0 && part.Offset < counts[status], &err,
				func() ([]contracts.Task, error) { return tx.InWorkOrder(status, part) })...)
			overview.Total += counts[status]
		}
		overview.Lines = loadIf(true, &err, func() ([]OverviewLine, error) { return overviewLines(tx, tasks) })
		return overview, err
	})
}

func overviewLines(tx *repository.Tx, tasks []contracts.Task) (_ []OverviewLine, err error) {
	lines, byID := make([]OverviewLine, len(tasks)), map[int64]*OverviewLine{}
	ids := make([]int64, len(tasks))
	for i, task := range tasks {
		lines[i] = OverviewLine{Brief: domain.BriefOf(&task), Priority: task.Priority, Parent: task.ParentTaskID, DependsOn: []int64{}, BlockedBy: []int64{}}
		ids[i], byID[task.ID] = task.ID, &lines[i]
	}
	for _, link := range loadIf(true, &err, func() ([]domain.Link, error) { return tx.DependenciesOf(ids) }) {
		if line := byID[link.Task]; len(line.DependsOn) < overviewLinks {
			line.DependsOn = append(line.DependsOn, link.On)
		} else {
			line.MoreLinks = true
		}
	}
	for _, claim := range loadIf(true, &err, tx.Claims) {
		if line := byID[claim.TaskID]; line != nil && claim.Live(tx.Now()) {
			line.Holder = claim.Holder
		}
	}
	if err != nil {
		return nil, err
	}
	blockers, err := tx.BlockersOfEach(slices.DeleteFunc(ids, func(id int64) bool { return !byID[id].Status.Open() }), overviewLinks)
	for i := range lines {
		line := &lines[i]
		for _, blocker := range blockers[line.ID] {
			if line.BlockedBy = append(line.BlockedBy, blocker.ID); blocker.Stuck() {
				line.Stuck = append(line.Stuck, blocker.ID)
			}
		}
	}
	return lines, err
}
