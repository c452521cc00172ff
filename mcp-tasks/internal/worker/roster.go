package worker

import (
	"context"
	"os"
	"path/filepath"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/mcp-tasks/internal/service"
)

// roster is a folder with a file for each worker of one task list, which is locked while that worker lives.
// So the next run can resume a killed worker's tasks at once, without waiting for their leases to end.
type roster string

// join gives the lock to hold until the worker ends. Its file stays, so that the next worker frees any task whose
// ending this one could not store.
func (r roster) join(ctx context.Context, s *service.Service) (alive *process.Lock, _ error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	err := process.WithLock(ctx, r.lockFile(), func(context.Context) (err error) {
		alive, err = process.TryLock(filepath.Join(string(r), s.Process()))
		return err
	})
	return alive, err
}

// lockFile lets one worker at a time join the others or look at them. A file that was made but not yet locked
// would pass for a dead worker's.
func (r roster) lockFile() string { return string(r) + ".lock" }

// releaseTheDead gives the tasks of the workers that have ended back to the queue.
func (r roster) releaseTheDead(ctx context.Context, s *service.Service) error {
	return process.WithLock(ctx, r.lockFile(), func(ctx context.Context) error {
		workers, err := os.ReadDir(string(r))
		for _, worker := range workers {
			file := filepath.Join(string(r), worker.Name())
			dead, _ := process.TryLock(file)
			if dead == nil {
				continue
			}
			dead.Unlock()
			if err := s.EndClaimsOf(ctx, worker.Name()); err != nil {
				return err
			}
			_ = os.Remove(file) // Otherwise this is only done again.
		}
		return err
	})
}
