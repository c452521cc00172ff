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
	"mcp-servers/shared/contracts"
)

// Position is where a task's branch stands.
type Position struct {
	Commit string
	// Base is the latest commit of the work branch that it has.
	Base string
}

// Position compares the branch with the work branch.
func (t *Tree) Position(ctx context.Context) (Position, error) {
	// For A...B git prints B, A and then each merge base after a caret.
	listed, err := t.git(ctx, "rev-parse", checkedRef+"...HEAD", "--")
	if err != nil {
		return Position{}, err
	}
	commits := strings.Fields(listed)
	if len(commits) < 3 || !strings.HasPrefix(commits[2], "^") {
		return Position{}, contracts.Errorf(contracts.Conflict,
			"its branch %s has no commit in common with %s; delete that branch to start anew", t.Branch, WorkBranch)
	}
	return Position{Commit: commits[0], Base: commits[2][1:]}, nil
}

// Changes reports whether merging the branch would change any file.
func (t *Tree) Changes(ctx context.Context, at Position) (bool, error) {
	if at.Commit == at.Base {
		return false, nil
	}
	_, err := t.git(ctx, "diff-tree", "--quiet", at.Base, at.Commit)
	if git.ExitedWith(err, 1) {
		return true, nil
	}
	return false, err
}

// CatchUp merges the work branch into a tree whose work is committed. It leaves conflicts in the files, and gives
// their paths. Commit concludes such a merge.
func (t *Tree) CatchUp(ctx context.Context) (conflicts []string, _ error) {
	t.state.CatchingUp = true
	if err := t.saveState(); err != nil {
		return nil, err
	}
	failure := cmp.Or(t.dropByproductsInTheWay(ctx), t.mergeWorkBranch(ctx))
	if failure != nil {
		if unmerged, _ := t.differing(ctx, "--diff-filter=U"); len(unmerged) > 0 {
			t.state.Conflicts, failure = slices.Compact(unmerged), nil
		}
	}
	t.state.CatchingUp = false
	return t.state.Conflicts, cmp.Or(failure, t.saveState())
}

// differing names the files that git diff finds with these arguments, whatever the user's settings.
func (t *Tree) differing(ctx context.Context, args ...string) ([]string, error) {
	options := []string{"diff", "-z", "--name-only", "--no-renames", "--no-relative"}
	listed, err := t.git(ctx, slices.Concat(options, args, []string{"--"})...)
	return git.Records(listed), err
}

// mergeWorkBranch overrides every setting of the user's that would make git stop, or ask.
func (t *Tree) mergeWorkBranch(ctx context.Context) error {
	_, err := t.git(ctx, "merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-gpg-sign",
		"--no-verify-signatures", "--no-autostash", "-m", "Catch up with "+WorkBranch, checkedRef)
	return err
}

// dropByproductsInTheWay lets the merge bring a file that the setup or a check has written too, such as a lock file.
func (t *Tree) dropByproductsInTheWay(ctx context.Context) error {
	if len(t.state.Byproducts) == 0 {
		return nil
	}
	incoming, err := t.differing(ctx, "HEAD..."+checkedRef)
	for _, path := range incoming {
		if stamp, noted := t.state.Byproducts[path]; noted && stamp == t.stamp(path) {
			// Git puts a missing file back by itself.
			err = errors.Join(err, os.RemoveAll(filepath.Join(t.Folder, path)))
		}
	}
	return err
}

// undoCatchingUp takes back a merge that was killed half way. All work was committed before it began.
func (t *Tree) undoCatchingUp(ctx context.Context) error {
	if !t.state.CatchingUp {
		return nil
	}
	if _, err := t.git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules"); err != nil {
		return err
	}
	brought, err := t.differing(ctx, "--diff-filter=A", "HEAD", checkedRef)
	for _, path := range brought {
		_ = os.Remove(filepath.Join(t.Folder, path)) // Most were not written yet.
	}
	t.state.CatchingUp = false
	return cmp.Or(err, t.saveState())
}

// Merge adds the branch to the work branch, as one commit with the branch's own files. It does nothing if the work
// branch has moved on from the position's base. The caller is within WhileMerging.
func (t *Tree) Merge(ctx context.Context, at Position, message string) (merged bool, _ error) {
	err := t.repository.withWorkBranch(ctx, func(ctx context.Context, work ref) error {
		if merged = work.commit == at.Base; !merged {
			return nil
		}
		commit, err := t.git(ctx, "commit-tree", "--no-gpg-sign", "-p", at.Base, "-p", at.Commit, "-m", message,
			at.Commit+"^{tree}")
		if err != nil {
			return err
		}
		return t.repository.moveWorkBranch(ctx, work, commit)
	})
	return merged, err
}

// MergedAt gives the position that a merged branch had when it was merged.
func (t *Tree) MergedAt(ctx context.Context) (Position, error) {
	head, err := t.git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return Position{}, err
	}
	merges, err := t.git(ctx, "rev-list", "--first-parent", "--parents", "HEAD.."+checkedRef, "--")
	for line := range strings.Lines(merges) {
		if commits := strings.Fields(line); len(commits) == 3 && commits[2] == head {
			return Position{Commit: head, Base: commits[1]}, err
		}
	}
	return Position{Commit: head, Base: head}, err
}
