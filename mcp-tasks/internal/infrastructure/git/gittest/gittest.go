// Package gittest makes repositories for tests.
package gittest

import (
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
	"mcp-servers/shared/dev/testkit"
)

// New makes a repository on the branch main, with the files as its first commit.
func New(t testing.TB, files projecttest.Files) string {
	t.Helper()
	root := projecttest.New(t, files)
	testkit.Must(t, testkit.CommitAll(root))
	return root
}

// Commit writes the files, commits every change, and gives the commit's id.
func Commit(t testing.TB, root string, files projecttest.Files) string {
	t.Helper()
	projecttest.Write(t, root, files)
	testkit.Must(t, testkit.CommitAll(root))
	return Run(t, root, "rev-parse", "HEAD")
}

// Run runs a git command that must succeed, and gives its output.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := testkit.GitCommand(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
