package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// linked makes a project whose links lead to a file and a folder, both inside it and in a folder beside it.
func linked(t *testing.T, files projecttest.Files) (project.Tree, string) {
	outside := projecttest.New(t, projecttest.Files{"secret": "outside"})
	root := projecttest.New(t, files)
	for link, target := range map[string]string{"in": "src/a", "in-dir": "src", "out": outside + "/secret", "out-dir": outside, "loop": "loop"} {
		testkit.Must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	tree, err := project.Open(root)
	testkit.Must(t, err)
	return tree, outside
}

func TestResolveStaysInsideTheRoot(t *testing.T) {
	tree, outside := linked(t, projecttest.Files{"src/a": "a"})
	for given, want := range map[string]string{
		"": ".", "/": ".", "src/": "src", "/src/a": "src/a", `.\src\a`: "src/a", tree.Abs("src"): "src", "in": "src/a", "in-dir/a": "src/a",
	} {
		if got, err := tree.Resolve(given); got != want || err != nil {
			t.Errorf("%q is %q (%v), want %q", given, got, err, want)
		}
	}
	for given, want := range map[string]string{
		"..": "outside", "../absent": "outside", "out": "outside", "out-dir/secret": "outside", outside: "outside",
		"absent": "doesn't exist", "loop": "can't be opened", "a\x00b": "can't be opened",
	} {
		if _, err := tree.Resolve(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", given, err, want)
		}
	}
}

func TestScanReadsTheProjectsOwnText(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	tree, _ := linked(t, projecttest.Files{
		"src/a": "a", "src/empty": "", "src/long": long, "bom": "\uFEFFb", "utf16": "\xff\xfeh\x00i\x00",
		"image": "PNG\x00", "huge": strings.Repeat("x", project.MaxFileBytes+1),
		".git/config": "x", "src/vendor/x": "x", "node_modules/x": "x", "unwanted/x": "x",
	})
	var mu sync.Mutex
	got := map[string]string{}
	testkit.Must(t, tree.Scan(t.Context(), []string{"."}, project.Visitor{
		Enters: func(dir string) bool { return dir != "unwanted" },
		File: func(path string, read func() ([]byte, error)) {
			mu.Lock()
			defer mu.Unlock()
			if content, err := read(); err != nil {
				got[path] = err.Error()
			} else if content != nil {
				got[path] = string(content)
			}
		},
	}))
	want := map[string]string{"src/a": "a", "in": "a", "src/empty": "", "src/long": long, "bom": "b", "utf16": "hi", "huge": "it is larger than 16 MB"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}

func wantChanges(t *testing.T, tree project.Tree, want ...string) project.Changes {
	t.Helper()
	changes, err := tree.Changes(t.Context(), tree.Abs("state"))
	if err != nil || !slices.Equal(changes.Files, want) {
		t.Fatalf("got %q (%v), want %q", changes.Files, err, want)
	}
	return changes
}

func TestChangesWithoutRepository(t *testing.T) {
	root := projecttest.New(t, projecttest.Files{"a": "1", "b": "1"})
	tree, err := project.Open(root)
	testkit.Must(t, err)
	testkit.Must(t, wantChanges(t, tree, "a", "b").Remember())
	wantChanges(t, tree)
	projecttest.Write(t, root, projecttest.Files{"b": "22", "c/d": "1"})
	wantChanges(t, tree, "b", "c/d")
}

func TestChangesAndSourcesInRepository(t *testing.T) {
	repository := projecttest.New(t, projecttest.Files{
		".gitignore": "dist\n*.log\n", "above": "1", "app/same": "1", "app/edited": "1", "app/staged": "1", "app/deleted": "1",
	})
	git := func(args ...string) {
		command := exec.Command("git", append([]string{"-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...) //nolint:gosec // the test's own arguments
		command.Env = []string{"HOME=" + repository}
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v: %s", args, err, output)
		}
	}
	tree, err := project.Open(filepath.Join(repository, "app"))
	testkit.Must(t, err)
	git("init")
	git("add", ".")
	wantChanges(t, tree, "deleted", "edited", "same", "staged")
	git("commit", "-m", "first")
	wantChanges(t, tree)

	projecttest.Write(t, repository, projecttest.Files{
		"above": "22", "app/edited": "22", "app/staged": "22", "app/new/naïve name": "1", "app/vendor/x": "1", "app/dist/x": "1", "app/a.log": "1", "app/.cache/x": "1",
	})
	git("add", "app/staged")
	testkit.Must(t, os.Remove(tree.Abs("deleted")))
	wantChanges(t, tree, ".cache/x", "edited", "new/naïve name", "staged")
	for under, want := range map[string][]string{".": {"edited", "new/naïve name", "same", "staged"}, "dist": {"dist/x"}, "a.log": {"a.log"}} {
		if got, err := tree.Sources(t.Context(), under); err != nil || !slices.Equal(got, want) {
			t.Errorf("the sources of %s are %q (%v), want %q", under, got, err, want)
		}
	}

	projecttest.Write(t, repository, projecttest.Files{"app/sub/same": "1", "app/sub/edited": "1"})
	git("-C", "app/sub", "init")
	for _, dir := range []string{"app/sub", "."} {
		git("-C", dir, "add", ".")
		git("-C", dir, "commit", "-m", "with a submodule")
	}
	projecttest.Write(t, repository, projecttest.Files{"app/sub/edited": "22"})
	wantChanges(t, tree, "sub/edited")
}
