// Package project reads the files of the project that is being checked. Paths that it takes and
// gives are slash-separated and relative to the root, and none leads outside it.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/shared/contracts"
)

// Tree is a project's root folder.
type Tree struct {
	root string
	// mainRoot is the project's root in the repository's main work tree, or "" unless this is a linked one.
	mainRoot string
}

// Open finds the root, through symbolic links.
func Open(root string) (Tree, error) {
	if root == "" {
		return Tree{}, contracts.Errorf(contracts.Unavailable,
			"there is no project folder to check; set MCP_TASKS_ROOT")
	}
	resolved, err := filepath.Abs(root)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil {
		return Tree{}, contracts.Errorf(contracts.Unavailable,
			"the project folder can't be opened: %w; check MCP_TASKS_ROOT", err)
	}
	tree := Tree{root: resolved}
	if repo, found := git.Find(resolved); found {
		tree.mainRoot = repo.MainDir()
	}
	return tree, nil
}

// Abs gives a path as the operating system spells it.
func (t Tree) Abs(path string) string { return filepath.Join(t.root, filepath.FromSlash(path)) }

// Rel is the reverse of Abs. It reports false for a path outside the root.
func (t Tree) Rel(abs string) (string, bool) {
	rel, err := filepath.Rel(t.root, abs)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Resolve turns a path as a caller wrote it into the path of an existing file or folder; "" is the
// root, which comes back as ".". A leading slash may mean the root, as it does in a contract.
func (t Tree) Resolve(given string) (string, error) {
	written := filepath.FromSlash(strings.ReplaceAll(given, `\`, "/"))
	target, err := filepath.EvalSymlinks(t.Abs(written))
	if filepath.IsAbs(written) {
		if absolute, absoluteErr := filepath.EvalSymlinks(written); absoluteErr == nil {
			if _, inside := t.Rel(absolute); inside || err != nil {
				target, err = absolute, nil
			}
		}
	}
	if err != nil {
		target = t.Abs(written)
	}
	path, inside := t.Rel(target)
	switch {
	case !inside:
		return "", contracts.Errorf(contracts.Denied,
			"path %q leads outside the project's root %s; give a path inside it, or change MCP_TASKS_ROOT",
			given, t.root)
	case errors.Is(err, fs.ErrNotExist):
		return "", contracts.Errorf(contracts.NotFound,
			"path %q doesn't exist under the project's root %s", given, t.root)
	case err != nil:
		return "", contracts.Errorf(contracts.Invalid, "path %q can't be opened: %w", given, err)
	}
	return path, nil
}

// IsDir reports whether a path is a folder inside the root.
func (t Tree) IsDir(path string) bool {
	info := t.stat(path)
	return info != nil && info.IsDir()
}

// IsFile reports whether a path is a regular file inside the root.
func (t Tree) IsFile(path string) bool {
	info := t.stat(path)
	return info != nil && info.Mode().IsRegular()
}

func (t Tree) stat(path string) fs.FileInfo {
	target, err := filepath.EvalSymlinks(t.Abs(path))
	if _, inside := t.Rel(target); err != nil || !inside {
		return nil
	}
	info, _ := os.Stat(target)
	return info
}
