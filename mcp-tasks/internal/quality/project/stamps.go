package project

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// Stamps are the sizes and times of a project's files. Outside a git repository they tell what has changed.
type Stamps struct {
	// Changed lists the files that are new or differ since Remember was last called.
	Changed []string

	now    map[string]string
	record string
}

// Stamps compares the files with what Remember last stored in stateDir.
func (t Tree) Stamps(ctx context.Context, stateDir string) (*Stamps, error) {
	stamps := &Stamps{
		now:    map[string]string{},
		record: filepath.Join(stateDir, fmt.Sprintf("quality-%.6x.json", sha256.Sum256([]byte(t.root)))),
	}
	// A record that is absent or damaged makes every file count as changed.
	var before map[string]string
	if stored, err := os.ReadFile(stamps.record); err == nil {
		_ = json.Unmarshal(stored, &before)
	}
	state, _ := t.Resolve(stateDir)
	files, err := t.list(ctx, ".", func(dir string) bool { return dir != state })
	for _, file := range files {
		if stamps.now[file] = git.Stamp(t.Abs(file)); stamps.now[file] != before[file] {
			stamps.Changed = append(stamps.Changed, file)
		}
	}
	return stamps, err
}

// Remember makes the files as they were found the basis of the next comparison.
func (s *Stamps) Remember() error {
	encoded, err := json.Marshal(s.now)
	return errors.Join(err, os.MkdirAll(filepath.Dir(s.record), 0o700), os.WriteFile(s.record, encoded, 0o600))
}
