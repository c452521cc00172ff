package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
)

// maxNotices is how many entries one reply tells of. They are the latest.
const maxNotices = 5

// notices remembers, for each task that this process holds, the time up to which it knows the task's history.
type notices struct {
	mu   sync.Mutex
	told map[int64]time.Time
}

// follow starts with the tasks that a transaction claimed, and forgets those that it gave up.
func (n *notices) follow(c *change) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, held := range c.holds {
		if _, followed := n.told[id]; !held {
			delete(n.told, id)
		} else if !followed {
			n.told[id] = c.tx.Now()
		}
	}
}

// Notices says what others have done to the tasks that this process holds, since it was last told.
// Call delivered once the holder has them. If the store can't be read, they wait for the next call.
func (s *Service) Notices(ctx context.Context) (lines []string, delivered func()) {
	s.notices.mu.Lock()
	told := maps.Clone(s.notices.told)
	s.notices.mu.Unlock()
	if len(told) == 0 {
		return nil, func() {}
	}
	earliest := slices.MinFunc(slices.Collect(maps.Values(told)), time.Time.Compare)
	var entries []domain.LogEntry
	_ = s.store.Glance(ctx, func(tx *repository.Tx) (err error) {
		entries, err = tx.LogSince(slices.Collect(maps.Keys(told)), earliest)
		return err
	})
	for _, entry := range entries {
		if id := *entry.TaskID; entry.Time.After(told[id]) && !strings.HasSuffix(entry.Who, s.place+")") {
			lines = append(lines, fmt.Sprintf("Your task %d, by %s: %s", id, entry.Who, entry.Summary))
		}
	}
	if len(lines) > 0 {
		lines = append(lines[max(0, len(lines)-maxNotices):], "Take this into account; tasks_get shows it in full.")
	}
	return lines, func() {
		s.notices.mu.Lock()
		defer s.notices.mu.Unlock()
		for id, known := range s.notices.told {
			// The entries cover all of the tasks up to the last one's time.
			if _, asked := told[id]; asked && len(entries) > 0 && entries[len(entries)-1].Time.After(known) {
				s.notices.told[id] = entries[len(entries)-1].Time
			}
		}
	}
}
