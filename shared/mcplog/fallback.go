package mcplog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/shared/contracts"
)

// maxFallbackBytes is the size at which the fallback file replaces its one predecessor.
const maxFallbackBytes = 4 << 20

// fallbackFile keeps the entries that mcp_log did not take, as JSON lines in the user's cache folder.
type fallbackFile struct {
	client string
	mu     sync.Mutex
	// warned makes an outage one line on stderr. A line for each write would fill a pipe that the client does not read, and block.
	warned atomic.Bool
}

func (f *fallbackFile) keep(entries []Entry, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	cache, err := os.UserCacheDir()
	path := filepath.Join(cache, "mcp-servers", f.client+"-log.jsonl")
	for len(entries) > 0 && err == nil {
		batch := entries[:min(len(entries), 100)]
		err, entries = f.append(path, batch), entries[len(batch):]
	}
	if err != nil {
		path = fmt.Sprintf("nowhere (%v)", err)
	}
	if f.warned.Swap(true) {
		return
	}
	slog.Warn("cannot write mcp_log; check the LOG_DB_* settings and the account's rights", "cause", contracts.Redacted(cause), "kept_in", path)
}

func (f *fallbackFile) append(path string, entries []Entry) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() >= maxFallbackBytes {
		if err := os.Rename(path, path+".old"); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) //nolint:gosec // The name is ours.
	if err != nil {
		return err
	}
	lines := slog.NewJSONHandler(file, nil)
	for _, e := range entries {
		record := slog.NewRecord(time.Now(), slog.LevelInfo, e.Request, 0)
		record.Add("client_name", f.client, "status", e.Status, "duration_ms", e.Duration.Milliseconds(), "error_message", e.Error)
		if err = lines.Handle(context.Background(), record); err != nil {
			break
		}
	}
	return errors.Join(err, file.Close())
}
