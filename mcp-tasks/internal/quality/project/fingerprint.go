package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// Fingerprint sums up the sizes and times of the files that git ignores or does not watch in the whole work tree, and
// of the packages that it borrows from the main one. It leaves out other work trees and our own data. It is "" if git
// fails, or if the folders have more entries than the limit.
func (t Tree) Fingerprint(ctx context.Context, repo git.Repo, dataDir string, limit int) string {
	var ignored, unwatched []string
	var listing errgroup.Group
	listing.Go(func() (err error) { ignored, err = repo.Whole().Ignored(ctx); return err })
	listing.Go(func() (err error) { unwatched, err = repo.Whole().Unwatched(ctx); return err })
	if listing.Wait() != nil {
		return ""
	}
	paths := map[string]string{}
	for _, name := range slices.Concat(ignored, unwatched) {
		paths[path.Clean(name)] = filepath.Join(repo.Top, name)
	}
	for _, folder := range []string{".venv", "node_modules"} {
		paths[path.Join(repo.Prefix(), folder)] = t.owner(folder).Abs(folder)
	}
	dataDir, _ = filepath.EvalSymlinks(dataDir)
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		stamp := git.StampAll(paths[name], &limit, repo.Top, dataDir)
		if stamp != "" && filepath.Dir(paths[name]) != dataDir {
			_, _ = fmt.Fprintln(sum, name, stamp)
		}
	}
	if limit < 0 {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
