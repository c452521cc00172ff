package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/contracts"
)

// Visitor receives the files of a scan, from several goroutines at once.
type Visitor struct {
	// Enters chooses the folders to look into.
	Enters func(dir string) bool
	// File gets each file's path, and a function that reads it as a TextReader does.
	// The text is valid until File returns.
	File func(ctx context.Context, path string, read func() ([]byte, error))
	// Unlisted gets each folder that couldn't be listed.
	Unlisted func(dir string, err error)
}

// foreignFolders hold what isn't the project's own source, whether or not git ignores them.
var foreignFolders = []string{".git", ".mcp-tasks", ".venv", "node_modules", "vendor"}

// IsForeign reports whether a file lies in a folder that a scan never enters.
func IsForeign(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(foreignFolders, folder)
	})
}

// Scan visits the given files, and the files under the given folders. Below those it leaves out what git ignores
// and other work trees, and follows a symbolic link only to a file inside the root.
// When ctx ends, Scan returns without waiting for the visitor.
func (t Tree) Scan(ctx context.Context, paths []string, visitor Visitor) error {
	files := make(chan string, 1024)
	var workers sync.WaitGroup
	workers.Go(func() {
		defer close(files)
		t.walk(ctx, paths, visitor, func(file string) { files <- file })
	})
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var reader TextReader
			for file := range files {
				if ctx.Err() == nil {
					visitor.File(ctx, file, func() ([]byte, error) { return reader.readFile(t.Abs(file)) })
				}
			}
		})
	}
	done := make(chan struct{})
	go func() {
		workers.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Sources lists the files at or under a path that the project's linters should see, in order.
// It leaves out what Scan does, and hidden folders.
func (t Tree) Sources(ctx context.Context, under string) ([]string, error) {
	return t.list(ctx, under, func(dir string) bool { return path.Base(dir)[0] != '.' })
}

func (t Tree) list(ctx context.Context, under string, enters func(dir string) bool) (files []string, err error) {
	unlisted := func(dir string, cause error) {
		err = contracts.Errorf(contracts.Failed,
			"the folder %s can't be read: %w; fix that, have git ignore it, or check another path", dir, cause)
	}
	found := func(file string) { files = append(files, file) }
	t.walk(ctx, []string{under}, Visitor{Enters: enters, Unlisted: unlisted}, found)
	slices.Sort(files)
	return files, errors.Join(err, ctx.Err())
}

func (t Tree) walk(ctx context.Context, paths []string, visitor Visitor, found func(file string)) {
	var folders []string
	for _, start := range outermost(paths) {
		if info := t.stat(start); info != nil && info.IsDir() {
			folders = append(folders, start)
		} else if info != nil && info.Mode().IsRegular() {
			found(start)
		}
	}
	ignored := map[string]bool{}
	if repo, inRepository := git.Find(t.root); inRepository && len(folders) > 0 {
		addIgnored(ctx, ignored, repo, ".")
	}
	for len(folders) > 0 && ctx.Err() == nil {
		dir := folders[len(folders)-1]
		folders = folders[:len(folders)-1]
		entries, err := os.ReadDir(t.Abs(dir))
		if err != nil {
			visitor.Unlisted(dir, withoutPath(err))
		}
		if dir != "." && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == ".git" }) {
			inner, isRepository := git.Find(t.Abs(dir))
			if isRepository && inner.IsLinked() && !slices.Contains(paths, dir) {
				continue
			} else if isRepository {
				addIgnored(ctx, ignored, inner, dir)
			}
		}
		parent := strings.TrimPrefix(dir+"/", "./")
		for _, entry := range entries {
			switch child := parent + entry.Name(); {
			case ignored[child], entry.Name() == ".git":
			case entry.IsDir() && !slices.Contains(foreignFolders, entry.Name()) && visitor.Enters(child):
				folders = append(folders, child)
			case entry.Type().IsRegular(), entry.Type()&fs.ModeSymlink != 0 && t.IsFile(child):
				found(child)
			}
		}
	}
}

// addIgnored notes what git ignores in a repository that lies at dir.
// Without git's answer, more files are checked and none is missed.
func addIgnored(ctx context.Context, ignored map[string]bool, repo git.Repo, dir string) {
	names, _ := repo.Ignored(ctx)
	for _, name := range names {
		ignored[path.Join(dir, name)] = true
	}
}

// outermost drops the paths that repeat another or lie under it, so that no file is visited twice.
func outermost(paths []string) []string {
	paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	return slices.DeleteFunc(slices.Clone(paths), func(inner string) bool {
		for inner != "." {
			inner = path.Dir(inner)
			if _, found := slices.BinarySearch(paths, inner); found {
				return true
			}
		}
		return false
	})
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
