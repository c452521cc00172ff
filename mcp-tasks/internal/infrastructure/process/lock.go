package process

import (
	"context"
	"os"
	"slices"
	"time"
)

// Lock is an exclusive lock on a file. The system ends it when its holders have died.
// The locking libraries hide their file, which Share has to hand on.
type Lock struct{ file *os.File }

// TryLock gives nil if the lock is taken. It makes the file if need be.
func TryLock(path string) (*Lock, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) //nolint:gosec // the caller's own file
	if err != nil {
		return nil, err
	}
	if locked, err := lockFile(file); !locked {
		_ = file.Close()
		return nil, err
	}
	return &Lock{file}, nil
}

// WithLock waits for the lock until ctx ends, and shares it with the commands that use runs.
func WithLock(ctx context.Context, path string, use func(context.Context) error) error {
	for {
		lock, err := TryLock(path)
		if err != nil {
			return err
		} else if lock != nil {
			defer lock.Unlock()
			return use(lock.Share(ctx))
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Unlock ends the lock, also for the programs that share it.
func (l *Lock) Unlock() {
	unlockFile(l.file)
	_ = l.file.Close()
}

type sharedLocksKey struct{}

// Share gives a context whose commands hold the lock too, on Unix. If this process is killed, the lock then lasts
// until those programs have ended, so its next holder never works beside them.
func (l *Lock) Share(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedLocksKey{}, append(sharedLocks(ctx), l.file))
}

func sharedLocks(ctx context.Context) []*os.File {
	files, _ := ctx.Value(sharedLocksKey{}).([]*os.File)
	return slices.Clone(files)
}
