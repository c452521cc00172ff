package git

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Stamp changes whenever a file does. It is "" if there is none.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		info, err = os.Lstat(path) // It may be a broken link.
	}
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.Mode(), info.ModTime().UnixNano())
}

// StampAll is Stamp for a file, or for a folder with the files in it. It looks at no more than limit entries, those
// nearest the top, where installers and build tools keep their records. It leaves out Python's caches, other work
// trees and the skipped folders, and is "" if that leaves no file.
func StampAll(path string, limit int, skipped ...string) string {
	path = filepath.Clean(path)
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return Stamp(path)
	}
	sum, files := sha256.New(), 0
	for folders := []string{path}; len(folders) > 0 && limit > 0; folders = folders[1:] {
		if filepath.Base(folders[0]) == "__pycache__" || slices.Contains(skipped, folders[0]) ||
			isLinkedWorkTree(folders[0]) {
			continue
		}
		for _, entry := range firstEntries(folders[0], limit) {
			limit--
			if inner := filepath.Join(folders[0], entry.Name()); entry.IsDir() {
				folders = append(folders, inner)
			} else {
				files++
				_, _ = fmt.Fprintln(sum, inner[len(path):], Stamp(inner))
			}
		}
	}
	if files == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// firstEntries gives none for a folder that can't be read.
func firstEntries(path string, limit int) []os.DirEntry {
	folder, err := os.Open(path) //nolint:gosec // a folder of the user's project
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }()
	entries, _ := folder.ReadDir(limit)
	return entries
}

func isLinkedWorkTree(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	repo, found := Find(dir)
	return found && repo.IsLinked()
}
