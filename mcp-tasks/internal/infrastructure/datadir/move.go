package datadir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// strayPrefix starts the name of a data folder that arrived after this one was in use.
const strayPrefix = "second-store-"

// MoveFrom takes over the data folder at a former place, if there is one. If this folder is in use already,
// the former one is put inside it, and Strays lists it.
//
// The move is one rename, so it is atomic among processes that start together. One that still has the database open
// keeps the very same files, so what it has committed is kept, and its next write is refused.
func (d Dir) MoveFrom(former string) error {
	info, err := os.Lstat(former)
	if err != nil {
		return nil //nolint:nilerr // What can't be seen can't be moved.
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return d.followLink(former)
	}
	err = os.Rename(former, string(d))
	if errors.Is(err, fs.ErrExist) {
		err = os.Rename(former, filepath.Join(string(d), fmt.Sprint(strayPrefix, time.Now().UnixNano())))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = os.Remove(filepath.Dir(former)) // It stays if it holds anything else.
	return nil
}

// followLink leaves the data where the user's own link has put it.
func (d Dir) followLink(link string) error {
	target, err := filepath.EvalSymlinks(link)
	if err == nil {
		err = os.Symlink(target, string(d))
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Strays lists the stores that MoveFrom has put inside this folder, and whose tasks a project has yet to take over.
func (d Dir) Strays(project string) []Dir {
	var strays []Dir
	found, _ := fs.Glob(os.DirFS(string(d)), strayPrefix+"*/tasks.db") // The pattern is valid.
	for _, database := range found {
		stray := Dir(filepath.Join(string(d), filepath.Dir(database)))
		if _, err := os.Stat(stray.mergeMark(project)); err != nil {
			strays = append(strays, stray)
		}
	}
	return strays
}

// MarkMerged takes this folder off a project's Strays. Its files stay.
func (d Dir) MarkMerged(project string) error { return createNew(d.mergeMark(project), project) }

func (d Dir) mergeMark(project string) string {
	return filepath.Join(string(d), fmt.Sprintf("merged-%x", sha256.Sum256([]byte(project))))
}
