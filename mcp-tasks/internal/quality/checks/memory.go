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

// memory keeps the outcomes of checks on one state of the files, in git's folder, where all work trees find them.
// The nil memory keeps nothing: without git, nothing says that the files are the same.
type memory struct {
	repo    git.Repo
	files   project.Tree
	dataDir string
	// inputs names the tree, the settings and the packages, as they were before the checks ran.
	inputs string
}

// Recall gives the state of the files, and how each check last ended on exactly these files. It runs none.
func (p Project) Recall(ctx context.Context, config Config) Result {
	result, _ := p.recall(ctx, config)
	return result
}

func (p Project) recall(ctx context.Context, config Config) (result Result, m *memory) {
	if repo, found := git.Find(p.Root); found {
		if snapshot, err := repo.SnapshotAfter(ctx, p.Base); err != nil {
			slog.Warn("could not record the work tree", "error", err)
		} else if result.Snapshot = &snapshot; len(config.Checks) > 0 {
			tree := snapshot.Tree
			if !snapshot.IsDirty() {
				tree, _ = repo.TreeOf(ctx, snapshot.Commit) // Without it nothing is remembered.
			}
			m = p.memoryOf(ctx, repo, tree)
		}
	}
	result.Checks = m.load(ctx, config.Checks)
	return result, m
}

func (p Project) memoryOf(ctx context.Context, repo git.Repo, tree string) *memory {
	unwatched, noList := repo.Unwatched(ctx)
	files, noRoot := project.Open(p.Root)
	if noList != nil || noRoot != nil || tree == "" {
		return nil
	}
	return &memory{repo, files, p.DataDir, digest(tree, repo.Prefix(), files.Fingerprint(unwatched))}
}

func (m *memory) folder() string { return filepath.Join(m.repo.CommonDir, "mcp-tasks-checks") }

// locate names the file for the outcome of each check, or gives nil. It takes the ignored files as they are now, so
// an outcome is stored with the caches and reports that its run left, and holds until one of them changes again.
func (m *memory) locate(ctx context.Context, checks []domain.CheckOutcome) (files []string) {
	if m == nil {
		return nil
	}
	ignored, known := m.files.IgnoredFingerprint(ctx, m.repo, m.dataDir)
	if !known {
		return nil
	}
	for _, check := range checks {
		files = append(files, filepath.Join(m.folder(), digest(m.inputs, ignored, check.Name, check.Command)+".json"))
	}
	return files
}

// load gives an outcome for each check, which is not_run where none is stored.
func (m *memory) load(ctx context.Context, checks []Check) []domain.CheckOutcome {
	outcomes := make([]domain.CheckOutcome, len(checks))
	for i, check := range checks {
		outcomes[i] = domain.CheckOutcome{Name: check.Name, Command: check.Command, Status: domain.CheckNotRun}
	}
	for i, file := range m.locate(ctx, outcomes) {
		var stored domain.CheckOutcome
		content, err := os.ReadFile(file) //nolint:gosec // our own file
		if err == nil && json.Unmarshal(content, &stored) == nil {
			outcomes[i], outcomes[i].Remembered = stored, true
		}
	}
	return outcomes
}

// store keeps red outcomes too. They never spare a run, but they show what a person's completion overrode.
// If it fails, the checks only run again.
func (m *memory) store(ctx context.Context, outcomes []domain.CheckOutcome) {
	if m == nil {
		return
	}
	for i, file := range m.locate(ctx, outcomes) {
		content, err := json.Marshal(outcomes[i])
		if err == nil {
			err = WriteWhole(file, content)
		}
		if err != nil {
			slog.Warn("could not remember the outcome of a check", "error", err)
		}
	}
	entries, _ := os.ReadDir(m.folder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(m.folder(), entry.Name()))
		}
	}
}
