package service

import (
	"cmp"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// heldByOther reports whether a claim keeps this process away. It gives errOverdue if that is not certain yet.
func (c *change) heldByOther(claim *domain.Claim) (bool, error) {
	switch {
	case claim == nil || claim.Released || claim.Process == c.process:
		return false, nil
	case claim.Live(c.tx.Now()):
		return true, nil
	}
	return false, errOverdue
}

// checkNotHeld refuses an agent a task that another process holds.
func (c *change) checkNotHeld(task *repository.ClaimedTask) error {
	if c.byPerson() {
		return nil
	}
	held, err := c.heldByOther(task.Claim)
	if held {
		return validators.Held(task.Claim)
	}
	return err
}

// checkMayMove refuses an agent a task that another process holds, or that was taken from this one. It acts on what
// it knew before it lost the task, so all that it may do is to start afresh on one that is free again.
func (c *change) checkMayMove(task *repository.ClaimedTask, to contracts.TaskStatus) error {
	if c.byPerson() {
		return nil
	}
	if err := cmp.Or(validators.NotAwaited(&task.Task, to), c.checkNotHeld(task)); err != nil {
		return err
	}
	lost := c.believesHeld(task.ID) && (task.Claim == nil || task.Claim.Process != c.process)
	free := task.Status == contracts.TaskPending || task.Claim != nil
	if !lost || free && to == contracts.TaskInProgress {
		return nil
	}
	return validators.Lost(&task.Task, free)
}

// claim makes an agent the holder of a task in progress. A person claims nothing, and nobody claims a human_task.
func (c *change) claim(task *repository.ClaimedTask) error {
	if c.byPerson() || task.Type == contracts.HumanTask {
		return c.unclaim(task)
	}
	if err := c.recordClaim(task); err != nil {
		return err
	}
	task.Claim = &domain.Claim{TaskID: task.ID, Process: c.process, Holder: c.who(), ExpiresAt: c.newLease()}
	c.holds[task.ID], c.historyEnd = true, task.HistoryEnd
	return c.tx.PutClaim(*task.Claim)
}

// newLease gives the end of a lease that begins now. The process renews it from the commit on.
func (c *change) newLease() time.Time {
	c.leased = true
	return c.tx.Now().Add(c.settings.Lease).Truncate(time.Millisecond)
}

func (c *change) unclaim(task *repository.ClaimedTask) error {
	task.Claim = nil
	if !c.byPerson() {
		c.holds[task.ID] = false
	}
	return c.tx.DropClaim(task.ID)
}
