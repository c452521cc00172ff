package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Card is a task at a glance.
type Card struct {
	domain.CardTask
	// Blockers are the first few of them.
	Blockers []domain.Blocker
	// Claim is nil unless an agent took the task. Held says whether it still does.
	Claim                   *domain.Claim
	Held, Overdue, Deferred bool
	// Verdict is empty unless the task is completed or awaits review.
	Verdict domain.Verdict
	// AwaitsMerge is set for approved work that `mcp-tasks work` has yet to merge.
	AwaitsMerge bool
	// Submission is as in Detail.
	Submission string
}

// ParkedByAncestor reports whether a deferred or cancelled ancestor is all that keeps the task from being ready.
func (c Card) ParkedByAncestor() bool {
	ownObstacle := c.Deferred || c.AwaitingReview || c.AwaitingAnswer || c.OpenSubtasks > 0
	return c.Status == contracts.TaskPending && !c.Ready && !ownObstacle && len(c.Blockers) == 0
}

// cardsOf keeps the order of the ids.
func cardsOf(tx *repository.Tx, ids []int64, blockersEach int) ([]Card, error) {
	tasks, err := tx.CardTasks(ids)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	standing, err := tx.Claims()
	if err != nil {
		return nil, err
	}
	claims := map[int64]*domain.Claim{}
	for _, claim := range standing {
		claims[claim.TaskID] = &claim
	}
	var waiting, completed, inReview []int64
	for _, task := range tasks {
		if task.Status.Open() && !task.Ready {
			waiting = append(waiting, task.ID)
		}
		if task.Status == contracts.TaskCompleted {
			completed = append(completed, task.ID)
		} else if task.InReview() {
			inReview = append(inReview, task.ID)
		}
	}
	submissions, err := tx.Submissions(inReview...)
	if err != nil {
		return nil, err
	}
	verdicts, err := tx.Verdicts(append(completed, inReview...))
	if err != nil {
		return nil, err
	}
	approved, err := tx.ApprovedAttempts()
	if err != nil {
		return nil, err
	}
	blockers, err := tx.BlockersOfEach(waiting, blockersEach)
	cards := make([]Card, len(tasks))
	for i, task := range tasks {
		cards[i] = Card{
			CardTask: task, Blockers: blockers[task.ID], Claim: claims[task.ID], Held: claims[task.ID].Live(tx.Now()),
			Overdue:  task.Status.Open() && task.DueDate != nil && task.DueDate.Before(tx.Now()),
			Deferred: task.Status.Open() && task.DeferUntil.InForce(tx.Now()),
			Verdict:  verdicts[task.ID], Submission: submissions[task.ID],
			AwaitsMerge: slices.ContainsFunc(approved, func(a domain.Attempt) bool { return a.TaskID == task.ID }),
		}
		if task.Status == contracts.TaskCompleted {
			cards[i].Verdict = cmp.Or(cards[i].Verdict, domain.Unchecked)
		}
	}
	return cards, err
}

// Column is a page of the matching tasks that have one status.
type Column struct {
	Status contracts.TaskStatus
	Total  int
	Cards  []Card
}

// Columns gives a column for the filter's status, or one for each status if it has none. Tasks that another program
// left without a status get a column too.
func (s *Service) Columns(ctx context.Context, filter domain.Filter, page domain.Page) ([]Column, error) {
	if err := validators.Criteria(filter.Search, filter.Label+filter.LabelPart, filter.Assignee); err != nil {
		return nil, err
	}
	return read(ctx, s, func(tx *repository.Tx) (columns []Column, _ error) {
		for _, status := range append(domain.Statuses(), domain.UnknownStatus) {
			if filter.Status != "" && filter.Status != status {
				continue
			}
			narrowed := filter
			narrowed.Status = status
			ids, total, err := tx.Column(narrowed, page)
			if err != nil {
				return nil, err
			}
			cards, err := cardsOf(tx, ids, namedInRefusal)
			if err != nil {
				return nil, err
			}
			if status != domain.UnknownStatus || total > 0 || filter.Status == status {
				columns = append(columns, Column{status, total, cards})
			}
		}
		return columns, nil
	})
}

