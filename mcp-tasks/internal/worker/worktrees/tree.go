package worktrees

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/contracts"
)

// taskPrefix starts the name of a task's folder, and taskBranches that of its branch.
const (
	taskPrefix   = "task-"
	taskBranches = "mcp-tasks/" + taskPrefix
)

// BranchOf names a task's branch. Ids alone repeat between the stores and projects that may share a repository.
func BranchOf(task *contracts.Task) string {
	return fmt.Sprintf("%s%d-%.6s", taskBranches, task.ID, strings.ToLower(task.UUID))
}

// Tree is a task's work tree. Only the holder of the task uses it.
type Tree struct {
	repository *Repository
	Branch     string
	// Folder is the top of the work tree, and Root the project's folder in it.
	Folder, Root string
	// Resumed is set if the branch is from an earlier run.
	Resumed bool

	repo  git.Repo
	state treeState
	// setUp is nil if the project has no setup.
	setUp func(*Tree) error
}

// treeState is kept in git's folder for the work tree. It is first written when the tree is checked out and set up,
// so a tree without it holds no work.
type treeState struct {
	// Byproducts are the files that the setup or the checks left, each with its size and time.
	// They are not committed unless the agent changes them.
	Byproducts map[string]string
	// IgnoredByproducts are the ignored files and folders that they left, each with its stamp.
	IgnoredByproducts map[string]string
	// SetupsIgnored are those that the setup made, and AgentsIgnored those that the agent has made or changed.
	SetupsIgnored, AgentsIgnored []string
	// Checking is set while the checks run, and CatchingUp while git merges.
	Checking, CatchingUp bool
	// Conflicts are the files that a merge left for the agent.
	Conflicts []string
}

const stateFile = "mcp-tasks.json"

func (t *Tree) git(ctx context.Context, args ...string) (string, error) {
	return git.Run(context.WithoutCancel(ctx), t.Folder, args...)
}

// removeGitLocks follows a kill, of the worker or of its agent.
func (t *Tree) removeGitLocks() {
	removeGitLocks(t.repo.CommonDir, heads+t.Branch)
	removeGitLocks(t.repo.GitDir, "index", "HEAD", "ORIG_HEAD")
}

func (t *Tree) saveState() error {
	content, err := json.Marshal(t.state)
	file := filepath.Join(t.repo.GitDir, stateFile)
	if err := errors.Join(err, os.WriteFile(file+".new", content, 0o600)); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// locate finds git's folder for the tree, and reports whether the tree was ever made ready.
func (t *Tree) locate() (ready bool) {
	repo, found := git.Find(t.Folder)
	if !found || repo.CommonDir != t.repository.repo.CommonDir || !repo.IsLinked() {
		return false
	}
	t.repo, t.Root = repo, filepath.Join(t.Folder, t.repository.repo.Prefix())
	content, err := os.ReadFile(filepath.Join(t.repo.GitDir, stateFile))
	_ = json.Unmarshal(content, &t.state) // At worst some byproducts are committed.
	return err == nil
}

// Checkout gives the work tree of a reserved branch: the one from an earlier run, or a new one that setUp has
// prepared. A new branch starts at the work branch.
func (r *Repository) Checkout(ctx context.Context, branch string, setUp func(*Tree) error) (*Tree, error) {
	t := &Tree{repository: r, Branch: branch, Folder: filepath.Join(r.folder, path.Base(branch)), setUp: setUp}
	ready := false
	err := r.withList(ctx, func(ctx context.Context) (err error) {
		ready, err = t.register(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if ready {
		_, err := t.finishChecks(ctx)
		return t, errors.Join(err, t.undoCatchingUp(ctx))
	}
	return t, t.fill(ctx)
}

// fill gives a tree without untracked files those of its branch, and runs the setup.
func (t *Tree) fill(ctx context.Context) error {
	if _, err := t.git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return err
	}
	if err := os.MkdirAll(t.Root, 0o750); err != nil {
		return err
	}
	if t.setUp == nil {
		return t.saveState()
	}
	if err := t.setUp(t); err != nil {
		return err
	}
	s, err := t.status(ctx)
	if err != nil {
		return err
	}
	t.state.SetupsIgnored = s.Ignored
	return t.noteByproducts(s, func(git.FileStatus) bool { return true })
}

// register finds the tree, or adds it to git's list without its files. The caller is within withList.
func (t *Tree) register(ctx context.Context) (ready bool, _ error) {
	r := t.repository
	removeGitLocks(r.repo.CommonDir, heads+t.Branch)
	found, err := r.refs(ctx, heads+t.Branch)
	if err != nil {
		return false, err
	}
	earlier, resumed := found[heads+t.Branch]
	if earlier.isInUse() {
		return false, contracts.Errorf(contracts.Conflict,
			"its branch %s is checked out in %s; switch to another branch there", t.Branch, earlier.folder)
	}
	t.Resumed, t.Folder = resumed, cmp.Or(earlier.folder, t.Folder)
	if t.locate() {
		t.removeGitLocks()
		return true, nil
	}
	if earlier.folder != "" || exists(t.Folder) {
		if err := t.discard(ctx); err != nil {
			return false, err
		}
	}
	// The second --force takes over an entry that a killed git left in the list.
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--force", "--force"}
	if resumed {
		args = append(args, t.Folder, t.Branch)
	} else {
		args = append(args, "--no-track", "-b", t.Branch, t.Folder, checkedRef)
	}
	if _, err := r.git(ctx, args...); err != nil {
		return false, err
	}
	if t.locate(); t.repo.GitDir == "" {
		return false, fmt.Errorf("git made no work tree in %s", t.Folder)
	}
	return false, nil
}
