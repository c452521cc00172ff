package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"mcp-servers/mcp-tasks/internal/service"
)

// presence shows the other workers of a repository that this process is alive, by a lock that ends with it.
// So the next run can resume a killed worker's tasks at once, without waiting for their leases to end.
type presence struct {
	lock *flock.Flock
	// settingsFile tells the agents' own mcp-tasks where the tasks are.
	settingsFile string
}

const lockSuffix, settingsSuffix = ".alive", ".json"

// announce takes a folder that only the workers of one project and store use.
func announce(folder, process string) (*presence, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	p := presenceOf(folder, process)
	return p, withRoster(folder, p.lock.Lock)
}

func presenceOf(folder, process string) *presence {
	path := filepath.Join(folder, process)
	return &presence{flock.New(path + lockSuffix), path + settingsSuffix}
}

// withRoster lets one worker at a time join the others or look at them. A file that was made but not yet locked
// would pass for a dead worker's.
func withRoster(folder string, use func() error) error {
	roster := flock.New(filepath.Join(folder, "roster.lock"))
	if err := roster.Lock(); err != nil {
		return err
	}
	return errors.Join(use(), roster.Unlock())
}

// releaseTheDead gives the tasks of the workers that have ended back to the queue.
func (p *presence) releaseTheDead(ctx context.Context, s *service.Service) error {
	folder := filepath.Dir(p.lock.Path())
	return withRoster(folder, func() error {
		entries, err := os.ReadDir(folder)
		for _, entry := range entries {
			process, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
			if !isLock || process == s.Process() {
				continue
			}
			other := presenceOf(folder, process)
			if dead, _ := other.lock.TryLock(); !dead {
				continue
			}
			other.end()
			if err := s.EndClaimsOf(ctx, process); err != nil {
				return err
			}
			_ = os.Remove(other.lock.Path()) // Otherwise this is only done again.
		}
		return err
	})
}

// end leaves the lock's file, so that the next worker frees any task whose ending this one could not store.
func (p *presence) end() { _, _ = os.Remove(p.settingsFile), p.lock.Unlock() }