// Labels gives the project's labels, sorted.
func (s *Service) Labels(ctx context.Context) ([]string, error) {
	return read(ctx, s, (*repository.Tx).Labels)
}

// TakeOver makes a task in progress the actor's, from an agent that left it or still holds it. The note may be empty.
func (s *Service) TakeOver(ctx context.Context, by Actor, ref domain.Ref, note string) error {
	return s.write(ctx, by, func(c *change) error {
		task, err := c.task(ref)
		if err == nil {
			err = c.start(task)
		}
		if err == nil && strings.TrimSpace(note) != "" {
			_, err = c.comment(task, domain.PlainComment, note)
		}
		return err
	})
}

// Profile is a task as its page shows it to a person.
type Profile struct {
	*Detail
	Card Card `json:"-"`
	// Spending is what all its results took.
	Spending domain.Spending `json:"spending"`
}

// Profile gives a task with at most limit rows of each list.
func (s *Service) Profile(ctx context.Context, ref domain.Ref, limit int) (*Profile, error) {
	return readOf(ctx, s, ref, func(tx *repository.Tx, task *repository.ClaimedTask) (*Profile, error) {
		detail, err := detailOf(tx, task, domain.Page{Limit: limit})
		if err != nil {
			return nil, err
		}
		cards, err := cardsOf(tx, []int64{task.ID}, namedInRefusal)
		if err != nil {
			return nil, err
		}
		spending, err := tx.SpendingOn(task.ID)
		return &Profile{detail, cards[0], spending}, err
	})
}

// Graph is a part of the project's linked tasks, and the links among them.
type Graph struct {
	Cards []Card
	Links []domain.Link
	// Focus is the task that was asked for, or 0.
	Focus int64
	// Cut is set if more tasks belong in it.
	Cut bool
}

// Graph gives at most limit tasks: the nearest to the focus or, without one, the open tasks that have links,
// and their neighbours.
func (s *Service) Graph(ctx context.Context, focus domain.Ref, limit int) (*Graph, error) {
	return read(ctx, s, func(tx *repository.Tx) (*Graph, error) {
		links, err := tx.Links()
		if err != nil {
			return nil, err
		}
		graph := &Graph{}
		var starts, ids []int64
		if focus != "" {
			starts, ids, err = focusWithBlockers(tx, focus)
		} else {
			starts, err = tx.OpenIDs()
		}
		if err != nil {
			return nil, err
		}
		open := domain.SetOf(starts)
		passable := func(id int64) bool { return focus != "" || open[id] }
		for _, id := range domain.Surroundings(links, starts, passable, limit+1) {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		if graph.Cut = len(ids) > limit; focus != "" {
			graph.Focus = starts[0]
		}
		ids = slices.Sorted(slices.Values(ids[:min(limit, len(ids))]))
		graph.Cards, err = cardsOf(tx, ids, namedInRefusal)
		shown := domain.SetOf(ids)
		graph.Links = slices.DeleteFunc(links, func(l domain.Link) bool { return !shown[l.Task] || !shown[l.On] })
		return graph, err
	})
}

// focusWithBlockers gives a task's id and its first blockers, which may be far from it if they are an ancestor's.
func focusWithBlockers(tx *repository.Tx, focus domain.Ref) (starts, blockerIDs []int64, _ error) {
	task, err := tx.Task(focus)
	if err != nil {
		return nil, nil, err
	}
	blockers, err := tx.Blockers(task, namedInRefusal)
	for _, blocker := range blockers {
		blockerIDs = append(blockerIDs, blocker.ID)
	}
	return []int64{task.ID}, slices.Compact(slices.Sorted(slices.Values(blockerIDs))), err
}
