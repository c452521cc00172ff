// Package worktrees gives each task a git work tree and a branch of its own, and merges them into the work branch.
// It never touches another branch or work tree. Any number of processes can use it on one repository, and any of
// them may be killed at any moment.
package worktrees

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/contracts"
)

// WorkBranch collects the finished tasks, each as one commit on its first-parent line.
const WorkBranch = "mcp-tasks/work"

const (
	heads   = "refs/heads/"
	workRef = heads + WorkBranch
	// taskBranches starts the name of every task's branch.
	taskBranches = "mcp-tasks/task-"
)

// Repository is the user's repository.
type Repository struct {
	repo git.Repo
	// folder holds the work trees that this process makes.
	folder string
	// StateDir is where the workers of the repository keep their locks.
	StateDir string
	// Behind is set if the user's HEAD has commits that the work branch lacks.
	Behind bool
}

// Open starts the work branch at HEAD, or moves it there if HEAD has all of its commits.
// The work trees go under userDir.
func Open(ctx context.Context, root, userDir string) (*Repository, error) {
	repo, found := git.Find(root)
	if !found {
		return nil, contracts.Errorf(contracts.Invalid,
			"an agent works in git work trees, and this folder is in no repository; run the command in the project's")
	}
	name := fmt.Sprintf("%s-%.4x", filepath.Base(repo.Top), sha256.Sum256([]byte(repo.CommonDir)))
	r := &Repository{
		repo: repo, folder: filepath.Join(userDir, "worktrees", name),
		StateDir: filepath.Join(repo.CommonDir, "mcp-tasks-work"),
	}
	if inside, err := filepath.Rel(repo.Top, r.folder); err == nil && filepath.IsLocal(inside) {
		r.folder = filepath.Join(filepath.Dir(repo.Top), "mcp-tasks-worktrees", name)
	}
	head, err := r.git(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if git.ExitedWith(err, 1) {
		return nil, contracts.Errorf(contracts.Invalid, "the repository has no commit to start from; make one")
	} else if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.StateDir, 0o700); err != nil {
		return nil, err
	}
	if err := r.ensureIdentity(ctx); err != nil {
		return nil, err
	}
	return r, r.startWorkBranch(ctx, head)
}

// git runs a command to its end even if ctx ends, since one that is killed leaves its locks behind.
func (r *Repository) git(ctx context.Context, args ...string) (string, error) {
	return git.Run(context.WithoutCancel(ctx), r.repo.Top, args...)
}

// ensureIdentity lets git commit on a machine where nobody has told it a name.
func (r *Repository) ensureIdentity(ctx context.Context) error {
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if _, err := r.git(ctx, "var", role+"_IDENT"); err == nil {
			continue
		}
		for name, value := range map[string]string{"_NAME": "mcp-tasks", "_EMAIL": "mcp-tasks@localhost"} {
			if err := os.Setenv(role+name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Repository) startWorkBranch(ctx context.Context, head string) error {
	unlock, err := r.LockMerges(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	tip, err := r.Tip(ctx)
	if err != nil || tip == head {
		return err
	}
	if tip != "" && !r.isAncestor(ctx, tip, head) {
		r.Behind = !r.isAncestor(ctx, head, tip)
		return nil
	}
	return r.moveWorkBranch(ctx, tip, head)
}

// moveWorkBranch must not run beside a merge. It fails if the branch is no longer at from.
func (r *Repository) moveWorkBranch(ctx context.Context, from, to string) error {
	clearStaleLocks(filepath.Join(r.repo.CommonDir, workRef+".lock"))
	_, err := r.git(ctx, "update-ref", "-m", "mcp-tasks work", workRef, to, from)
	return err
}

// clearStaleLocks removes git's lock files for something that only the caller may change. The git of a killed
// worker may still be finishing, so each gets a moment to go by itself.
func clearStaleLocks(files ...string) {
	const patience = 3 * time.Second
	for _, file := range files {
		for deadline := time.Now().Add(patience); exists(file); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				_ = os.Remove(file) // If it stays, git says so.
				break
			}
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (r *Repository) isAncestor(ctx context.Context, commit, of string) bool {
	_, err := r.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, of)
	return err == nil
}

// HasBranch tells whether this clone has a branch.
func (r *Repository) HasBranch(ctx context.Context, name string) bool {
	_, err := r.git(ctx, "show-ref", "--quiet", "--verify", heads+name)
	return err == nil
}

// IsMerged tells whether the work branch has a commit.
func (r *Repository) IsMerged(ctx context.Context, commit string) bool {
	return r.isAncestor(ctx, commit, workRef)
}

// LockMerges waits until no other task is being merged, in any process.
func (r *Repository) LockMerges(ctx context.Context) (unlock func(), err error) {
	return r.lock(ctx, "merge.lock")
}

// lockTrees guards the list of work trees, which git cannot read while another git adds to it.
func (r *Repository) lockTrees(ctx context.Context) (unlock func(), err error) {
	return r.lock(context.WithoutCancel(ctx), "trees.lock")
}

func (r *Repository) lock(ctx context.Context, name string) (unlock func(), err error) {
	file := flock.New(filepath.Join(r.StateDir, name))
	if _, err := file.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Unlock() }, nil
}

// branch is where a branch stands, and the work tree that has it checked out, if any.
type branch struct{ commit, folder string }

// branches looks branches up by name or pattern. The caller has lockTrees.
func (r *Repository) branches(ctx context.Context, names ...string) (map[string]branch, error) {
	args := []string{"for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(worktreepath)"}
	for _, name := range names {
		args = append(args, heads+name)
	}
	listed, err := r.git(ctx, args...)
	found := map[string]branch{}
	for line := range strings.Lines(listed) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			found[fields[0]] = branch{fields[1], filepath.FromSlash(fields[2])}
		}
	}
	return found, err
}

// Tip gives the commit of the work branch, or "" if there is none. It refuses while somebody has the branch checked
// out, because their files would then no longer match it.
func (r *Repository) Tip(ctx context.Context) (string, error) {
	unlock, err := r.lockTrees(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	found, err := r.branches(ctx, WorkBranch)
	if folder := found[WorkBranch].folder; folder != "" {
		return "", contracts.Errorf(contracts.Denied, "%s is checked out in %s, so nothing can be merged into it; "+
			"switch to another branch there, or run `git switch --detach`", WorkBranch, folder)
	}
	return found[WorkBranch].commit, err
}
