// Package workshop sets up a git repository in which `mcp-tasks work` can run, for the demo, the benchmark and
// the soak.
package workshop

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcp-servers/shared/dev/testkit"
)

// Workshop is a repository with a trusted configuration and an embedded store. After its first error, which is kept
// in Err, every further step does nothing.
type Workshop struct {
	// Root is the user's work tree.
	Root string
	Err  error

	dir, binary string
}

// New commits the files in a new repository under dir, and trusts its configuration.
func New(dir, binary string, files map[string]string) *Workshop {
	w := &Workshop{Root: filepath.Join(dir, "project"), dir: dir, binary: binary}
	for name, text := range files {
		w.write(filepath.Join(w.Root, name), text)
	}
	w.Git("init", "--quiet", "--initial-branch=main")
	w.Git("config", "user.name", "test")
	w.Git("config", "user.email", "test@example.com")
	w.Git("add", "--all")
	w.Git("-c", "gc.auto=0", "commit", "--quiet", "--message", "Start")
	w.Tasks("trust")
	return w
}

func (w *Workshop) write(path, text string) {
	w.Err = cmp.Or(w.Err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// Plan imports a Markdown checklist.
func (w *Workshop) Plan(checklist string) string {
	path := filepath.Join(w.dir, "TODO.md")
	w.write(path, checklist)
	return w.Tasks("import", path)
}

// Run runs a program in a folder, without the user's settings, and gives its output.
func (w *Workshop) Run(dir, program string, args ...string) string {
	if w.Err != nil {
		return ""
	}
	command := exec.Command(program, args...) //nolint:gosec // the caller's own arguments
	command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir}
	output, err := command.CombinedOutput()
	if err != nil {
		w.Err = fmt.Errorf("%s %q: %w: %.2000s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// Git runs git in the user's work tree.
func (w *Workshop) Git(args ...string) string { return w.Run(w.Root, "git", args...) }

// Tasks runs mcp-tasks there.
func (w *Workshop) Tasks(args ...string) string { return w.Run(w.Root, w.binary, args...) }

// Start starts mcp-tasks there. The caller reads its output, and closes it.
func (w *Workshop) Start(args ...string) (*testkit.Process, error) {
	return testkit.Spawn(w.binary, testkit.Options{Dir: w.Root, Args: args, Env: []string{"HOME=" + w.dir}})
}

// Finish waits for a process from Start, and gives its exit code.
func Finish(process *testkit.Process) int {
	_, _ = io.Copy(io.Discard, process.Stdout)
	defer process.Close()
	return process.Wait()
}
