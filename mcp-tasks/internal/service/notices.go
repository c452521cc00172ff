package service

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// maxNotices is how many entries one reply tells of. They are the latest.
const maxNotices = 5

// Watch looks out, during one call, for what others have done to the tasks that this process held before it.
type Watch struct {
	service *Service
	claimed map[int64]int64
	told    int64
	// nothingNew is set by a read that found no later entry in the history, which saves a round trip.
	nothingNew atomic.Bool
}

type watchKey struct{}

// Watch gives the context for a call, and its watch, which is nil if this process holds no task.
func (s *Service) Watch(ctx context.Context) (context.Context, *Watch) {
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	if len(s.leases.held) == 0 {
		return ctx, nil
	}
	w := &Watch{service: s, claimed: maps.Clone(s.leases.held), told: s.leases.told}
	return context.WithValue(ctx, watchKey{}, w), w
}

func noteHistoryEnd(ctx context.Context, end int64) {
	if w, watched := ctx.Value(watchKey{}).(*Watch); watched {
		w.nothingNew.Store(end <= w.told)
	}
}

// Notices puts what others did into words, once. If the store can't be read, they wait for the next call.
func (w *Watch) Notices(ctx context.Context) (lines []string) {
	if w.nothingNew.Load() {
		return nil
	}
	s := w.service
	s.leases.mu.Lock()
	maps.Copy(w.claimed, s.leases.held)
	s.leases.mu.Unlock()
	var entries []domain.LogEntry
	var end int64
	err := s.store.Glance(ctx, func(tx *repository.Tx) (err error) {
		entries, end, err = tx.LogSince(w.told, w.claimed)
		return err
	})
	if err != nil {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Who, s.place+")") {
			lines = append(lines, fmt.Sprintf("Your task %d, by %s: %s", *entry.TaskID, entry.Who, entry.Summary))
		}
	}
	s.leases.mu.Lock()
	defer s.leases.mu.Unlock()
	s.leases.told = max(s.leases.told, end)
	if len(lines) == 0 {
		return nil
	}
	return append(lines[max(0, len(lines)-maxNotices):], "Take this into account; tasks_get shows it in full.")
}
