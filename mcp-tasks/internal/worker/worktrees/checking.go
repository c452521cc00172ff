package worktrees

import (
	"cmp"
	"context"
	"errors"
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
	if failure == nil {
		failure = check()
	}
	committed, err := t.finishChecks(ctx)
	return committed, cmp.Or(failure, err)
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
	return t.noteByproducts(ctx, func(c git.FileStatus) bool { return c.State == git.Untracked })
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

// Ignored lists the files and folders that the agent has made and that git ignores, so that they are not committed.
func (t *Tree) Ignored() []string { return t.state.AgentsIgnored }

// noteAgentsIgnored takes for the agent's what neither the setup nor a check has made. Installed packages and caches
// are nobody's work.
func (t *Tree) noteAgentsIgnored(s git.Status) {
	t.state.AgentsIgnored = slices.DeleteFunc(slices.Clone(s.Ignored), func(path string) bool {
		return t.state.IgnoredByproducts[path] || slices.ContainsFunc(strings.Split(path, "/"), git.IsGenerated)
	})
}

// noteIgnoredByproducts follows the setup or the checks.
func (t *Tree) noteIgnoredByproducts(s git.Status) {
	t.state.IgnoredByproducts = map[string]bool{}
	for _, path := range s.Ignored {
		t.state.IgnoredByproducts[path] = true
	}
	for _, path := range t.state.AgentsIgnored {
		delete(t.state.IgnoredByproducts, path)
	}
}
