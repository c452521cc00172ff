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

func (t *Tree) status(ctx context.Context) (git.Status, error) {
	// An agent may have deleted or replaced .git. Git would then work on another repository, such as one further up.
	if found, _ := git.Find(t.Folder); found.GitDir != t.repo.GitDir {
		link := filepath.Join(t.Folder, ".git")
		err := errors.Join(os.RemoveAll(link), os.WriteFile(link, []byte("gitdir: "+t.repo.GitDir+"\n"), 0o600))
		if err != nil {
			return git.Status{}, err
		}
	}
	return t.repo.Status(context.WithoutCancel(ctx), "--untracked-files=all", "--ignored=matching")
}

// isRepository spots a submodule with uncommitted changes, and a new repository: the only folder that status lists.
func isRepository(file git.FileStatus) bool {
	return file.State == git.DirtySubmodule || strings.HasSuffix(file.Path, "/")
}

func (t *Tree) stamp(path string) string { return git.Stamp(filepath.Join(t.Folder, path)) }

// exclusion gives the path that keeps a byproduct out of a commit, or "" for a change that is work.
func (t *Tree) exclusion(c git.FileStatus) string {
	folders := strings.Split(c.Path, "/")
	if i := slices.IndexFunc(folders, git.IsGenerated); i >= 0 && c.State == git.Untracked {
		return strings.Join(folders[:i+1], "/")
	}
	if stamp, noted := t.state.Byproducts[c.Path]; noted && stamp == t.stamp(c.Path) {
		return c.Path
	}
	return ""
}

// work gives the changes that are not byproducts.
func (t *Tree) work(s git.Status) []git.FileStatus {
	return slices.DeleteFunc(slices.Clone(s.Files), func(c git.FileStatus) bool { return t.exclusion(c) != "" })
}

// noteByproducts follows the setup or the checks. It notes some of the changes as such, and the ignored files that are
// not the agent's.
func (t *Tree) noteByproducts(s git.Status, isByproduct func(git.FileStatus) bool) error {
	if t.state.Byproducts == nil {
		t.state.Byproducts = map[string]string{}
	}
	for _, c := range t.work(s) {
		if isByproduct(c) || isRepository(c) {
			t.state.Byproducts[c.Path] = t.stamp(c.Path)
		}
	}
	t.state.IgnoredByproducts = map[string]string{}
	for _, path := range s.Ignored {
		t.state.IgnoredByproducts[path] = t.stampAll(path)
	}
	for _, path := range t.state.AgentsIgnored {
		delete(t.state.IgnoredByproducts, path)
	}
	return t.saveState()
}

// Commit commits whatever work the tree holds, and so concludes a merge. While files of that merge still have
// conflict markers, it commits nothing and gives those.
func (t *Tree) Commit(ctx context.Context, message string) (conflicts []string, err error) {
	t.removeGitLocks()
	s, err := t.status(ctx)
	if err == nil && s.Branch != t.Branch { // The agent has switched to another branch. Its files count, as they are.
		if _, err = t.git(ctx, "symbolic-ref", "HEAD", heads+t.Branch); err == nil {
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
		if isRepository(c) {
			return nil, fmt.Errorf("%w: %s. Delete the .git in it or, if it is a submodule, undo your changes there",
				ErrOtherRepository, c.Path)
		}
	}
	if err := t.commit(ctx, s, message); err != nil {
		return nil, err
	}
	t.noteAgentsIgnored(s)
	t.state.Conflicts = nil
	return nil, t.saveState()
}

// MergingWith gives the commit that an unfinished merge brings in, or "".
func (t *Tree) MergingWith() string {
	commit, _ := os.ReadFile(filepath.Join(t.repo.GitDir, "MERGE_HEAD"))
	return strings.TrimSpace(string(commit))
}

func (t *Tree) lacksMarkers(path string) bool {
	content, _ := os.ReadFile(filepath.Join(t.Folder, path)) //nolint:gosec // a file of the task's own work tree
	text := "\n" + string(content)
	return !strings.Contains(text, "\n<<<<<<< HEAD") && !strings.Contains(text, "\n>>>>>>> "+checkedRef)
}

func (t *Tree) commit(ctx context.Context, s git.Status, message string) error {
	if len(t.work(s)) == 0 && t.MergingWith() == "" {
		return nil
	}
	paths := []string{"."}
	for _, c := range s.Files {
		if excluded := t.exclusion(c); excluded != "" {
			paths = append(paths, ":(exclude,literal)"+excluded)
		}
	}
	_, err := git.Feed(context.WithoutCancel(ctx), t.Folder, strings.Join(slices.Compact(paths), "\x00"),
		"add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil {
		return err
	}
	// Nobody is there to unlock a signing key.
	_, err = t.git(ctx, "commit", "--quiet", "--allow-empty", "--no-gpg-sign", "--cleanup=whitespace", "-m", message)
	return err
}
