package worktrees

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/shared/contracts"
)

// WorkBranch collects the finished tasks, each as one commit on its first-parent line.
const WorkBranch = "mcp-tasks/work"

const (
	workRef = heads + WorkBranch
	// checkedRef is where the work branch belongs. An agent's git can move any branch, so tasks start from this ref
	// and are merged into it, and the branch only shows it.
	checkedRef = "refs/mcp-tasks/checked"
	// reservations holds a locked file for each task that is being worked on. A killed worker's stays behind.
	reservations = "reserved"
)

func (r *Repository) startWorkBranch(ctx context.Context, head string) error {
	return r.WhileMerging(ctx, func(ctx context.Context) error {
		return r.withWorkBranch(ctx, func(ctx context.Context, work ref) error {
			if work.commit == head || r.isAncestor(ctx, work.commit, head) {
				return r.moveWorkBranch(ctx, work, head)
			}
			if !r.isAncestor(ctx, head, work.commit) {
				r.notify("the work goes on from " + WorkBranch + ", which lacks your latest commits")
			}
			return work.checkMovable()
		})
	})
}

// withWorkBranch is withList, with the work branch in step with checkedRef. A move of the branch stands if no task was
// reserved since the last look, because it was then a person's. Any other may be an agent's, and is taken back.
func (r *Repository) withWorkBranch(ctx context.Context, use func(ctx context.Context, work ref) error) error {
	return r.withList(ctx, func(ctx context.Context) error {
		removeGitLocks(r.repo.CommonDir, workRef, checkedRef)
		reserved, err := os.ReadDir(filepath.Join(r.StateDir, reservations))
		if err != nil {
			return err
		}
		found, err := r.refs(ctx, workRef, checkedRef)
		work, checked := found[workRef], found[checkedRef].commit
		switch {
		case err != nil, work.commit == checked && checked != "":
		case len(reserved) > 0 && checked != "":
			work.commit, err = checked, r.takeBack(ctx, work, checked)
		case work.commit != "":
			_, err = r.git(ctx, "update-ref", checkedRef, work.commit)
		default:
			if work.commit, err = r.git(ctx, "rev-parse", "HEAD"); err == nil {
				err = r.moveWorkBranch(ctx, ref{}, work.commit)
			}
		}
		if err != nil {
			return err
		}
		for _, file := range reserved {
			if ended, _ := process.TryLock(r.reservation(file.Name())); ended != nil {
				ended.Unlock()
				_ = os.Remove(r.reservation(file.Name())) // At worst a person's move is taken back too.
			}
		}
		return use(ctx, work)
	})
}

// takeBack keeps the commits that it takes off the work branch on a branch of their own.
func (r *Repository) takeBack(ctx context.Context, work ref, checked string) error {
	if err := work.checkMovable(); err != nil {
		return err
	}
	message := WorkBranch + " was moved or deleted while an agent worked, and is back at its last checked commit"
	if work.commit != "" && !r.isAncestor(ctx, work.commit, checked) {
		aside := fmt.Sprintf("mcp-tasks/unchecked-%.10s", work.commit)
		if _, err := r.git(ctx, "update-ref", heads+aside, work.commit); err != nil {
			return err
		}
		message += "; what had been added is on the branch " + aside + ". If that is yours, merge it between runs"
	}
	r.notify(message)
	return r.moveWorkBranch(ctx, work, checked)
}

// checkMovable refuses while the user has the work branch checked out, because their files would no longer match it.
func (r ref) checkMovable() error {
	if r.isInUse() {
		return contracts.Errorf(contracts.Denied, "%s is checked out in %s, so nothing can be merged into it; "+
			"switch to another branch there, or run `git switch --detach`", WorkBranch, r.folder)
	}
	return nil
}

// moveWorkBranch moves checkedRef too. The caller is within withList.
func (r *Repository) moveWorkBranch(ctx context.Context, work ref, to string) error {
	if err := work.checkMovable(); err != nil || work.commit == to {
		return err
	}
	// The transaction is applied only if git reads all of it.
	updates := fmt.Sprintf("start\nupdate %s %s\nupdate %s %[2]s\ncommit\n", workRef, to, checkedRef)
	_, err := git.Feed(ctx, r.repo.Top, updates, "update-ref", "-m", "mcp-tasks work", "--stdin")
	return err
}

// IsMerged tells whether the work branch has a commit.
func (r *Repository) IsMerged(ctx context.Context, commit string) bool {
	return r.isAncestor(ctx, commit, checkedRef)
}

func (r *Repository) reservation(branch string) string {
	return filepath.Join(r.StateDir, reservations, path.Base(branch))
}

// Reserve waits until nothing else uses a branch's work tree: neither a worker that has yet to notice that its task was
// taken away, nor the programs of one that was killed. All work in the tree must run under the context that it gives.
func (r *Repository) Reserve(ctx context.Context, branch string) (_ context.Context, release func() error, _ error) {
	const patience = 5 * time.Second
	explain := time.AfterFunc(patience, func() {
		r.notify("waiting for an earlier worker's programs to end; they have " + r.reservation(branch) + " open")
	})
	defer explain.Stop()
	for {
		lock, err := r.tryReserve(ctx, branch)
		if lock != nil {
			return lock.Share(ctx), func() error { return r.release(ctx, lock) }, nil
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (r *Repository) tryReserve(ctx context.Context, branch string) (lock *process.Lock, _ error) {
	err := r.withWorkBranch(ctx, func(context.Context, ref) (err error) {
		lock, err = process.TryLock(r.reservation(branch))
		return err
	})
	return lock, err
}

// release takes a last look at the work branch, which removes the reservation's file.
func (r *Repository) release(ctx context.Context, lock *process.Lock) error {
	lock.Unlock()
	return r.withWorkBranch(ctx, func(context.Context, ref) error { return nil })
}
