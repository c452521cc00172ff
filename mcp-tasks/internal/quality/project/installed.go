package project

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// installRecords match what pip, uv, npm, pnpm, Yarn and Composer write when they install a package.
var installRecords = []string{
	".venv/lib/*/site-packages/*.dist-info", ".venv/Lib/site-packages/*.dist-info",
	"node_modules/.package-lock.json", "node_modules/.modules.yaml", "node_modules/.yarn-*",
	"vendor/composer/installed.json",
}

// Fingerprint sums up what a command's result depends on although git ignores it: the installed packages,
// the .env files, and any other files that are given. Work trees that have the same of these get the same sum.
func (t Tree) Fingerprint(files []string) string {
	sum := sha256.New()
	add := func(tree Tree, names []string) {
		for _, name := range names {
			var content []byte
			if info, err := os.Stat(tree.Abs(name)); err == nil && info.Mode().IsRegular() {
				content, _ = os.ReadFile(tree.Abs(name)) // A file that can't be read counts as empty.
			}
			_, _ = fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(content))
		}
	}
	add(t, slices.Concat(files, t.glob(".env*")))
	for _, record := range installRecords {
		folder, _, _ := strings.Cut(record, "/")
		owner := t.owner(folder)
		add(owner, owner.glob(record))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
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
