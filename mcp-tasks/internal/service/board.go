package service

import (
	"cmp"
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Card is a task at a glance.
type Card struct {
	repository.CardTask
	// Blockers are the first few of them.
	Blockers []domain.Blocker
	// Claim is nil unless an agent took the task. Held says whether it still does.
	Claim         *domain.Claim
	Held, Overdue bool
}

// Ready reports whether the task can be worked on now.
func (c Card) Ready() bool {
	return c.Status == contracts.TaskPending && len(c.Blockers) == 0 && c.OpenSubtasks == 0
}

// cardsOf keeps the order of the ids.
func cardsOf(tx *repository.Tx, ids []int64) ([]Card, error) {
	tasks, err := tx.CardTasks(ids)
	claims := map[int64]*domain.Claim{}
	for _, claim := range loadIf(len(ids) > 0, &err, tx.Claims) {
		claims[claim.TaskID] = &claim
	}
	linked := map[int64]bool{}
	for _, link := range loadIf(true, &err, func() ([]domain.Link, error) { return tx.DependenciesOf(ids) }) {
		linked[link.Task] = true
	}
	cards := make([]Card, len(tasks))
	for i, task := range tasks {
		open := task.Status.Open()
		cards[i] = Card{
			CardTask: task, Claim: claims[task.ID], Held: claims[task.ID].Live(tx.Now()),
			Overdue: open && task.DueDate != nil && task.DueDate.Before(tx.Now()),
			Blockers: loadIf(open && (linked[task.ID] || task.ParentTaskID != nil), &err,
				func() ([]domain.Blocker, error) { return tx.Blockers(&task.Task, namedInRefusal) }),
		}
	}
	slices.SortFunc(cards, func(a, b Card) int { return cmp.Compare(slices.Index(ids, a.ID), slices.Index(ids, b.ID)) })
	return cards, err
}

// Column is a page of the matching tasks that have one status.
type Column struct {
	Status contracts.TaskStatus
	Total  int
	Cards  []Card
}

// Columns gives a column for the filter's status, or one for each status if it has none.
func (s *Service) Columns(ctx context.Context, filter Filter, page Page) ([]Column, error) {
	return read(ctx, s, func(tx *repository.Tx) (columns []Column, _ error) {
		for _, status := range domain.Statuses() {
			if filter.Status != "" && filter.Status != status {
				continue
			}
			narrowed := filter
			narrowed.Status = status
			ids, total, err := tx.Column(narrowed, page)
			cards := loadIf(true, &err, func() ([]Card, error) { return cardsOf(tx, ids) })
			if err != nil {
				return nil, err
			}
			columns = append(columns, Column{status, total, cards})
		}
		return columns, nil
	})
}

// Glance is what a task's Detail lacks for a person: its card, and what all its results took.
type Glance struct {
	Card     Card
	Spending Spending
}

// Glance sums up one task.
func (s *Service) Glance(ctx context.Context, ref domain.Ref) (*Glance, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*Glance, error) {
		cards, err := cardsOf(tx, []int64{task.ID})
		if err != nil {
			return nil, err
		}
		spending, err := tx.SpendingOn(task.ID)
		if err != nil {
			return nil, err
		}
		return &Glance{cards[0], *spending}, nil
	})
}

// Graph is a part of the project's linked tasks, and the links among them.
type Graph struct {
	Cards []Card
	Links []domain.Link
	// Cut is set if more tasks belong in it.
	Cut bool
}

// Graph gives at most limit tasks: the nearest to the focus or, without one, the open tasks that have links,
// and their neighbours.
func (s *Service) Graph(ctx context.Context, focus domain.Ref, limit int) (*Graph, error) {
	return read(ctx, s, func(tx *repository.Tx) (*Graph, error) {
		links, err := tx.Links()
		starts := loadIf(true, &err, func() ([]int64, error) {
			if focus != "" {
				return tx.IDs([]domain.Ref{focus})
			}
			return tx.OpenIDs()
		})
		open := domain.SetOf(starts)
		ids := domain.Surroundings(links, starts, func(id int64) bool { return focus != "" || open[id] }, limit+1)
		graph := &Graph{Cut: len(ids) > limit}
		ids = slices.Sorted(slices.Values(ids[:min(limit, len(ids))]))
		graph.Cards = loadIf(true, &err, func() ([]Card, error) { return cardsOf(tx, ids) })
		shown := domain.SetOf(ids)
		graph.Links = slices.DeleteFunc(links, func(link domain.Link) bool { return !shown[link.Task] || !shown[link.On] })
		return graph, err
	})
}
