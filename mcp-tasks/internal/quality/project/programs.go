package project

import (
	"path"
	"path/filepath"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// ProgramDirs lists the folders in which the project's package managers put programs, for a folder of the project,
// nearest first. A linked work tree has none until they are installed there, so the main work tree's follow.
func (t Tree) ProgramDirs(dir string) []string {
	var dirs []string
	for _, root := range []string{t.root, t.MainRoot()} {
		for folder, child := dir, ""; root != "" && folder != child; folder, child = path.Dir(folder), folder {
			for _, bin := range []string{"vendor/bin", "node_modules/.bin", ".venv/bin", ".venv/Scripts"} {
				dirs = append(dirs, filepath.Join(root, folder, bin))
			}
		}
	}
	return dirs
}

// MainRoot is the project's root in the repository's main work tree, or "" unless this is a linked work tree.
func (t Tree) MainRoot() string {
	if repo, found := git.Find(t.root); found {
		return repo.MainDir()
	}
	return ""
}
