package checks

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/project"
)

// keptFor is how long the outcomes on a tree stay on disk.
const keptFor = 14 * 24 * time.Hour

// memory keeps the outcomes of checks on one tree, in git's folder, where all work trees find them.
// The zero memory keeps nothing: without git, nothing says that the files are the same.
type memory struct {
	folder string
	// state names the files, and what else the checks run with.
	state string
}

// Recall gives the state of the files, and how each check last ended on exactly these files. It runs none.
func (p Project) Recall(ctx context.Context, config Config) Result {
	result, _ := p.recall(ctx, config)
	return result
}

func (p Project) recall(ctx context.Context, config Config) (result Result, m memory) {
	if repo, found := git.Find(p.Root); found {
		if snapshot, err := repo.Snapshot(ctx); err != nil {
			slog.Warn("could not record the work tree", "error", err)
		} else {
			result.Snapshot = &snapshot
			if tree := snapshot.Tree; len(config.Checks) > 0 {
				if !snapshot.IsDirty() {
					tree, _ = repo.TreeOf(ctx, snapshot.Commit)
				}
				m = p.memoryOf(ctx, tree)
			}
		}
	}
	result.Checks = m.load(config.Checks)
	return result, m
}

func (p Project) memoryOf(ctx context.Context, tree string) memory {
	repo, _ := git.Find(p.Root)
	unwatched, noList := repo.Unwatched(ctx)
	files, noRoot := project.Open(p.Root)
	if noList != nil || noRoot != nil || tree == "" {
		return memory{}
	}
	state := digest(tree, repo.Prefix(), files.Fingerprint(unwatched))
	return memory{filepath.Join(repo.CommonDir, "mcp-tasks-checks"), state}
}

func (m memory) file(name, command string) string {
	return filepath.Join(m.folder, digest(m.state, name, command)+".json")
}

// load gives an outcome for each check, which is not_run where none is stored.
func (m memory) load(checks []Check) []domain.CheckOutcome {
	outcomes := make([]domain.CheckOutcome, len(checks))
	for i, check := range checks {
		outcomes[i] = domain.CheckOutcome{Name: check.Name, Command: check.Command, Status: domain.CheckNotRun}
		if m.folder == "" {
			continue
		}
		var stored domain.CheckOutcome
		content, err := os.ReadFile(m.file(check.Name, check.Command))
		if err == nil && json.Unmarshal(content, &stored) == nil && stored.Command == check.Command {
			outcomes[i], outcomes[i].Remembered = stored, true
		}
	}
	return outcomes
}

// store keeps red outcomes too. They never spare a run, but they show what a person's completion overrode.
// If it fails, the checks only run again.
func (m memory) store(outcomes []domain.CheckOutcome) {
	if m.folder == "" {
		return
	}
	for _, outcome := range outcomes {
		if outcome.Remembered {
			continue
		}
		content, err := json.Marshal(outcome)
		if err == nil {
			err = writeWhole(m.file(outcome.Name, outcome.Command), content)
		}
		if err != nil {
			slog.Warn("could not remember the outcome of a check", "error", err)
		}
	}
	entries, _ := os.ReadDir(m.folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(m.folder, entry.Name()))
		}
	}
}
