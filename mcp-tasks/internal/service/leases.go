package service

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

const (
	// renewalsPerLease leaves most of a lease for a renewal that is slow or fails.
	renewalsPerLease = 4
	// clockCheck is how often a holder looks whether the store's clock has jumped.
	clockCheck = 500 * time.Millisecond
	// An overdue holder gets graceChecks pauses of gracePause to renew. That must be well over clockCheck.
	graceChecks, gracePause = 10, 200 * time.Millisecond
	releaseTimeout          = 3 * time.Second
)

// errOverdue ends a transaction that met a lease which has run out and is not released. Its holder may be alive:
// the store may have been stalled, or the clock set forward. Service.write then gives the holder time to renew.
var errOverdue = errors.New("a lease has run out, and its holder has had no chance to renew it")

// leases keeps alive this process's claims on tasks and plans. The store knows who holds a task;
// held is what this process believes, which tells it when it has lost one.
type leases struct {
	mu sync.Mutex
	// held gives for each task the id of the history's last entry before the claim.
	held map[int64]int64
	// told is the id of the entry up to which this process has had its notices.
	told int64
	// stop ends the renewals and waits for that. It is nil until the first claim.
	stop func()
}

// track records what a transaction did to this process's claims.
func (s *Service) track(c *change) {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	for id, held := range c.holds {
		if len(s.leases.held) == 0 {
			s.leases.told = c.historyEnd
		}
		if s.leases.held[id] = cmp.Or(s.leases.held[id], c.historyEnd); !held {
			delete(s.leases.held, id)
		}
	}
	if s.leases.stop == nil && c.leased {
		ctx, cancel := context.WithCancel(context.Background())
		var renewing sync.WaitGroup
		renewing.Go(func() { s.keepRenewing(ctx, c.tx.Now()) })
		s.leases.stop = func() { cancel(); renewing.Wait() }
	}
}

func (s *Service) believesHeld(id int64) bool {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	_, held := s.leases.held[id]
	return held
}

// isIdle reports whether this process believes that it has no task and no plan to lose.
func (s *Service) isIdle() bool {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	return len(s.leases.held) == 0 && s.plan.Load() == nil
}

// keepRenewing goes by the store's clock, on which leases end. A timer would stand still while
// the machine sleeps, and would not notice when that clock is set forward.
func (s *Service) keepRenewing(ctx context.Context, renewed time.Time) {
	interval := s.settings.Lease / renewalsPerLease
	for ticks, failing := time.Tick(min(interval/2, clockCheck)), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if s.isIdle() && time.Since(renewed).Abs() < interval {
			continue
		}
		now, err := s.store.Now(ctx)
		if err == nil && now.Sub(renewed).Abs() >= interval {
			if err = s.renewLeases(ctx, false); err == nil {
				renewed = now
			}
		}
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("could not renew claims, and will keep trying", "error", err)
		}
		failing = err != nil
	}
}

func (s *Service) renewLeases(ctx context.Context, leaving bool) error {
	return s.store.Write(ctx, func(tx *repository.Tx) error {
		return tx.RenewLeases(s.process, tx.Now().Add(s.settings.Lease), leaving)
	})
}

// releaseLeases lets any process take up this one's tasks by id at once. The queue
// offers them only after the lease, which gives a restarted client time to come back.
func (s *Service) releaseLeases() {
	s.leases.mu.Lock()
	stop := s.leases.stop
	s.leases.mu.Unlock()
	if stop == nil {
		return
	}
	stop()
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if err := s.renewLeases(ctx, true); err != nil {
		slog.Warn("could not release claims, which end with their lease", "error", err)
	}
}

// awaitOverdue waits for the holders whose leases had run out by a given time, and releases the leases of those that
// stay silent. Each check takes the write lock, so time in which nobody could have renewed does not count.
func (s *Service) awaitOverdue(ctx context.Context, by time.Time) error {
	for check, overdue := 1, true; overdue; check++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(gracePause):
		}
		err := s.store.Write(ctx, func(tx *repository.Tx) (err error) {
			if check >= graceChecks {
				overdue = false
				return tx.ReleaseOverdueLeases(by)
			}
			overdue, err = tx.HasOverdueLeases(by)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
