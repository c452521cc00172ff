// Package gittest makes repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"mcp-servers/mcp-tasks/internal/quality/project/projecttest"
)

// New makes a repository on the branch main, with the files as its first commit.
func New(t testing.TB, files projecttest.Files) string {
	t.Helper()
	root := projecttest.New(t, files)
	Run(t, root, "init", "--quiet", "--initial-branch=main")
	Commit(t, root, nil)
	return root
}

// Commit writes the files, commits every change, and gives the commit's id.
func Commit(t testing.TB, root string, files projecttest.Files) string {
	t.Helper()
	projecttest.Write(t, root, files)
	Run(t, root, "add", "--all")
	Run(t, root, "commit", "--quiet", "--allow-empty", "--message", "A commit")
	return Run(t, root, "rev-parse", "HEAD")
}

// Command prepares a git command that reads none of the user's settings.
func Command(dir string, args ...string) *exec.Cmd {
	identity := []string{"-c", "user.name=test", "-c", "user.email=test@example.com"}
	cmd := exec.Command("git", append(identity, args...)...) //nolint:gosec // the test's own arguments
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// Run runs a git command that must succeed, and gives its output.
func Run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	output, err := Command(dir, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
