package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// firstForWorkTree is the queue's first task, with half-done work kept in the work tree that has it. This work tree's
// abandoned task comes before all others, and its pending one before those that are no more urgent. A task that was
// begun in another work tree comes after those that are as urgent.
func (c *change) firstForWorkTree(filter domain.QueueFilter) (int64, error) {
	here, inRepository := git.Find(c.settings.Root)
	if !inRepository || c.by.WithoutFiles {
		return c.tx.FirstInQueue(filter, c.process)
	}
	begun, err := c.tx.Begun()
	if err != nil {
		return 0, err
	}
	var own, elsewhere []int64
	for _, task := range begun {
		if task.Held {
			continue
		} else if task.WorkTree == here.Dir {
			own = append(own, task.ID)
		} else if _, exists := git.Find(task.WorkTree); exists {
			elsewhere = append(elsewhere, task.ID)
		}
	}
	best, err := c.tx.FirstInQueue(filter, c.process, elsewhere...)
	if err != nil {
		return 0, err
	}
	if resumed, err := c.tx.FirstAmong(own, filter, c.process); err != nil {
		return 0, err
	} else if resumed != 0 {
		return c.preferred(resumed, best)
	}
	if len(elsewhere) == 0 {
		return best, nil
	}
	first, err := c.tx.FirstInQueue(filter, c.process)
	if err != nil {
		return 0, err
	}
	return c.preferred(best, first)
}

// preferred gives the first of two tasks, unless it is pending and the other is more urgent. Either may be 0.
func (c *change) preferred(id, otherID int64) (int64, error) {
	if id == 0 || otherID == 0 || id == otherID {
		return max(id, otherID), nil
	}
	task, err := c.tx.Task(domain.RefTo(id))
	if err != nil {
		return 0, err
	}
	other, err := c.tx.Task(domain.RefTo(otherID))
	if err != nil || task.Status == contracts.TaskPending && other.Priority < task.Priority {
		return otherID, err
	}
	return id, nil
}

// BegunHere gives the unfinished tasks that were last worked on in this work tree.
func (s *Service) BegunHere(ctx context.Context) (tasks []domain.Brief, err error) {
	here, _ := git.Find(s.settings.Root)
	begun, err := read(ctx, s, (*repository.Tx).Begun)
	for _, task := range begun {
		if task.WorkTree == here.Dir {
			tasks = append(tasks, task.Brief)
		}
	}
	return tasks, err
}
