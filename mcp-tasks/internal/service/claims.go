package service

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

const (
	// renewalsPerLease leaves most of a lease for a renewal that is slow or fails.
	renewalsPerLease = 4
	releaseTimeout   = 3 * time.Second
)

// leases keeps this process's claims alive. The store knows who holds a task;
// held is what this process believes, which tells it when it has lost one.
type leases struct {
	mu   sync.Mutex
	held map[int64]bool
	// stop ends the renewals and waits for that. It is nil until the first claim.
	stop func()
}

// track records what a transaction did to this process's claims.
func (s *Service) track(holds map[int64]bool) {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	for id, held := range holds {
		if held {
			s.leases.held[id] = true
		} else {
			delete(s.leases.held, id)
		}
	}
	if s.leases.stop == nil && len(s.leases.held) > 0 {
		ctx, cancel := context.WithCancel(context.Background())
		var renewing sync.WaitGroup
		renewing.Go(func() { s.keepRenewing(ctx) })
		s.leases.stop = func() { cancel(); renewing.Wait() }
	}
}

func (s *Service) believesHeld(id int64) bool {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	return s.leases.held[id]
}

// keepRenewing looks at the wall clock every second. A timer would stand still while
// the machine sleeps, and leave the claims run out for long after it wakes.
func (s *Service) keepRenewing(ctx context.Context) {
	interval := s.settings.Lease / renewalsPerLease
	ticks, failing := time.Tick(min(interval/2, time.Second)), false
	for renewed := time.Now().Round(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := time.Now().Round(0)
		if now.Sub(renewed).Abs() < interval {
			continue
		}
		err := s.renewClaims(ctx, false)
		if err == nil {
			renewed = now
		} else if !failing && ctx.Err() == nil {
			slog.Warn("could not renew claims, and will keep trying", "error", err)
		}
		failing = err != nil
	}
}

func (s *Service) renewClaims(ctx context.Context, leaving bool) error {
	return s.store.Write(ctx, func(tx *repository.Tx) error {
		return tx.RenewClaims(s.process, tx.Now().Add(s.settings.Lease), leaving)
	})
}

// releaseClaims lets any process take up this one's tasks by id at once. The queue
// offers them only after the lease, which gives a restarted client time to come back.
func (s *Service) releaseClaims() {
	s.leases.mu.Lock()
	stop := s.leases.stop
	s.leases.mu.Unlock()
	if stop == nil {
		return
	}
	stop()
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if err := s.renewClaims(ctx, true); err != nil {
		slog.Warn("could not release claims, which end with their lease", "error", err)
	}
}

// checkNotHeld refuses an agent a task that another process holds.
func (c *change) checkNotHeld(task *repository.ClaimedTask) error {
	if c.byPerson() {
		return nil
	}
	return validators.NotHeld(task.Claim, c.process, c.tx.Now())
}

// checkNotLost refuses the late finish of a task that was taken from this process.
// It says so once; after that the process is a stranger to the task like any other.
func (c *change) checkNotLost(task *repository.ClaimedTask) error {
	if c.byPerson() || !c.believesHeld(task.ID) || task.Claim != nil && task.Claim.Process == c.process {
		return nil
	}
	c.track(map[int64]bool{task.ID: false})
	return contracts.Errorf(contracts.Conflict,
		"task %d is no longer yours: its lease ran out or a person took it over, and it is now %s. Nothing was stored. "+
			"See what happened with tasks_get; tasks_result can still record your work", task.ID, task.Status)
}

// claim makes an agent the holder of a task in progress. A task that a person takes, and a human_task, has no holder.
func (c *change) claim(task *repository.ClaimedTask) error {
	if c.byPerson() || task.Type == contracts.HumanTask {
		return c.unclaim(task)
	}
	expiry := c.tx.Now().Add(c.settings.Lease).Truncate(time.Millisecond)
	task.Claim = &domain.Claim{TaskID: task.ID, Process: c.process, Holder: c.who(), ExpiresAt: expiry}
	c.holds[task.ID] = true
	return c.tx.PutClaim(*task.Claim)
}

func (c *change) unclaim(task *repository.ClaimedTask) error {
	task.Claim = nil
	if !c.byPerson() {
		c.holds[task.ID] = false
	}
	return c.tx.DropClaim(task.ID)
}
