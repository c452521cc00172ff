package project_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcp-servers/mcp-tasks/internal/infrastructure/git/gittest"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// linked makes a project whose links lead to a file and a folder, both inside it and in a folder beside it.
func linked(t *testing.T, files projecttest.Files) (project.Tree, string) {
	outside := projecttest.New(t, projecttest.Files{"secret": "outside"})
	root := projecttest.New(t, files)
	for link, target := range map[string]string{"in": "src/a", "in-dir": "src", "out": outside + "/secret",
		"out-dir": outside, "loop": "loop"} {
		testkit.Must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	return open(t, root), outside
}

func TestResolveStaysInsideTheRoot(t *testing.T) {
	tree, outside := linked(t, projecttest.Files{"src/a": "a"})
	for given, want := range map[string]string{
		"": ".", "/": ".", "src/": "src", "/src/a": "src/a", `.\src\a`: "src/a", tree.Abs("src"): "src", "in": "src/a",
		"in-dir/a": "src/a",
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
		File: func(_ context.Context, path string, read func() ([]byte, error)) {
			mu.Lock()
			defer mu.Unlock()
			if content, err := read(); err != nil {
				got[path] = err.Error()
			} else if content != nil {
				got[path] = string(content)
			}
		},
	}))
	want := map[string]string{"src/a": "a", "in": "a", "src/empty": "", "src/long": long, "bom": "b", "utf16": "hi",
		"huge": "it is larger than 16 MB"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}

func open(t *testing.T, root string) project.Tree {
	t.Helper()
	tree, err := project.Open(root)
	testkit.Must(t, err)
	return tree
}

func TestStampsFindWhatChanged(t *testing.T) {
	root := projecttest.New(t, projecttest.Files{"a": "1", "b": "1"})
	tree := open(t, root)
	wantChanged := func(want ...string) *project.Stamps {
		t.Helper()
		stamps, err := tree.Stamps(t.Context(), tree.Abs("state"))
		if err != nil || !slices.Equal(stamps.Changed, want) {
			t.Fatalf("got %q (%v), want %q", stamps.Changed, err, want)
		}
		return stamps
	}
	testkit.Must(t, wantChanged("a", "b").Remember())
	wantChanged()
	projecttest.Write(t, root, projecttest.Files{"b": "22", "c/d": "1"})
	wantChanged("b", "c/d")
}

func TestSourcesLeaveOutWhatGitIgnoresAndOtherWorkTrees(t *testing.T) {
	root := gittest.New(t, projecttest.Files{".gitignore": "dist\n*.log\n", "above": "1", "app/same": "1"})
	gittest.Run(t, root, "worktree", "add", "--quiet", "app/trees/other")
	projecttest.Write(t, root, projecttest.Files{
		"app/new/naïve name": "1", "app/new/b.log": "1", "app/vendor/x": "1", "app/dist/x": "1", "app/a.log": "1",
		"app/.cache/x": "1", "app/clone/.gitignore": "built\n", "app/clone/built": "1", "app/forced.log": "1",
	})
	gittest.Run(t, root, "add", "--force", "app/forced.log")
	gittest.Run(t, root, "init", "--quiet", "app/clone")
	tree := open(t, filepath.Join(root, "app"))
	for under, want := range map[string][]string{
		".": {"clone/.gitignore", "forced.log", "new/naïve name", "same"}, "dist": {"dist/x"}, "a.log": {"a.log"},
	} {
		if got, err := tree.Sources(t.Context(), under); err != nil || !slices.Equal(got, want) {
			t.Errorf("the sources of %s are %q (%v), want %q", under, got, err, want)
		}
	}
}

func TestAliases(t *testing.T) {
	tree := open(t, projecttest.New(t, projecttest.Files{
		"tsconfig.json": "\uFEFF" + `{ // Comments are allowed.
			"compilerOptions": {"paths": {"@/*": ["./src/*"], "@/ui/*": ["ui/*"], "db": ["src/infra/db.ts"],}}}`,
		"base/tsconfig.json":     `{"compilerOptions": {"baseUrl": "src"}}`,
		"base/src/infra/db.ts":   "",
		"heir/tsconfig.json":     `{"extends": ["@absent/config", "../tsconfig"]}`,
		"vite/tsconfig.json":     `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`,
		"vite/tsconfig.app.json": `{"compilerOptions": {"baseUrl": ".", "paths": {"~/*": ["src/*"]}}}`,
		"js/jsconfig.json":       `{"extends": "shared/base.json"}`,
		"loop/tsconfig.json":     `{"extends": "./tsconfig.json"}`,
		"broken/tsconfig.json":   `{"compilerOptions": `,

		"node_modules/shared/base.json": `{"compilerOptions": {"paths": {"#/*": ["${configDir}/lib/*"]}}}`,
	}))
	aliases := tree.Aliases()
	for _, c := range []struct{ file, name, want string }{
		{"src/web/a.ts", "@/infra/db", "src/infra/db"},
		{"src/web/a.ts", "@/ui/button", "ui/button"},
		{"src/web/a.ts", "db", "src/infra/db.ts"},
		{"src/web/a.ts", "react", ""},
		{"base/src/a.ts", "infra/db", "base/src/infra/db"},
		{"base/src/a.ts", "react", ""},
		{"heir/a.ts", "@/infra", "src/infra"},
		{"vite/src/a.vue", "~/infra", "vite/src/infra"},
		{"js/a.js", "#/db", "js/lib/db"},
		{"loop/a.ts", "@/infra", ""},
	} {
		if got, err := aliases.Resolve(c.file, c.name); err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s in %s is %q (%v), want %q", c.name, c.file, got, err, c.want)
		}
	}
	if _, err := aliases.Resolve("broken/a.ts", "@/x"); err == nil ||
		!strings.Contains(err.Error(), "broken/tsconfig") {
		t.Errorf("a broken configuration gave %v", err)
	}
}
