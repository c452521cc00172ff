package worktrees

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/contracts"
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

	gitDir string
	state  treeState
}

// treeState is kept in git's folder for the work tree. It is first written when the tree is checked out and set up,
// so a tree without it holds no work.
type treeState struct {
	// Byproducts are the files that the setup or the checks left, each with its size and time.
	// They are not committed unless the agent changes them.
	Byproducts map[string]string
	// IgnoredByproducts are the ignored files and folders that they left, and AgentsIgnored the others.
	IgnoredByproducts map[string]bool
	AgentsIgnored     []string
	// Checking is set while the checks run, and CatchingUp while git merges.
	Checking, CatchingUp bool
	// Conflicts are the files that a merge left for the agent.
	Conflicts []string
}

const stateFile = "mcp-tasks.json"

func (t *Tree) git(ctx context.Context, args ...string) (string, error) {
	output, err := git.Run(context.WithoutCancel(ctx), t.Folder, args...)
	if err == nil || t.gitDir == "" || !strings.Contains(err.Error(), "index.lock") {
		return output, err
	}
	// The git of a killed worker can take the lock after the tree was opened. Without the lock ours did nothing.
	clearStaleLocks(filepath.Join(t.gitDir, "index.lock"))
	return git.Run(context.WithoutCancel(ctx), t.Folder, args...)
}

