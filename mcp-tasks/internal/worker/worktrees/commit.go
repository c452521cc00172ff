package worktrees

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// ErrOtherRepository refuses files of which a commit would hold only the name of their repository's folder.
var ErrOtherRepository = errors.New("files in a git repository of their own cannot be merged")

// change is a file that differs from HEAD.
type change struct {
	path      string
	untracked bool
	// repository is set for the folder of a new repository, or of a submodule with uncommitted changes.
	repository bool
}

type status struct {
	branch, commit string
	changes        []change
	ignored        []string
}

func (t *Tree) status(ctx context.Context) (status, error) {
	listed, err := t.git(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
	// The fields before the path, for an untracked, a changed and an unmerged file.
	fieldsBefore := map[string]int{"?": 1, "1": 8, "u": 10}
	var s status
	for record := range strings.SplitSeq(listed, "\x00") {
		kind, _, _ := strings.Cut(record, " ")
		if commit, ok := strings.CutPrefix(record, "# branch.oid "); ok {
			s.commit = commit
		} else if branch, ok := strings.CutPrefix(record, "# branch.head "); ok {
			s.branch = branch
		} else if path, ok := strings.CutPrefix(record, "! "); ok {
			s.ignored = append(s.ignored, path)
		} else if before := fieldsBefore[kind]; before > 0 {
			fields := strings.SplitN(record, " ", before+1)
			// A submodule's third field is S, then C for another commit, M for changed files and U for new ones.
			dirty := kind == "1" && strings.ContainsAny(fields[2], "MU")
			path := fields[before]
			s.changes = append(s.changes, change{path, kind == "?", dirty || strings.HasSuffix(path, "/")})
		}
	}
	return s, err
}

// stamp changes whenever a file does.
func (t *Tree) stamp(path string) string {
	info, err := os.Lstat(filepath.Join(t.Folder, path))
	if err != nil {
		return "missing"
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

// exclusion gives the path that keeps a byproduct out of a commit, or "" for a change that is work.
func (t *Tree) exclusion(c change) string {
	folders := strings.Split(c.path, "/")
	if i := slices.IndexFunc(folders, git.IsGenerated); i >= 0 && c.untracked {
		return strings.Join(folders[:i+1], "/")
	}
	if stamp, noted := t.state.Byproducts[c.path]; noted && stamp == t.stamp(c.path) {
		return c.path
	}
	return ""
}

// work gives the changes that are not byproducts.
func (t *Tree) work(s status) []change {
	return slices.DeleteFunc(slices.Clone(s.changes), func(c change) bool { return t.exclusion(c) != "" })
}

// noteByproducts notes some of the changes as such, and commits the others.
func (t *Tree) noteByproducts(ctx context.Context, isByproduct func(change) bool) (committed bool, _ error) {
	s, err := t.status(ctx)
	if err != nil {
		return false, err
	}
	if t.state.Byproducts == nil {
		t.state.Byproducts = map[string]string{}
	}
	for _, c := range t.work(s) {
		if isByproduct(c) || c.repository {
			t.state.Byproducts[c.path] = t.stamp(c.path)
		}
	}
	t.noteIgnoredByproducts(s)
	t.state.Checking = false
	if err := t.saveState(); err != nil {
		return false, err
	}
	return len(t.work(s)) > 0, t.commit(ctx, s, "Keep what the checks reformatted")
}

// Commit commits whatever work the tree holds, and so concludes a merge. While files of that merge still have
// conflict markers, it commits nothing and gives those.
func (t *Tree) Commit(ctx context.Context, message string) (conflicts []string, err error) {
	s, err := t.status(ctx)
	if err == nil && s.branch != t.Branch {
		if err = t.returnToBranch(ctx, s); err == nil {
			s, err = t.status(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	if conflicts = slices.DeleteFunc(slices.Clone(t.state.Conflicts), t.lacksMarkers); len(conflicts) > 0 {
		return conflicts, nil
	}
	for _, c := range t.work(s) {
		if c.repository {
			return nil, fmt.Errorf("%w: %s. Delete the .git in it or, if it is a submodule, undo your changes there",
				ErrOtherRepository, c.path)
		}
	}
	if err := t.commit(ctx, s, message); err != nil {
		return nil, err
	}
	t.noteAgentsIgnored(s)
	t.state.Conflicts = nil
	return nil, t.saveState()
}

// returnToBranch follows an agent that has switched to another branch. Its files count, as they are. If that was the
// work branch, whatever it has committed there is unchecked, and is taken back.
func (t *Tree) returnToBranch(ctx context.Context, s status) error {
	if s.branch == WorkBranch {
		found, err := t.git(ctx, "log", "--walk-reflogs", "-1", "--format=%H", "--no-show-signature",
			"--grep-reflog=^checkout: moving from .* to "+WorkBranch+"$", "HEAD", "--")
		if err == nil && found != "" {
			// Nothing is merged while the branch is checked out.
			err = t.repository.moveWorkBranch(ctx, s.commit, found)
		}
		if err != nil {
			return err
		}
	}
	_, err := t.git(ctx, "symbolic-ref", "HEAD", heads+t.Branch)
	return err
}

// MergingWith gives the commit that an unfinished merge brings in, or "".
func (t *Tree) MergingWith() string {
	commit, _ := os.ReadFile(filepath.Join(t.gitDir, "MERGE_HEAD"))
	return strings.TrimSpace(string(commit))
}

func (t *Tree) lacksMarkers(path string) bool {
	content, _ := os.ReadFile(filepath.Join(t.Folder, path)) //nolint:gosec // a file of the task's own work tree
	text := "\n" + string(content)
	return !strings.Contains(text, "\n<<<<<<< HEAD") && !strings.Contains(text, "\n>>>>>>> "+workRef)
}

func (t *Tree) commit(ctx context.Context, s status, message string) error {
	if len(t.work(s)) == 0 && t.MergingWith() == "" {
		return nil
	}
	paths := []string{"."}
	for _, c := range s.changes {
		if excluded := t.exclusion(c); excluded != "" {
			paths = append(paths, ":(exclude,literal)"+excluded)
		}
	}
	list := filepath.Join(t.gitDir, "mcp-tasks-paths")
	if err := os.WriteFile(list, []byte(strings.Join(slices.Compact(paths), "\x00")), 0o600); err != nil {
		return err
	}
	if _, err := t.git(ctx, "add", "--all", "--pathspec-from-file="+list, "--pathspec-file-nul"); err != nil {
		return err
	}
	// Nobody is there to unlock a signing key.
	_, err := t.git(ctx, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "-m", message)
	return err
}
