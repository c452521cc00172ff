package project

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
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

// PythonPath lists the folders that Python must search first, for a command that runs in dir. A .venv into which the
// project was installed as editable points at the sources beside it, so a command in another work tree,
// or in a copy, would test those in place of its own.
func (t Tree) PythonPath(dir string) (folders []string) {
	owner := t.owner(".venv")
	if owner.root == dir {
		return nil
	}
	for _, file := range owner.glob(".venv/lib/*/site-packages/*.pth", ".venv/Lib/site-packages/*.pth") {
		text, _ := owner.ReadText(file)
		for line := range strings.Lines(string(text)) {
			source, _ := filepath.EvalSymlinks(strings.TrimSpace(line))
			if inside, ok := owner.Rel(source); ok && !IsForeign(path.Join(inside, "any")) {
				folders = append(folders, filepath.Join(dir, inside))
			} else if strings.HasPrefix(line, "import __editable__") { // setuptools, for packages at the root
				folders = append(folders, dir)
			}
		}
	}
	return folders
}

// owner gives the work tree whose folder of packages this one uses: itself if it has one, else the main one.
func (t Tree) owner(folder string) Tree {
	if _, err := os.Stat(t.Abs(folder)); err != nil && t.mainRoot != "" {
		return Tree{root: t.mainRoot}
	}
	return t
}

func (t Tree) glob(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(t.root), pattern) // Only a malformed pattern fails.
		names = append(names, found...)
	}
	return names
}
