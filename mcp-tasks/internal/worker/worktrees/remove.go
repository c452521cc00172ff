package worktrees

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// Remove removes the tree and its branch, unless they hold something that the work branch lacks.
func (t *Tree) Remove(ctx context.Context) error {
	status, err := t.status(ctx)
	if err != nil || t.state.Checking || len(t.work(status)) > 0 || status.Branch != t.Branch ||
		!t.repository.IsMerged(ctx, status.Commit) {
		return err
	}
	// Without its state, what a kill leaves of the tree is known to hold no work.
	if err := errors.Join(os.Remove(filepath.Join(t.repo.GitDir, stateFile)), os.RemoveAll(t.Folder)); err != nil {
		return err
	}
	return t.removeWithBranch(ctx, status.Commit)
}

func (t *Tree) removeWithBranch(ctx context.Context, commit string) error {
	if t.Folder != "" {
		if err := t.repository.withList(ctx, t.discard); err != nil {
			return err
		}
	}
	removeGitLocks(t.repository.repo.CommonDir, heads+t.Branch)
	_, err := t.repository.git(ctx, "update-ref", "-d", heads+t.Branch, commit)
	return err
}

// discard removes the folder and git's entry for it. The caller is within withList.
func (t *Tree) discard(ctx context.Context) error {
	if t.repo.GitDir == "" && exists(filepath.Join(t.Folder, ".git")) {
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

// RemoveLeftovers removes the merged trees and branches of finished tasks, which a killed worker or a person's
// cancellation left behind.
func (r *Repository) RemoveLeftovers(ctx context.Context, isFinished func(id int64, branch string) bool) error {
	found, err := r.branches(ctx, taskBranches+"*")
	for name := range found {
		name = strings.TrimPrefix(name, heads)
		number, _, _ := strings.Cut(strings.TrimPrefix(name, taskBranches), "-")
		if id, _ := strconv.ParseInt(number, 10, 64); isFinished(id, name) {
			err = errors.Join(err, r.removeLeftover(ctx, name))
		}
	}
	return err
}

func (r *Repository) branches(ctx context.Context, pattern string) (found map[string]ref, _ error) {
	err := r.withList(ctx, func(ctx context.Context) (err error) {
		found, err = r.refs(ctx, heads+pattern)
		return err
	})
	return found, err
}

// removeLeftover looks at the branch once it is reserved, since until then another worker may move or remove it.
func (r *Repository) removeLeftover(ctx context.Context, name string) error {
	lock, err := r.tryReserve(ctx, name)
	if lock == nil {
		return err
	}
	found, err := r.branches(ctx, name)
	if branch, remains := found[heads+name]; remains && !branch.isInUse() {
		t := &Tree{repository: r, Branch: name, Folder: branch.folder}
		if t.locate() {
			err = t.Remove(lock.Share(ctx))
		} else if r.IsMerged(ctx, branch.commit) {
			err = t.removeWithBranch(lock.Share(ctx), branch.commit)
		}
	}
	return errors.Join(err, r.release(ctx, lock))
}
