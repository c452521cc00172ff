package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// overviewLinks bounds the dependencies and the blockers that a line of the overview lists.
const overviewLinks = 20

// Overview is a page of the plan's view: work in progress first, then by status, in the order of the queue.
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

	DeferUntil     *contracts.Deferral `json:"defer_until,omitempty"`
	AwaitingReview bool                `json:"awaiting_review,omitempty"`
	AwaitingAnswer bool                `json:"awaiting_answer,omitempty"`
}

// Overview gives a page of the tasks with one status, or of all if it is "".
func (s *Service) Overview(ctx context.Context, only contracts.TaskStatus, page domain.Page) (*Overview, error) {
	return read(ctx, s, func(tx *repository.Tx) (*Overview, error) {
		counts, _, err := tx.CountByStatus()
		if err != nil {
			return nil, err
		}
		overview := &Overview{Counts: counts}
		var ids []int64
		for _, status := range []contracts.TaskStatus{
			contracts.TaskInProgress, contracts.TaskPending, contracts.TaskFailed, domain.UnknownStatus,
			contracts.TaskCompleted, contracts.TaskCancelled,
		} {
			if only != "" && only != status {
				continue
			}
			part := domain.Page{Limit: page.Limit - len(ids), Offset: max(0, page.Offset-overview.Total)}
			overview.Total += counts[status]
			if part.Limit == 0 || part.Offset >= counts[status] {
				continue
			}
			more, err := tx.InQueueOrder(status, part)
			if err != nil {
				return nil, err
			}
			ids = append(ids, more...)
		}
		overview.Lines, err = overviewLines(tx, ids)
		return overview, err
	})
}

func overviewLines(tx *repository.Tx, ids []int64) ([]OverviewLine, error) {
	links, err := tx.DependenciesOf(ids)
	if err != nil {
		return nil, err
	}
	dependsOn := map[int64][]int64{}
	for _, link := range links {
		dependsOn[link.Task] = append(dependsOn[link.Task], link.On)
	}
	cards, err := cardsOf(tx, ids, overviewLinks)
	lines := make([]OverviewLine, len(cards))
	for i, card := range cards {
		lines[i] = overviewLine(card, dependsOn[card.ID])
	}
	return lines, err
}

func overviewLine(task Card, dependsOn []int64) OverviewLine {
	line := OverviewLine{
		Brief: domain.BriefOf(&task.Task), Priority: task.Priority, Parent: task.ParentTaskID, BlockedBy: []int64{},
		DependsOn:      append([]int64{}, dependsOn[:min(overviewLinks, len(dependsOn))]...),
		MoreLinks:      len(dependsOn) > overviewLinks,
		AwaitingReview: task.AwaitingReview, AwaitingAnswer: task.AwaitingAnswer,
	}
	if task.Held {
		line.Holder = task.Claim.Holder
	}
	if task.Deferred {
		line.DeferUntil = task.DeferUntil
	}
	for _, blocker := range task.Blockers {
		line.BlockedBy = append(line.BlockedBy, blocker.ID)
		if blocker.Stuck() {
			line.Stuck = append(line.Stuck, blocker.ID)
		}
	}
	return line
}
