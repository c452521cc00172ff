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
	path := filepath.Join(folder, process)
	p := &presence{flock.New(path + lockSuffix), path + settingsSuffix}
	for {
		if err := p.lock.Lock(); err != nil {
			return nil, err
		}
		// Another worker may have met the file before it was locked, and removed it as a dead one's.
		if _, err := os.Stat(p.lock.Path()); !errors.Is(err, os.ErrNotExist) {
			return p, err
		}
		if err := p.lock.Unlock(); err != nil {
			return nil, err
		}
	}
}

// releaseTheDead gives the tasks of the workers that have ended back to the queue.
func (p *presence) releaseTheDead(ctx context.Context, s *service.Service) error {
	folder := filepath.Dir(p.lock.Path())
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		process, isLock := strings.CutSuffix(entry.Name(), lockSuffix)
		other := presence{flock.New(filepath.Join(folder, entry.Name())), filepath.Join(folder, process+settingsSuffix)}
		if !isLock || other.lock.Path() == p.lock.Path() {
			continue
		}
		if dead, _ := other.lock.TryLock(); !dead {
			continue
		}
		if err := s.EndClaimsOf(ctx, process); err != nil {
			return errors.Join(err, other.lock.Unlock())
		}
		_ = os.Remove(other.lock.Path())
		other.end()
		_ = os.Remove(other.lock.Path()) // Windows removes no file that is open.
	}
	return err
}

// end leaves the lock's file, so that the next worker frees any task whose ending this one could not store.
func (p *presence) end() { _, _ = os.Remove(p.settingsFile), p.lock.Unlock() }
