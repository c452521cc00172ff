package mcplog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/shared/contracts"
)

// maxFileBytes is the size at which the local file replaces its one predecessor.
const maxFileBytes = 4 << 20

// localFile keeps the entries that no table took, as JSON lines in the user's cache folder.
type localFile struct {
	client string
	// source names the database server and database. All of a user's projects share the file, and each reads only its
	// own lines.
	source string
	mu     sync.Mutex
	// warned makes an outage one line on stderr. A line for each write would fill a pipe that the client does not read,
	// and block.
	warned atomic.Bool
}

// line is an entry in the file.
type line struct {
	Time       time.Time `json:"time"`
	Request    string    `json:"msg"`
	ClientName string    `json:"client_name"`
	Source     string    `json:"source,omitempty"`
	Status     Status    `json:"status"`
	DurationMS int64     `json:"duration_ms"`
	Error      string    `json:"error_message"`
}

func (f *localFile) path() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "mcp-servers", f.client+"-log.jsonl"), err
}

// keep stores entries that the table did not take, and warns once of a cause that is a fault.
func (f *localFile) keep(entries []Entry, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	path, err := f.path()
	for batch := range slices.Chunk(entries, 100) {
		if err == nil {
			err = f.append(path, batch)
		}
	}
	if err == nil && errors.Is(cause, errUnwanted) || f.warned.Swap(true) {
		return
	}
	if err != nil {
		path = fmt.Sprintf("nowhere (%v)", err)
	}
	slog.Warn("cannot write mcp_log; check the LOG_DB_* settings and the account's rights",
		"cause", contracts.Redacted(cause), "kept_in", path)
}

func (f *localFile) append(path string, entries []Entry) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() >= maxFileBytes {
		if err := os.Rename(path, path+".old"); err != nil {
			return err
		}
	}
	var lines bytes.Buffer
	for _, e := range entries {
		kept := line{time.Now(), e.Request, f.client, f.source, e.Status, e.Duration.Milliseconds(), e.Error}
		if err := json.NewEncoder(&lines).Encode(kept); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600) //nolint:gosec // The name is ours.
	if err != nil {
		return err
	}
	_, err = lines.WriteTo(file) // One write, so that the lines of several processes do not mix.
	return errors.Join(err, file.Close())
}

// read returns this source's lines, oldest first. It passes over a line that a crash cut short.
func (f *localFile) read() ([]line, error) {
	path, err := f.path()
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	var lines []line
	for _, name := range []string{path + ".old", path} {
		text, err := os.ReadFile(name) //nolint:gosec // The name is ours.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for encoded := range bytes.Lines(text) {
			var l line
			if json.Unmarshal(encoded, &l) == nil && l.Source == f.source {
				lines = append(lines, l)
			}
		}
	}
	return lines, nil
}
