package service

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// maxNotices is how many entries one reply tells of. They are the latest.
const maxNotices = 5

// notices tracks how much this process knows of the history of the tasks that it holds.
type notices struct {
	mu sync.Mutex
	// claimed holds the time at which it got each task. It has been told of all entries up to the time told.
	claimed map[int64]time.Time
	told    time.Time
}

// follow starts with the tasks that a transaction claimed, and forgets those that it gave up.
func (n *notices) follow(c *change) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, held := range c.holds {
		if _, followed := n.claimed[id]; !held {
			delete(n.claimed, id)
		} else if !followed {
			if len(n.claimed) == 0 {
				n.told = c.tx.Now()
			}
			n.claimed[id] = c.tx.Now()
		}
	}
}

// Watch looks out, during one call, for what others have done to the tasks that this process held before it.
type Watch struct {
	service *Service
	claimed map[int64]time.Time
	told    time.Time
	// nothingNew is set by a read that found no later entry in the history, which saves a round trip.
	nothingNew atomic.Bool
}

type watchKey struct{}

// Watch gives the context for a call, and its watch, which is nil if this process holds no task.
func (s *Service) Watch(ctx context.Context) (context.Context, *Watch) {
	s.notices.mu.Lock()
	defer s.notices.mu.Unlock()
	if len(s.notices.claimed) == 0 {
		return ctx, nil
	}
	w := &Watch{service: s, claimed: maps.Clone(s.notices.claimed), told: s.notices.told}
	return context.WithValue(ctx, watchKey{}, w), w
}

func noteHistoryEnd(ctx context.Context, end time.Time) {
	if w, watched := ctx.Value(watchKey{}).(*Watch); watched {
		w.nothingNew.Store(!end.After(w.told))
	}
}

// Notices puts what others did into words, once. If the store can't be read, they wait for the next call.
func (w *Watch) Notices(ctx context.Context) (lines []string) {
	if w.nothingNew.Load() {
		return nil
	}
	s := w.service
	s.notices.mu.Lock()
	maps.Copy(w.claimed, s.notices.claimed)
	s.notices.mu.Unlock()
	var entries []domain.LogEntry
	var end time.Time
	err := s.store.Glance(ctx, func(tx *repository.Tx) (err error) {
		entries, end, err = tx.LogSince(w.told, w.claimed)
		return err
	})
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		if id := *entry.TaskID; entry.Time.After(w.claimed[id]) && !strings.HasSuffix(entry.Who, s.place+")") {
			lines = append(lines, fmt.Sprintf("Your task %d, by %s: %s", id, entry.Who, entry.Summary))
		}
	}
	s.notices.mu.Lock()
	defer s.notices.mu.Unlock()
	if end.After(s.notices.told) {
		s.notices.told = end
	}
	if len(lines) == 0 {
		return nil
	}
	return append(lines[max(0, len(lines)-maxNotices):], "Take this into account; tasks_get shows it in full.")
}
