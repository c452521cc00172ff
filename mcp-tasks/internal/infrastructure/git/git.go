// Package git asks the user's own git about a work tree. Nothing here changes the user's branch, index or files,
// unless a caller of Run asks for it.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
)

// Repo is a folder in a work tree.
type Repo struct {
	// Dir is the folder itself, and Top the work tree that holds it. Both are free of symbolic links.
	Dir, Top string
	// GitDir belongs to this work tree alone. CommonDir is shared by all work trees of the repository.
	GitDir, CommonDir string
}

// Find gives the work tree around a folder, without starting git. It stops below the home folder,
// which may be a repository of dotfiles.
func Find(dir string) (Repo, bool) {
	if dir == "" {
		return Repo{}, false
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Repo{}, false
	}
	home, _ := os.UserHomeDir()
	for top, child := dir, ""; top != child && (top == dir || top != home); top, child = filepath.Dir(top), top {
		gitDir := filepath.Join(top, ".git")
		if info, err := os.Stat(gitDir); err != nil {
			continue
		} else if !info.IsDir() {
			gitDir = readPath(gitDir, "gitdir:")
		}
		commonDir := cmp.Or(readPath(filepath.Join(gitDir, "commondir"), ""), gitDir)
		_, err := os.Stat(filepath.Join(gitDir, "HEAD"))
		return Repo{Dir: dir, Top: top, GitDir: gitDir, CommonDir: commonDir}, gitDir != "" && err == nil
	}
	return Repo{}, false
}

// readPath gives the folder that one of git's small files names, or "".
func readPath(file, prefix string) string {
	content, err := os.ReadFile(file) //nolint:gosec // git's own file in the user's project
	if err != nil {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// Prefix is the path from the top of the work tree to the folder: "." for the top itself.
func (r Repo) Prefix() string {
	prefix, _ := filepath.Rel(r.Top, r.Dir)
	return filepath.ToSlash(prefix)
}

// IsLinked reports whether the work tree was added to its repository with git worktree.
func (r Repo) IsLinked() bool { return r.GitDir != r.CommonDir }

// Whole gives the top of the work tree.
func (r Repo) Whole() Repo {
	r.Dir = r.Top
	return r
}

// MainDir is the same folder in the repository's main work tree, or "" if there is no other than this one.
func (r Repo) MainDir() string {
	if !r.IsLinked() || filepath.Base(r.CommonDir) != ".git" {
		return ""
	}
	return filepath.Join(filepath.Dir(r.CommonDir), r.Prefix())
}

// Error is a git command that ended with an exit code other than 0.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s exited with code %d: %.1000s", e.Command, e.ExitCode, e.Stderr)
}

// ExitedWith reports whether err is git's exit with the given code.
func ExitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run runs git in a folder, and gives its output without the last line break, even if it failed.
// Git runs no hook, never prompts, and does not see the server's settings.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	return output(ctx, command(dir, args...))
}

// Feed is Run with a text on git's standard input.
func Feed(ctx context.Context, dir, input string, args ...string) (string, error) {
	cmd := command(dir, args...)
	cmd.Stdin = strings.NewReader(input)
	return output(ctx, cmd)
}

// settings keep git from starting programs that the repository names, and from changing or refusing what it reads.
var settings = []string{
	"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.safecrlf=false",
	"-c", "core.splitIndex=false", "-c", "core.quotePath=false", "-c", "maintenance.auto=false",
}

func command(dir string, args ...string) process.Command {
	return process.Command{
		Dir: dir, Program: "git", Args: append(settings[:len(settings):len(settings)], args...),
		Env: append(process.UserEnvironment(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0"),
	}
}

func output(ctx context.Context, cmd process.Command) (string, error) {
	result, err := cmd.Capture(ctx)
	return strings.TrimSuffix(string(result.Stdout), "\n"), failure(cmd, result.ExitCode, string(result.Stderr), err)
}

func failure(cmd process.Command, code int, stderr string, err error) error {
	name := cmd.Args[len(settings)]
	switch {
	case err != nil:
		return fmt.Errorf("git %s in %s: %w", name, cmd.Dir, err)
	case code != 0:
		return &Error{Command: name, ExitCode: code, Stderr: strings.TrimSpace(stderr)}
	}
	return nil
}

// Records splits the output of a command that was given -z.
func Records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// TreeOf gives the id of the tree of a commit, branch, tag or tree, or "" if the repository has none of that name.
func (r Repo) TreeOf(ctx context.Context, name string) (string, error) {
	id, err := Run(ctx, r.Dir, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{tree}")
	if ExitedWith(err, 1) {
		return "", nil
	}
	return id, err
}

// ForkPoint gives the last commit that a branch shares with HEAD, or else the name as it is.
func (r Repo) ForkPoint(ctx context.Context, name string) string {
	if shared, err := Run(ctx, r.Dir, "merge-base", "--end-of-options", name, "HEAD"); err == nil {
		return shared
	}
	return name
}

// EmptyTree gives the id of the tree without files, which stands for HEAD before the first commit.
func (r Repo) EmptyTree(ctx context.Context) (string, error) {
	return Run(ctx, r.Dir, "hash-object", "-t", "tree", "--stdin")
}

// Contains reports whether a commit is HEAD or one of its ancestors. A commit that the repository lacks is not.
func (r Repo) Contains(ctx context.Context, commit string) bool {
	_, err := Run(ctx, r.Dir, "merge-base", "--is-ancestor", "--end-of-options", commit, "HEAD")
	return err == nil
}

// Ignores reports whether git would refuse to add a file.
func (r Repo) Ignores(ctx context.Context, path string) bool {
	_, err := Run(ctx, r.Dir, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// Ignored lists the files and folders under the repository's folder that git ignores. It names a folder that is
// ignored as a whole without its content.
func (r Repo) Ignored(ctx context.Context) ([]string, error) {
	return listUntracked(ctx, r.Dir, "--ignored", "--directory")
}

// Unwatched lists what may change without git noticing, apart from what it ignores: the files that are marked
// assume-unchanged or skip-worktree, and the folders of submodules and of other repositories.
func (r Repo) Unwatched(ctx context.Context) (paths []string, err error) {
	listed, err := listUntracked(ctx, r.Dir, "-v", "--stage")
	for _, record := range listed {
		tag, rest, _ := strings.Cut(record, " ")
		entry, name, _ := strings.Cut(rest, "\t")
		switch {
		case tag == "?":
			if strings.HasSuffix(rest, "/") {
				paths = append(paths, rest)
			}
		case tag == "S" || tag == strings.ToLower(tag) || strings.HasPrefix(entry, linkMode):
			paths = append(paths, name)
		}
	}
	return paths, err
}

// HasPath reports whether a tree or commit holds a file or folder.
func (r Repo) HasPath(ctx context.Context, tree, path string) bool {
	_, err := Run(ctx, r.Dir, "rev-parse", "--quiet", "--verify", tree+":./"+path)
	return err == nil
}

// literals keep git from reading paths as patterns.
func literals(paths []string) (pathspecs []string) {
	for _, path := range paths {
		pathspecs = append(pathspecs, ":(literal)"+path)
	}
	return pathspecs
}
