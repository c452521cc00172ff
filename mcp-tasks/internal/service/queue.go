package service

import (
	"context"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// maxHolding bounds the list of a process's own tasks.
const maxHolding = 100

// Offer is the queue's answer.
type Offer struct {
	// Briefing is nil if nothing is ready, and Reason then says why.
	Briefing *Briefing
	Reason   string
	// Holding lists what this process held before the call.
	Holding []domain.Brief
	// Plan is the id of the plan that this process started last, or "".
	Plan string
}

// Next finds the task that should be done next and, with claim, starts it.
func (s *Service) Next(ctx context.Context, by Actor, wish Wish, claim bool) (*Offer, error) {
	if err := validators.Criteria("", wish.Label, wish.Assignee); err != nil {
		return nil, err
	}
	return written(ctx, s, by, func(c *change) (*Offer, error) {
		holding, err := c.tx.HeldBy(c.process, maxHolding)
		if err != nil {
			return nil, err
		}
		offer := &Offer{Holding: holding, Plan: c.planID("")}
		task, err := c.firstInQueue(wish)
		switch {
		case err != nil:
		case task == nil:
			offer.Reason, err = c.whyNothingIsReady(wish)
		case claim:
			offer.Briefing, err = c.startAndBrief(task)
		default:
			offer.Briefing, err = brief(c.tx, task)
		}
		return offer, err
	})
}

// Start claims a task by its id, and gives what its worker needs to know.
func (s *Service) Start(ctx context.Context, by Actor, ref domain.Ref) (*Briefing, error) {
	return written(ctx, s, by, func(c *change) (*Briefing, error) {
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		return c.startAndBrief(task)
	})
}

func (c *change) startAndBrief(task *repository.ClaimedTask) (*Briefing, error) {
	briefing, err := brief(c.tx, task)
	if err != nil {
		return nil, err
	}
	err = c.start(task)
	briefing.Claim = task.Claim
	return briefing, err
}

// firstInQueue gives the ready or abandoned task that comes first, or nil.
func (c *change) firstInQueue(wish Wish) (*repository.ClaimedTask, error) {
	if err := c.tx.CatchUp(); err != nil {
		return nil, err
	}
	abandoned, err := c.tx.FirstAbandoned(wish, c.process)
	if err != nil {
		return nil, err
	}
	ready, err := c.tx.FirstReady(wish)
	if err != nil {
		return nil, err
	}
	if abandoned == 0 && ready == 0 {
		if freed, err := c.tx.FreeStranded(); err != nil || !freed {
			return nil, err
		}
		return c.firstInQueue(wish)
	}
	var first *repository.ClaimedTask
	for _, id := range []int64{abandoned, ready} {
		if id == 0 {
			continue
		}
		task, err := c.tx.Task(domain.RefTo(id))
		if err != nil {
			return nil, err
		}
		// Other programs do not take the project's lock, so one may have moved the task since it was found.
		if id == ready && task.Status != contracts.TaskPending || id == abandoned && task.Claim == nil {
			return c.firstInQueue(wish)
		}
		if first == nil || domain.QueueOrder(&task.Task, &first.Task) < 0 {
			first = task
		}
	}
	return first, nil
}

func (c *change) whyNothingIsReady(wish Wish) (string, error) {
	found, err := c.tx.Standstill(namedInRefusal)
	reasons := []string{"Nothing is ready"}
	if wish != (Wish{}) {
		reasons[0] += " that matches the label and assignee asked for"
	}
	if len(found.Stuck) > 0 {
		reasons = append(reasons, fmt.Sprintf("Open tasks wait for %s. %s", domain.Enumerate(found.Stuck), domain.StuckRemedy))
	}
	if len(found.InProgress) > 0 {
		reasons = append(reasons, "In progress: "+domain.Enumerate(found.InProgress))
	}
	if len(found.Reserved) > 0 {
		reasons = append(reasons, "Left to a human or to ollama: "+domain.Enumerate(found.Reserved))
	}
	if found.AnyPending {
		reasons = append(reasons, "list_tasks shows what the pending tasks wait for")
	} else {
		reasons = append(reasons, "No task is pending")
	}
	return strings.Join(reasons, ". ") + ".", err
}
