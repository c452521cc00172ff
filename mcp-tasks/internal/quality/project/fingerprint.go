package project

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
)

// installRecords match what pip, uv, npm, pnpm, Yarn and Composer write when they install a package. They stand for
// their folders, which are too large to look through at each completion.
var installRecords = []string{
	".venv/lib/*/site-packages/*.dist-info", ".venv/Lib/site-packages/*.dist-info",
	"node_modules/.package-lock.json", "node_modules/.modules.yaml", "node_modules/.yarn-*",
	"vendor/composer/installed.json",
}

// Fingerprint sums up the installed packages, the .env files, and any other files that are given.
// Work trees that have the same of these get the same sum.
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

// entriesPerFolder keeps a large ignored folder, such as build output, from slowing each completion down.
const entriesPerFolder = 5_000

// IgnoredFingerprint sums up the sizes and times of the files that git ignores in the whole work tree, such as
// generated code. It leaves out the packages that Fingerprint covers, other work trees, and our own data.
func (t Tree) IgnoredFingerprint(ctx context.Context, repo git.Repo, dataDir string) (_ string, known bool) {
	dataDir, _ = filepath.EvalSymlinks(dataDir)
	skipped := []string{dataDir}
	for _, record := range installRecords {
		if folder, _, _ := strings.Cut(record, "/"); len(t.glob(record)) > 0 {
			skipped = append(skipped, t.Abs(folder))
		}
	}
	sum := sha256.New()
	names, err := repo.Whole().Ignored(ctx)
	for _, name := range names {
		path := filepath.Join(repo.Top, name)
		if stamp := git.StampAll(path, entriesPerFolder, skipped...); stamp != "" && filepath.Dir(path) != dataDir {
			_, _ = fmt.Fprintln(sum, name, stamp)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), err == nil
}