func (t *Tree) saveState() error {
	content, err := json.Marshal(t.state)
	file := filepath.Join(t.gitDir, stateFile)
	if err := errors.Join(err, os.WriteFile(file+".new", content, 0o600)); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// locate finds git's folder for the tree, and reports whether the tree was ever made ready.
func (t *Tree) locate() (ready bool) {
	repo, found := git.Find(t.Folder)
	if !found || repo.CommonDir != t.repository.repo.CommonDir || repo.GitDir == repo.CommonDir {
		return false
	}
	t.gitDir, t.Root = repo.GitDir, filepath.Join(t.Folder, t.repository.repo.Prefix())
	content, err := os.ReadFile(filepath.Join(t.gitDir, stateFile))
	_ = json.Unmarshal(content, &t.state) // At worst some byproducts are committed.
	return err == nil
}

// Reserve waits until no other worker uses a branch's work tree. One whose task was taken away needs a moment to
// notice that.
func (r *Repository) Reserve(ctx context.Context, branch string) (release func(), err error) {
	return r.lock(ctx, reservation(branch))
}

func reservation(branch string) string { return path.Base(branch) + ".lock" }

// Checkout gives the work tree of a branch: the one from an earlier run, or a new one that setUp has prepared.
// A new branch starts at the work branch.
func (r *Repository) Checkout(ctx context.Context, branch string, setUp func(*Tree) error) (*Tree, error) {
	t := &Tree{repository: r, Branch: branch, Folder: filepath.Join(r.folder, path.Base(branch))}
	ready, err := t.register(ctx)
	if err != nil {
		return nil, err
	}
	if ready {
		_, err := t.finishChecks(ctx)
		return t, errors.Join(err, t.undoCatchingUp(ctx))
	}
	if _, err := t.git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(t.Root, 0o750); err != nil {
		return nil, err
	}
	if setUp == nil {
		return t, t.saveState()
	}
	if err := setUp(t); err != nil {
		return nil, err
	}
	_, err = t.noteByproducts(ctx, func(change) bool { return true })
	return t, err
}

// register finds the tree, or adds it to git's list without its files.
func (t *Tree) register(ctx context.Context) (ready bool, _ error) {
	r := t.repository
	unlock, err := r.lockTrees(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	clearStaleLocks(filepath.Join(r.repo.CommonDir, heads+t.Branch+".lock"))
	found, err := r.branches(ctx, t.Branch)
	if err != nil {
		return false, err
	}
	earlier, resumed := found[t.Branch]
	if t.Resumed = resumed; earlier.folder != "" {
		if !t.isOurs(earlier.folder) {
			return false, contracts.Errorf(contracts.Conflict,
				"its branch %s is checked out in %s; switch to another branch there", t.Branch, earlier.folder)
		}
		t.Folder = earlier.folder
	}
	ready = t.locate()
	if t.gitDir != "" {
		clearStaleLocks(filepath.Join(t.gitDir, "index.lock"), filepath.Join(t.gitDir, "HEAD.lock"))
	}
	if ready {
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
		args = append(args, "--no-track", "-b", t.Branch, t.Folder, workRef)
	}
	if _, err := r.git(ctx, args...); err != nil {
		return false, err
	}
	t.locate()
	return false, nil
}

// isOurs tells our work trees, which an earlier run may have put under another home folder, from the user's.
func (t *Tree) isOurs(folder string) bool {
	above := filepath.Base(filepath.Dir(filepath.Dir(folder)))
	return filepath.Base(folder) == path.Base(t.Branch) && (above == "worktrees" || above == "mcp-tasks-worktrees")
}

// discard removes the folder and git's entry for it. The caller has lockTrees.
func (t *Tree) discard(ctx context.Context) error {
	if t.gitDir == "" && exists(filepath.Join(t.Folder, ".git")) {
		// Its repository was moved, or deleted and cloned again, so nothing says that its files are merged.
		aside, err := os.MkdirTemp(filepath.Dir(t.Folder), path.Base(t.Branch)+"-orphaned-")
		if err != nil {
			return err
		}
		if err := os.Rename(t.Folder, filepath.Join(aside, "files")); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(t.Folder); err != nil {
		return err
	}
	_, _ = t.repository.git(ctx, "worktree", "remove", "--force", "--force", t.Folder) // It may not be listed.
	return nil
}

// Remove removes the tree and its branch, unless they hold something that the work branch lacks.
func (t *Tree) Remove(ctx context.Context) error {
	status, err := t.status(ctx)
	if err != nil {
		return err
	}
	if t.state.Checking || len(t.work(status)) > 0 || status.branch != t.Branch || !t.repository.IsMerged(ctx, status.commit) {
		return nil
	}
	// Without its state, what a kill leaves of the tree is known to hold no work.
	if err := errors.Join(os.Remove(filepath.Join(t.gitDir, stateFile)), os.RemoveAll(t.Folder)); err != nil {
		return err
	}
	return t.removeWithBranch(ctx, status.commit)
}

func (t *Tree) removeWithBranch(ctx context.Context, commit string) error {
	unlock, err := t.repository.lockTrees(ctx)
	if err != nil {
		return err
	}
	if t.Folder != "" {
		err = t.discard(ctx)
	}
	if unlock(); err == nil {
		_, err = t.repository.git(ctx, "update-ref", "-d", heads+t.Branch, commit)
		_ = os.Remove(filepath.Join(t.repository.StateDir, reservation(t.Branch)))
	}
	return err
}

// RemoveLeftovers removes the merged trees and branches of finished tasks, which a killed worker or a person's
// cancellation left behind.
func (r *Repository) RemoveLeftovers(ctx context.Context, isFinished func(id int64, branch string) bool) error {
	unlock, err := r.lockTrees(ctx)
	if err != nil {
		return err
	}
	found, err := r.branches(ctx, taskBranches+"*")
	unlock()
	for name, branch := range found {
		number, _, _ := strings.Cut(strings.TrimPrefix(name, taskBranches), "-")
		id, _ := strconv.ParseInt(number, 10, 64)
		t := &Tree{repository: r, Branch: name, Folder: branch.folder}
		if t.Folder != "" && !t.isOurs(t.Folder) || !isFinished(id, name) {
			continue
		}
		reserved := flock.New(filepath.Join(r.StateDir, reservation(name)))
		switch free, _ := reserved.TryLock(); {
		case !free:
		case t.locate():
			err = errors.Join(err, t.Remove(ctx))
		case r.IsMerged(ctx, branch.commit):
			err = errors.Join(err, t.removeWithBranch(ctx, branch.commit))
		}
		_ = reserved.Unlock()
	}
	return err
}
