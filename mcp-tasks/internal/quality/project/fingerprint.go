package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// Fingerprint sums up the contents of some files. One that can't be read counts as empty.
func (t Tree) Fingerprint(files []string) string {
	sum := sha256.New()
	for _, name := range files {
		var content []byte
		if info, err := os.Stat(t.Abs(name)); err == nil && info.Mode().IsRegular() {
			content, _ = os.ReadFile(t.Abs(name))
		}
		_, _ = fmt.Fprintf(sum, "%q %x\n", name, sha256.Sum256(content))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// IgnoredFingerprint sums up the sizes and times of the files that git ignores in the whole work tree, and of the
// packages that it borrows from the main one. It leaves out other work trees and our own data. It is "" if git fails,
// or if the folders have more entries than the limit.
func (t Tree) IgnoredFingerprint(ctx context.Context, repo git.Repo, dataDir string, limit int) string {
	names, err := repo.Whole().Ignored(ctx)
	paths := map[string]string{}
	for _, name := range names {
		paths[path.Clean(name)] = filepath.Join(repo.Top, name)
	}
	for _, folder := range []string{".venv", "node_modules"} {
		paths[path.Join(repo.Prefix(), folder)] = t.owner(folder).Abs(folder)
	}
	dataDir, _ = filepath.EvalSymlinks(dataDir)
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if stamp := git.StampAll(paths[name], &limit, dataDir); stamp != "" && filepath.Dir(paths[name]) != dataDir {
			_, _ = fmt.Fprintln(sum, name, stamp)
		}
	}
	if err != nil || limit < 0 {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
