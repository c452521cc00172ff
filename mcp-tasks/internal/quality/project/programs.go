package project

import (
	"os"
	"path"
	"path/filepath"
	"slices"
)

// ProgramDirs lists the folders in which the project's package managers put programs, for a folder of the project,
// nearest first. A linked work tree has none until they are installed there, so the main work tree's follow.
func (t Tree) ProgramDirs(dir string) []string {
	var dirs []string
	for _, root := range []string{t.root, t.mainRoot} {
		for folder, child := dir, ""; root != "" && folder != child; folder, child = path.Dir(folder), folder {
			for _, bin := range []string{"vendor/bin", "node_modules/.bin", ".venv/bin", ".venv/Scripts"} {
				dirs = append(dirs, filepath.Join(root, folder, bin))
			}
		}
	}
	return dirs
}

// CommandDirs lists the program folders that exist, for a command in the root. It leaves out the main work tree's
// vendor/bin, whose programs load that tree's classes and so would test the wrong code.
func (t Tree) CommandDirs() []string {
	return slices.DeleteFunc(t.ProgramDirs("."), func(dir string) bool {
		_, err := os.Stat(dir)
		return err != nil || dir == filepath.Join(t.mainRoot, "vendor/bin")
	})
}

// Main gives the project in the repository's main work tree, if this is a linked one.
func (t Tree) Main() (Tree, bool) { return Tree{root: t.mainRoot}, t.mainRoot != "" }

// Copy gives the tree for a copy of the project's files in another folder.
func (t Tree) Copy(root string) (Tree, error) {
	copied, err := Open(root)
	copied.mainRoot = t.mainRoot
	return copied, err
}
