package git

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// StampAll is Stamp for a file, or for a folder with the files in it. It leaves out Python's caches, git's own folders,
// other work trees and the skipped folders, and is "" if that leaves no file. It counts the entries off a budget. If
// that ends below zero, it has given up. If a work tree is given, it follows the links to folders outside that, such as
// `npm link` makes.
func StampAll(path string, budget *int, workTree string, skipped ...string) string {
	path = filepath.Clean(path)
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return Stamp(path)
	}
	var files []string
	target, _ := filepath.EvalSymlinks(path)
	covered := []string{workTree, target}
	leadsOut := func(link string) bool {
		target, err := filepath.EvalSymlinks(link)
		if err != nil || slices.ContainsFunc(covered, func(folder string) bool { return isWithin(target, folder) }) {
			return false
		}
		covered = append(covered, target)
		info, err := os.Stat(target)
		return err == nil && info.IsDir()
	}
	for folders := []string{path}; len(folders) > 0 && *budget >= 0; folders = folders[1:] {
		name := filepath.Base(folders[0])
		if name == "__pycache__" || name == ".git" || slices.Contains(skipped, folders[0]) ||
			isLinkedWorkTree(folders[0]) {
			continue
		}
		for _, entry := range firstEntries(folders[0], *budget+1) {
			*budget--
			inner := filepath.Join(folders[0], entry.Name())
			if entry.IsDir() || workTree != "" && entry.Type()&os.ModeSymlink != 0 && leadsOut(inner) {
				folders = append(folders, inner)
			} else {
				files = append(files, inner)
			}
		}
	}
	if len(files) == 0 || *budget < 0 {
		return ""
	}
	sum := sha256.New()
	for _, file := range files {
		_, _ = fmt.Fprintln(sum, file[len(path):], Stamp(file))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func isWithin(path, folder string) bool {
	return strings.HasPrefix(path+string(filepath.Separator), folder+string(filepath.Separator))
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
