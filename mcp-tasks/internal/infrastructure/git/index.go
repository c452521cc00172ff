package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/process"
)

// InCommitHook reports whether git started this process, through a hook, while it makes a commit.
func InCommitHook() bool { return os.Getenv("GIT_INDEX_FILE") != "" }

// StagedTree gives the tree that a commit would have now. In a hook it reads the index that git names,
// since git commit -a and git commit FILE use one of their own.
func (r Repo) StagedTree(ctx context.Context) (string, error) {
	file := filepath.Join(r.GitDir, "index")
	if InCommitHook() {
		if file = os.Getenv("GIT_INDEX_FILE"); !filepath.IsAbs(file) {
			file = filepath.Join(r.Top, file)
		}
	}
	index, err := copyIndex(file)
	if err != nil {
		return "", err
	}
	defer index.remove()
	return output(ctx, index.command(r.Top, "write-tree"))
}

// Revert gives a tree with the files that changed from one tree to another put back as they were in the first.
func (r Repo) Revert(ctx context.Context, tree, from, to string) (string, error) {
	if tree == to {
		return from, nil
	}
	changes, err := r.Whole().Changes(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return tree, err
	}
	var removed, restored []string
	for _, change := range changes {
		if change.New.ID != "" {
			removed = append(removed, "0 "+change.New.ID+"\t"+change.Path)
		}
		if change.Old.ID != "" {
			restored = append(restored, change.Old.Mode+" "+change.Old.ID+"\t"+cmp.Or(change.From, change.Path))
		}
	}
	index, err := r.indexOf(ctx, tree)
	if err != nil {
		return "", err
	}
	defer index.remove()
	if err := index.set(ctx, r.Top, append(removed, restored...)); err != nil {
		return "", err
	}
	return output(ctx, index.command(r.Top, "write-tree"))
}

// Export writes the files of a tree into a folder outside the work tree. So that programs can run there,
// it links to the work tree's submodules and to what git ignores, such as installed packages.
func (r Repo) Export(ctx context.Context, tree, folder string) error {
	index, err := r.indexOf(ctx, tree)
	if err != nil {
		return err
	}
	defer index.remove()
	prefix := "--prefix=" + filepath.ToSlash(folder) + "/"
	if _, err := output(ctx, index.command(r.Top, "checkout-index", "--all", prefix)); err != nil {
		return err
	}
	linked, err := r.Whole().Ignored(ctx)
	if err != nil {
		return err
	}
	entries, err := output(ctx, index.command(r.Top, "ls-files", "-z", "--stage"))
	for _, entry := range Records(entries) {
		if details, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(details, linkMode) {
			_ = os.Remove(filepath.Join(folder, name)) // Git made an empty folder for the submodule.
			linked = append(linked, name)
		}
	}
	for _, name := range linked {
		// This fails where the tree lacks the folder around the link, which is then of no use.
		_ = os.Symlink(filepath.Join(r.Top, name), filepath.Join(folder, name))
	}
	return err
}

// privateIndex is the path of an index in a temporary folder. Working on one leaves the user's own alone.
type privateIndex string

func newIndex() (privateIndex, error) {
	folder, err := os.MkdirTemp("", "mcp-tasks-index-")
	return privateIndex(filepath.Join(folder, "index")), err
}

func (r Repo) indexOf(ctx context.Context, tree string) (privateIndex, error) {
	index, err := newIndex()
	if err != nil {
		return "", err
	}
	if _, err = output(ctx, index.command(r.Top, "read-tree", tree)); err != nil {
		index.remove()
	}
	return index, err
}

// copyIndex keeps the file's time, by which git tells which of the entries may be out of date.
func copyIndex(file string) (privateIndex, error) {
	index, err := newIndex()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(file) //nolint:gosec // git's own file
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil // Nothing was ever added.
	}
	var content []byte
	if err == nil {
		content, err = os.ReadFile(file) //nolint:gosec // git's own file
	}
	if err == nil {
		err = os.WriteFile(string(index), content, 0o600) //nolint:gosec // a temporary folder of our own
	}
	if err == nil {
		err = os.Chtimes(string(index), info.ModTime(), info.ModTime())
	}
	if err != nil {
		index.remove()
	}
	return index, err
}

func (i privateIndex) remove() {
	_ = os.RemoveAll(filepath.Dir(string(i))) //nolint:gosec // a temporary folder of our own
}

func (i privateIndex) command(dir string, args ...string) process.Command {
	cmd := command(dir, args...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+string(i))
	return cmd
}

// set takes entries of the form "MODE ID\tPATH". The mode 0 removes the path.
func (i privateIndex) set(ctx context.Context, dir string, entries []string) error {
	return i.update(ctx, dir, entries, "--add", "--replace", "-z", "--index-info")
}

func (i privateIndex) update(ctx context.Context, dir string, entries []string, options ...string) error {
	if len(entries) == 0 {
		return nil
	}
	cmd := i.command(dir, append([]string{"update-index"}, options...)...)
	cmd.Stdin = strings.NewReader(terminated(entries))
	_, err := output(ctx, cmd)
	return err
}

// draft is a copy of the work tree's index, with a git that waits to be told which files to read from disk.
type draft struct {
	privateIndex
	paths *io.PipeWriter
	ended chan error
}

func (r Repo) startDraft(ctx context.Context) (*draft, error) {
	index, err := copyIndex(filepath.Join(r.GitDir, "index"))
	if err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	d := &draft{index, writer, make(chan error)}
	cmd := index.command(r.Top, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	cmd.Stdin = reader
	go func() {
		_, err := output(ctx, cmd)
		_ = reader.Close() // This ends a write that git did not read.
		d.ended <- err
	}()
	return d, nil
}

// copyFiles must be called, and only once.
func (d *draft) copyFiles(paths []string) error {
	go func() {
		_, err := io.WriteString(d.paths, terminated(paths))
		d.paths.CloseWithError(err)
	}()
	return <-d.ended
}

// terminated joins records for a command that is given -z.
func terminated(records []string) string {
	return strings.Join(slices.Concat(records, []string{""}), "\x00")
}
