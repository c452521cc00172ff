package process

import (
	"context"
	"os"
	"slices"
	"time"
)

// Lock is an exclusive lock on a file. The system ends it when its holders have died.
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

// AwaitLock waits for the lock until ctx ends.
func AwaitLock(ctx context.Context, path string) (*Lock, error) {
	for {
		if lock, err := TryLock(path); lock != nil || err != nil {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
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
