package service

import (
	"context"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/config"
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
func (s *Service) Next(ctx context.Context, by Actor, filter domain.QueueFilter, claim bool) (*Offer, error) {
	if err := validators.Criteria("", filter.Label, filter.Assignee); err != nil {
		return nil, err
	}
	offer, err := written(ctx, s, by, func(c *change) (*Offer, error) {
		holding, err := c.tx.HeldBy(c.process, maxHolding)
		if err != nil {
			return nil, err
		}
		offer := &Offer{Holding: holding, Plan: c.planID("")}
		task, err := c.firstInQueue(filter)
		switch {
		case err != nil:
		case task == nil:
			offer.Reason, err = c.whyNothingIsReady(filter)
		case claim:
			offer.Briefing, err = c.startAndBrief(task)
		default:
			offer.Briefing, err = brief(c.tx, task)
		}
		return offer, err
	})
	if err == nil {
		s.warn(ctx, offer.Briefing)
	}
	return offer, err
}

// Start claims a task by its id, and gives what its worker needs to know.
func (s *Service) Start(ctx context.Context, by Actor, ref domain.Ref) (*Briefing, error) {
	briefing, err := written(ctx, s, by, func(c *change) (*Briefing, error) {
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		return c.startAndBrief(task)
	})
	if err == nil {
		s.warn(ctx, briefing)
	}
	return briefing, err
}

func (c *change) startAndBrief(task *repository.ClaimedTask) (*Briefing, error) {
	briefing, err := brief(c.tx, task)
	if err != nil {
		return nil, err
	}
	err = c.start(task)
	briefing.Claim, briefing.snapshot = task.Claim, c.findings.snapshot
	return briefing, err
}

// ownQueue leaves to other agents what is assigned to them, if this one has a name.
func (c *change) ownQueue(filter domain.QueueFilter) domain.QueueFilter {
	if c.settings.Agent != config.UnnamedAgent {
		filter.Agent = c.settings.Agent
	}
	return filter
}

// firstInQueue gives the ready or abandoned task that comes first, or nil.
func (c *change) firstInQueue(filter domain.QueueFilter) (*repository.ClaimedTask, error) {
	for {
		id, err := c.firstForWorkTree(c.ownQueue(filter))
		if err != nil || id == 0 {
			return nil, err
		}
		task, err := c.tx.Task(domain.RefTo(id))
		if err != nil {
			return nil, err
		}
		// Other programs do not take the project's lock, so one may have moved the task since it was found.
		if task.Status == contracts.TaskPending || task.Claim != nil {
			_, err := c.heldByOther(task.Claim)
			return task, err
		}
	}
}

func (c *change) whyNothingIsReady(filter domain.QueueFilter) (string, error) {
	found, err := c.tx.EmptyQueue(c.ownQueue(filter), namedInRefusal)
	if err != nil {
		return "", err
	}
	reasons := []string{"Nothing is ready"}
	if filter != (domain.QueueFilter{}) {
		reasons[0] += " that matches the label and assignee asked for"
	}
	for _, reason := range []struct{ format, tasks string }{
		{"Open tasks wait for %s. " + domain.StuckRemedy.ForAgent, domain.Enumerate(found.Stuck)},
		{"In progress: %s", domain.Enumerate(found.InProgress)},
		{"Waiting for a person's review or answer: %s", domain.Enumerate(found.AwaitingPerson)},
		{"Left to a human or to ollama: %s", domain.Enumerate(found.NotForAgents)},
		{"Assigned to another agent: %s", domain.Enumerate(found.ForOtherAgents)},
		{"These are deferred, and their subtasks with them: %s", domain.Enumerate(found.Deferred)},
		{"The subtasks of a cancelled task are not offered: %s", domain.Enumerate(found.CancelledParents)},
	} {
		if reason.tasks != "" {
			reasons = append(reasons, fmt.Sprintf(reason.format, reason.tasks))
		}
	}
	if found.AnyPending {
		reasons = append(reasons, "list_tasks shows what the pending tasks wait for")
	} else {
		reasons = append(reasons, "No task is pending")
	}
	return strings.Join(reasons, ". ") + ".", nil
}
