package checks

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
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
	// inputs names the files that git does not ignore, as they were before the checks ran.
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
			m = p.memoryOf(repo, tree)
		}
	}
	result.Checks = m.load(ctx, config.Checks)
	return result, m
}

func (p Project) memoryOf(repo git.Repo, tree string) *memory {
	files, noRoot := project.Open(p.Root)
	if noRoot != nil || tree == "" {
		return nil
	}
	return &memory{repo, files, p.DataDir, digest(tree, repo.Prefix())}
}

func (m *memory) folder() string { return filepath.Join(m.repo.CommonDir, "mcp-tasks-checks") }

func (m *memory) file(check domain.CheckOutcome) string {
	return filepath.Join(m.folder(), digest(m.inputs, check.Name, check.Command)+".json")
}

// remembered is an outcome with the ignored files as its run left them, caches and reports included.
type remembered struct {
	domain.CheckOutcome
	Ignored string `json:"ignored"`
}

// ignored sums up the ignored files as they are now. It gives "" if there are so many that running the checks again
// takes little longer than looking at them.
func (m *memory) ignored(ctx context.Context, outcomes []domain.CheckOutcome) string {
	const leastEntries, entriesPerMillisecond = 20_000, 50
	limit := leastEntries
	for _, outcome := range outcomes {
		limit += entriesPerMillisecond * int(outcome.DurationMS)
	}
	return m.files.Fingerprint(ctx, m.repo, m.dataDir, limit)
}

// load gives an outcome for each check, which is not_run where none is stored that still holds.
func (m *memory) load(ctx context.Context, checks []Check) []domain.CheckOutcome {
	outcomes, stored := make([]domain.CheckOutcome, len(checks)), make([]remembered, len(checks))
	var earlier []domain.CheckOutcome
	for i, check := range checks {
		outcomes[i] = domain.CheckOutcome{Name: check.Name, Command: check.Command, Status: domain.CheckNotRun}
		if m == nil {
			continue
		}
		if content, err := os.ReadFile(m.file(outcomes[i])); err == nil && json.Unmarshal(content, &stored[i]) == nil {
			earlier = append(earlier, stored[i].CheckOutcome)
		}
	}
	if !slices.ContainsFunc(stored, func(r remembered) bool { return r.Ignored != "" }) {
		return outcomes
	}
	ignored := m.ignored(ctx, earlier)
	for i := range stored {
		if ignored != "" && stored[i].Ignored == ignored {
			outcomes[i], outcomes[i].Remembered = stored[i].CheckOutcome, true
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
	ignored := m.ignored(ctx, outcomes)
	for _, outcome := range outcomes {
		content, _ := json.Marshal(remembered{outcome, ignored}) // It holds only texts and numbers.
		if err := WriteWhole(m.file(outcome), content); err != nil {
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
