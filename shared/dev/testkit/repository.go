package testkit

import (
	"fmt"
	"os"
	"os/exec"
)

// GitCommand prepares a git command that reads none of the user's settings.
func GitCommand(dir string, args ...string) *exec.Cmd {
	cmd := command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

// CommitAll commits every file in a folder, which it makes a repository first if it is none.
func CommitAll(dir string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"}, {"add", "--all"},
		{"-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "A commit"},
	} {
		if output, err := GitCommand(dir, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, output)
		}
	}
	return nil
}
