package worktrees

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// WhileChecking runs the checks on a tree whose work is committed. The agent's ignored files are out of the tree
// meanwhile, since work that passes only with them would be red on the work branch. The files that the checks add are
// byproducts. Those that they change, as a formatter does, are committed, since the checks passed with them.
func (t *Tree) WhileChecking(ctx context.Context, check func() error) (committed bool, _ error) {
	t.state.Checking = true
	failure := t.saveState()
	for _, path := range t.state.AgentsIgnored {
		if failure == nil {
			failure = move(path, t.Folder, t.asideFolder())
		}
	}
	if failure == nil && slices.ContainsFunc(t.state.AgentsIgnored, t.isFromSetup) {
		failure = t.renew(ctx)
	}
	if failure == nil {
		failure = check()
	}
	committed, err := t.finishChecks(ctx)
	return committed, cmp.Or(failure, err)
}

// renew makes the tree what a new one on its branch would be. Only the setup can bring back a file that it made.
func (t *Tree) renew(ctx context.Context) error {
	if _, err := t.git(ctx, "clean", "--quiet", "-ffdx"); err != nil {
		return err
	}
	return t.fill(ctx)
}

func (t *Tree) finishChecks(ctx context.Context) (committed bool, _ error) {
	if !t.state.Checking {
		return false, nil
	}
	for _, path := range t.state.AgentsIgnored {
		if err := move(path, t.asideFolder(), t.Folder); err != nil {
			return false, err
		}
	}
	if err := os.RemoveAll(t.asideFolder()); err != nil {
		return false, err
	}
	s, err := t.status(ctx)
	if err != nil {
		return false, err
	}
	t.state.Checking = false
	if err := t.noteByproducts(s, func(c git.FileStatus) bool { return c.State == git.Untracked }); err != nil {
		return false, err
	}
	return len(t.work(s)) > 0, t.commit(ctx, s, "Keep what the checks reformatted")
}

func (t *Tree) asideFolder() string { return t.Folder + ".ignored" }

// move takes a path, if it exists, from below one folder to below another, and replaces what is there.
func move(path, from, to string) error {
	from, to = filepath.Join(from, path), filepath.Join(to, path)
	if !exists(from) {
		return nil
	}
	return errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o750), os.Rename(from, to))
}

// Ignored lists the files and folders that the agent has made or changed, and that git ignores.
func (t *Tree) Ignored() []string { return t.state.AgentsIgnored }

// noteAgentsIgnored takes for the agent's what is not as the setup or a check left it. Packages that no setup
// installed are nobody's work: the checks could not run without them.
func (t *Tree) noteAgentsIgnored(s git.Status) {
	t.state.AgentsIgnored = slices.DeleteFunc(slices.Clone(s.Ignored), func(path string) bool {
		if slices.ContainsFunc(strings.Split(path, "/"), git.IsGenerated) && !t.isFromSetup(path) {
			return true
		}
		stamp, noted := t.state.IgnoredByproducts[path]
		return noted && stamp == t.stampAll(path)
	})
}

func (t *Tree) isFromSetup(path string) bool { return slices.Contains(t.state.SetupsIgnored, path) }

func (t *Tree) stampAll(path string) string {
	return git.StampAll(filepath.Join(t.Folder, path), new(math.MaxInt32), "")
}
