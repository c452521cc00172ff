package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/encoding/unicode"
)

// MaxFileBytes is the size of the largest text file that a scan reads.
const MaxFileBytes = 16 << 20

// firstReadBytes holds most source files whole, and little of a binary one.
const firstReadBytes = 64 << 10

// Visitor receives the files of a scan, from several goroutines at once.
type Visitor struct {
	// Enters chooses the folders to look into.
	Enters func(dir string) bool
	// File gets each file's path, and a function that reads it. That gives nil for a binary file,
	// and otherwise text that is valid until File returns.
	File func(path string, read func() ([]byte, error))
	// Unlisted gets each folder that couldn't be listed.
	Unlisted func(dir string, err error)
}

// foreign reports whether a folder holds what isn't the project's own source.
func foreign(name string) bool {
	return name == ".git" || name == "vendor" || name == "node_modules" || name == ".mcp-tasks"
}

// Scan visits the given files, and the files under the given folders. It follows a symbolic link
// only to a file inside the root.
func (t Tree) Scan(ctx context.Context, paths []string, visitor Visitor) error {
	const batchSize = 64 // a file is read faster than it is handed to another goroutine
	batches := make(chan []string, 64)
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			var file string
			buffer := make([]byte, 0, firstReadBytes)
			read := func() ([]byte, error) { return readText(t.root+string(filepath.Separator)+file, &buffer) }
			for batch := range batches {
				for _, file = range batch {
					if ctx.Err() == nil {
						visitor.File(file, read)
					}
				}
			}
		})
	}
	var batch []string
	t.walk(ctx, paths, visitor, func(file string) {
		if batch = append(batch, file); len(batch) == batchSize {
			batches <- batch
			batch = make([]string, 0, batchSize)
		}
	})
	batches <- batch
	close(batches)
	workers.Wait()
	return ctx.Err()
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
	for len(folders) > 0 && ctx.Err() == nil {
		dir := folders[len(folders)-1]
		folders = folders[:len(folders)-1]
		entries, err := os.ReadDir(t.Abs(dir))
		if err != nil {
			visitor.Unlisted(dir, withoutPath(err))
		}
		parent := strings.TrimPrefix(dir+"/", "./")
		for _, entry := range entries {
			switch child := parent + entry.Name(); {
			case foreign(entry.Name()) && (entry.IsDir() || entry.Name() == ".git"): // a work tree's .git is a file
			case entry.IsDir() && visitor.Enters(child):
				folders = append(folders, child)
			case entry.Type().IsRegular(), entry.Type()&fs.ModeSymlink != 0 && t.IsFile(child):
				found(child)
			}
		}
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

func readText(name string, buffer *[]byte) ([]byte, error) {
	// An os.File costs more system calls and a finalizer, enough to fall behind grep.
	file, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.EINTR) {
		return readText(name, buffer)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = syscall.Close(file) }()
	for content := (*buffer)[:0]; ; {
		if len(content) == cap(content) {
			content = slices.Grow(content, 3*len(content))
		}
		n, err := syscall.Read(file, content[len(content):min(cap(content), 2*len(content)+firstReadBytes)])
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if err != nil {
			return nil, err
		}
		content = content[:len(content)+n]
		*buffer = content
		utf16 := bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
		switch {
		case !utf16 && n > 0 && bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0: // git's test for a binary file
			return nil, nil
		case len(content) > MaxFileBytes:
			return nil, fmt.Errorf("it is larger than %d MB", MaxFileBytes>>20)
		case n == 0 && utf16:
			return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(content)
		case n == 0:
			return bytes.TrimPrefix(content, []byte("\xef\xbb\xbf")), nil
		}
	}
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
