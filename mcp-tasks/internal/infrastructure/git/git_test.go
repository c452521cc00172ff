package git_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

type files = projecttest.Files

func find(t *testing.T, dir string) git.Repo {
	t.Helper()
	repo, found := git.Find(dir)
	if !found {
		t.Fatalf("%s is in no repository", dir)
	}
	return repo
}

func snapshot(t *testing.T, repo git.Repo) git.Snapshot {
	t.Helper()
	state, err := repo.Snapshot(t.Context())
	testkit.Must(t, err)
	return state
}

func wantChanges(t *testing.T, repo git.Repo, since git.Snapshot, want ...string) []git.Change {
	t.Helper()
	changes, err := repo.Changes(t.Context(), since.Tree, snapshot(t, repo).Tree)
	testkit.Must(t, err)
	now, err := repo.SnapshotAfter(t.Context(), since.Tree)
	testkit.Must(t, err)
	if quick, err := repo.ChangesSince(t.Context(), since.Tree, now); err != nil || !slices.Equal(quick, changes) {
		t.Fatalf("on the way it found %v (%v), and afterwards %v", quick, err, changes)
	}
	var got []string
	for _, c := range changes {
		got = append(got, strings.TrimSpace(fmt.Sprint(c.Status, " ", c.FileChange, " ", c.From)))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	return changes
}

func TestChangesSinceASnapshot(t *testing.T) {
	root := gittest.New(t, files{".gitignore": "*.log\n", "edited": "1\n2\n", "gone": "g\n", "old": "a\nb\nc\n"})
	repo := find(t, root)
	projecttest.Write(t, root, files{"earlier": "somebody else's\n"})
	base := snapshot(t, repo)
	gittest.Run(t, root, "worktree", "add", "--quiet", "trees/other")
	projecttest.Write(t, root, files{
		"edited": "1\n3\n4\n", "new/:a\tné *": "n\n", "image": "\x00", "a.log": "x", "new/__pycache__/a": "x",
		"node_modules/a": "x", "data/large": strings.Repeat("x", 9<<20),
	})
	testkit.Must(t, os.Remove(filepath.Join(root, "gone")))
	testkit.Must(t, os.Rename(filepath.Join(root, "old"), filepath.Join(root, "moved")))
	before := gittest.Run(t, root, "status", "--porcelain")

	changes := wantChanges(t, repo, base, "added data/large (added)", "modified edited (+2 -1)", "deleted gone (+0 -1)",
		"added image (added)", "renamed moved (+0 -0) old", "added new/:a\tné * (+1 -0)")
	if after := gittest.Run(t, root, "status", "--porcelain"); after != before {
		t.Errorf("the index changed from\n%s\nto\n%s", before, after)
	}
	var contents []string
	for _, side := range []func(git.Change) git.Entry{git.Before, git.After} {
		twice := []git.Change{changes[1], changes[1]}
		testkit.Must(t, git.ReadFiles(t.Context(), twice, side, func(_ git.Change, content io.Reader) {
			start, _ := io.ReadAll(io.LimitReader(content, 3))
			contents = append(contents, string(start))
		}))
	}
	if !slices.Equal(contents, []string{"1\n2", "1\n2", "1\n3", "1\n3"}) {
		t.Errorf("got %q", contents)
	}
	now := snapshot(t, repo)
	for limit, wantCut := range map[int]bool{100: true, 10_000: false} {
		patch, cut, err := repo.Diff(t.Context(), base.Tree, now.Tree, nil, limit)
		if err != nil || cut != wantCut || len(patch) > limit || strings.Contains(patch, "-2\n+3\n") == cut {
			t.Errorf("within %d bytes: %v, %v:\n%s", limit, cut, err, patch)
		}
	}
	if _, _, err := repo.Diff(t.Context(), strings.Repeat("1", 40), now.Tree, nil, 100); err == nil {
		t.Error("a tree that is gone gave a diff")
	}
	projecttest.Write(t, root, files{"data/large": strings.Repeat("y", 10<<20)})
	wantChanges(t, repo, now, "modified data/large (modified)")
}

func TestCommittingKeepsTheTree(t *testing.T) {
	root := projecttest.New(t, files{"app/a": "1\n", "b": "1\n"})
	gittest.Run(t, root, "init", "--quiet", "--initial-branch=main")
	repo := find(t, filepath.Join(root, "app"))
	dirty := snapshot(t, repo)
	commit := gittest.Commit(t, root, nil)
	clean := snapshot(t, repo)
	tree, err := repo.TreeOf(t.Context(), clean.Tree)
	if err != nil || tree != dirty.Tree || dirty.Commit != "" || clean.Commit != commit || clean.Branch != "main" {
		t.Errorf("%+v became %+v, with the tree %s (%v)", dirty, clean, tree, err)
	}
	projecttest.Write(t, root, files{"app/a": "2\n", "b": "2\n"})
	wantChanges(t, repo, clean, "modified a (+1 -1)")
}

func TestAnEditInASubmoduleChangesTheTree(t *testing.T) {
	root := gittest.New(t, files{"sub/a": "1"})
	gittest.Run(t, root, "rm", "--quiet", "--cached", "sub/a")
	gittest.Run(t, root, "init", "--quiet", "sub")
	gittest.Commit(t, filepath.Join(root, "sub"), nil)
	gittest.Commit(t, root, nil)
	repo := find(t, root)
	for _, content := range []string{"2", "3"} {
		base := snapshot(t, repo)
		projecttest.Write(t, root, files{"sub/a": content})
		wantChanges(t, repo, base, "modified sub (modified)")
	}
}

func TestFindKnowsLinkedWorkTrees(t *testing.T) {
	root := gittest.New(t, files{"app/a": "1"})
	linked := filepath.Join(projecttest.New(t, nil), "linked")
	gittest.Run(t, root, "worktree", "add", "--quiet", linked)
	main, other := find(t, root), find(t, filepath.Join(linked, "app"))
	if other.CommonDir != main.GitDir || other.MainDir() != filepath.Join(root, "app") || main.MainDir() != "" {
		t.Errorf("got %+v and %+v", main, other)
	}
}

func TestASnapshotFollowsFilesAndFoldersThatTradePlaces(t *testing.T) {
	root := gittest.New(t, files{"file": "1\n", "folder/a": "2\n", "linked/a": "3\n", "target/a": "4\n"})
	repo := find(t, root)
	base := snapshot(t, repo)
	for _, name := range []string{"file", "folder", "linked"} {
		testkit.Must(t, os.RemoveAll(filepath.Join(root, name)))
	}
	projecttest.Write(t, root, files{"file/a": "5\n", "folder": "6\n"})
	testkit.Must(t, os.Symlink("target", filepath.Join(root, "linked")))
	wantChanges(t, repo, base, "deleted file (+0 -1)", "added file/a (+1 -0)", "added folder (+1 -0)",
		"deleted folder/a (+0 -1)", "added linked (+1 -0)", "deleted linked/a (+0 -1)")
}
