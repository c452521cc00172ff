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

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/shared/contracts"
)

const heads = "refs/heads/"

// The folders that hold the work trees: in the user's data folder or, if that lies in the repository, beside it.
const usualFolder, siblingFolder = "worktrees", "mcp-tasks-worktrees"

// Repository is the user's repository.
type Repository struct {
	repo git.Repo
	// folder holds the work trees that this process makes.
	folder string
	// StateDir is where the workers of the repository keep their locks.
	StateDir string
	notify   func(message string)
}

// Open starts the work branch at HEAD, or moves it there if HEAD has all of its commits. The work trees go under
// userDir. Notify is given what the user should know about the work branch.
func Open(ctx context.Context, root, userDir string, notify func(message string)) (*Repository, error) {
	repo, found := git.Find(root)
	if !found {
		return nil, contracts.Errorf(contracts.Invalid,
			"an agent works in git work trees, and this folder is in no repository; run the command in the project's")
	}
	name := fmt.Sprintf("%s-%.4x", filepath.Base(repo.Top), sha256.Sum256([]byte(repo.CommonDir)))
	r := &Repository{
		repo: repo, folder: filepath.Join(userDir, usualFolder, name),
		StateDir: filepath.Join(repo.CommonDir, "mcp-tasks-work"), notify: notify,
	}
	if inside, err := filepath.Rel(repo.Top, r.folder); err == nil && filepath.IsLocal(inside) {
		r.folder = filepath.Join(filepath.Dir(repo.Top), siblingFolder, name)
	}
	head, err := r.git(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if git.ExitedWith(err, 1) {
		return nil, contracts.Errorf(contracts.Invalid, "the repository has no commit to start from; make one")
	} else if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(r.StateDir, reservations), 0o700); err != nil {
		return nil, err
	}
	if err := r.ensureIdentity(ctx); err != nil {
		return nil, err
	}
	return r, r.startWorkBranch(ctx, head)
}

// git runs a command to its end even if ctx ends, since one that is killed leaves its work half done.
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

// WhileMerging runs use while no other task is being merged, in any process.
func (r *Repository) WhileMerging(ctx context.Context, use func(context.Context) error) error {
	return process.WithLock(ctx, filepath.Join(r.StateDir, "merge.lock"), use)
}

// withList guards the reservations, the work branch, and git's list of work trees, which git cannot read while another
// git adds to it. The lock is held briefly, so the wait outlasts ctx.
func (r *Repository) withList(ctx context.Context, use func(context.Context) error) error {
	return process.WithLock(context.WithoutCancel(ctx), filepath.Join(r.StateDir, "list.lock"), use)
}

// removeGitLocks is for files that one of our own locks guards. Whoever has that knows that every earlier git has
// ended (see process.Lock.Share), so git's lock on such a file was left by one that was killed.
func removeGitLocks(gitDir string, files ...string) {
	for _, file := range files {
		_ = os.Remove(filepath.Join(gitDir, file+".lock")) // If it stays, git says so.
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

// ref is where a ref stands, and the work tree that has it checked out, if any.
type ref struct{ commit, folder string }

// refs looks refs up by full name or pattern. The caller is within withList.
func (r *Repository) refs(ctx context.Context, patterns ...string) (map[string]ref, error) {
	listed, err := r.git(ctx,
		append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(worktreepath)"}, patterns...)...)
	found := map[string]ref{}
	for line := range strings.Lines(listed) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3); len(fields) == 3 {
			found[fields[0]] = ref{fields[1], filepath.FromSlash(fields[2])}
		}
	}
	return found, err
}

// isInUse reports whether the ref is checked out in a work tree of the user's. Ours are told by their names,
// since an earlier run may have put them under another home folder.
func (r ref) isInUse() bool {
	above := filepath.Base(filepath.Dir(filepath.Dir(r.folder)))
	ours := strings.HasPrefix(filepath.Base(r.folder), taskPrefix) && (above == usualFolder || above == siblingFolder)
	return r.folder != "" && !ours
}
