package checks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/shared/contracts"
)

// shownOutputBytes is how much output a refusal shows, for all red checks together.
const shownOutputBytes = 6_000

// Progress is told, when a check starts and every few seconds after that, what is running.
type Progress func(message string)

// Result is how the checks ended on one state of the files.
type Result struct {
	Checks []domain.CheckOutcome
	// Snapshot is the state that was checked. It is nil if git could not give one.
	Snapshot *git.Snapshot
}

// Passed reports whether no check is red.
func (r Result) Passed() bool { return len(r.red()) == 0 }

func (r Result) red() []domain.CheckOutcome {
	return slices.DeleteFunc(slices.Clone(r.Checks), domain.CheckOutcome.Passed)
}

// Failures describes the red checks, each with the end of its output.
func (r Result) Failures() string {
	red := r.red()
	var parts []string
	for _, check := range red {
		how := fmt.Sprintf("failed with exit code %d", check.ExitCode)
		if check.Status == domain.CheckTimedOut {
			how = "timed out"
		} else if check.ExitCode < 0 {
			how = "was ended by a signal"
		}
		parts = append(parts, fmt.Sprintf("The check %q (%s) %s:\n%s",
			check.Name, domain.Excerpt(check.Command, 80), how, End(check.Output, shownOutputBytes/len(red))))
	}
	return strings.Join(parts, "\n\n")
}

// End gives the last bytes of a check's output.
func End(output string, bytes int) string {
	tail := process.Tail{Limit: bytes}
	_, _ = tail.Write([]byte(output))
	return tail.String()
}

// Run runs the checks that have not yet passed on the files as they are. It runs all of them, so that one answer
// shows every fault. A red check is no error. Progress may be nil.
func (p Project) Run(ctx context.Context, config Config, progress Progress) (Result, error) {
	if len(config.Checks) == 0 {
		return p.Recall(ctx, config), nil
	}
	unlock, err := lock(ctx, p.Root)
	if err != nil {
		return Result{}, err
	}
	defer unlock()

	result, rewritten, err := p.runOnce(ctx, config, progress)
	if err != nil || len(rewritten) == 0 {
		return result, err
	}
	// A formatter among the checks, or an edit meanwhile, changed files that had been checked. Files that change
	// in a second run too are the checks' own output.
	result, again, err := p.runOnce(ctx, config, progress)
	for _, file := range again {
		if !slices.Contains(rewritten, file) {
			return result, contracts.Errorf(contracts.Conflict,
				"%s changed while the checks ran, so their result does not hold; try again once the edits are done",
				file)
		}
	}
	return result, err
}

// runOnce also gives the files that were modified or deleted during a run that passed.
func (p Project) runOnce(ctx context.Context, config Config, progress Progress) (Result, []string, error) {
	result, memory := p.recall(ctx, config)
	if result.Passed() {
		return result, nil, nil
	}
	if err := p.executeRed(ctx, result.Checks, p.Root, progress); err != nil {
		return Result{}, nil, err
	}
	if result.Snapshot == nil {
		return result, nil, nil
	}
	rewritten, err := p.rewrittenSince(ctx, *result.Snapshot)
	if err != nil {
		return Result{}, nil, err
	}
	if len(rewritten) == 0 {
		memory.store(ctx, result.Checks)
	}
	if !result.Passed() {
		return result, nil, nil
	}
	return result, rewritten, nil
}

func (p Project) rewrittenSince(ctx context.Context, before git.Snapshot) (files []string, err error) {
	repo, _ := git.Find(p.Root)
	repo = repo.Whole()
	after, err := repo.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := repo.Changes(ctx, before.Tree, after.Tree)
	for _, change := range changes {
		if change.Status != domain.FileAdded {
			files = append(files, change.Path)
		}
	}
	return files, err
}

// RunOnCopy runs the checks in a folder that holds a copy of a tree, such as what is staged.
func (p Project) RunOnCopy(ctx context.Context, config Config, tree, folder string, progress Progress) (Result, error) {
	repo, _ := git.Find(p.Root)
	result := Result{Checks: p.memoryOf(repo, tree).load(ctx, config.Checks)}
	return result, p.executeRed(ctx, result.Checks, folder, progress)
}

// executeRed runs each check that has not passed, and replaces its outcome.
func (p Project) executeRed(ctx context.Context, checks []domain.CheckOutcome, dir string, progress Progress) error {
	for i, check := range checks {
		if check.Passed() {
			continue
		}
		var err error
		if checks[i], err = p.execute(ctx, Check{check.Name, check.Command}, dir, progress); err != nil {
			return err
		}
	}
	return nil
}

// turns holds a channel of size 1 for each folder in which this process has run checks.
var turns sync.Map

// lock lets one call at a time run checks in a folder. The next then finds the passes of the first.
func lock(ctx context.Context, folder string) (unlock func(), err error) {
	stored, _ := turns.LoadOrStore(folder, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
