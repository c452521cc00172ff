package quality

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/shared/contracts"
)

// comparison is how the project's files differ from an earlier state in git.
type comparison struct {
	repo git.Repo
	// since names the earlier state for a reader, and tree is the later one.
	since, tree string
	// staged says that the later state is the index, and not the files on disk.
	staged  bool
	changes []git.Change
}

// compare sets the files on disk, or what is staged, against a commit; "" stands for HEAD.
func (s *Service) compare(ctx context.Context, since string, staged bool) (*comparison, error) {
	repo, found := git.Find(s.Root)
	if !found {
		return nil, contracts.Errorf(contracts.Invalid,
			"%s is in no git repository, so there is nothing to compare with; leave out since and staged", s.Root)
	}
	base := "HEAD"
	if since != "" { // What the other branch has repaired since the two parted is no new violation here.
		base = repo.ForkPoint(ctx, since)
	}
	from, err := repo.TreeOf(ctx, base)
	switch {
	case err != nil || from != "":
	case since == "" || since == "HEAD": // Nothing is committed yet.
		from, err = repo.EmptyTree(ctx)
	default:
		return nil, contracts.Errorf(contracts.NotFound, "since is %q, which is no commit, branch or tag here; "+
			"give one such as HEAD or origin/main, and fetch it if the clone is shallow", since)
	}
	c := &comparison{repo: repo, since: cmp.Or(since, "the last commit"), staged: staged}
	if err == nil && staged {
		c.tree, err = repo.StagedTree(ctx)
	} else if err == nil {
		var snapshot git.Snapshot
		snapshot, err = repo.Snapshot(ctx)
		c.tree = snapshot.Tree
	}
	if err == nil {
		err = c.load(ctx, from)
	}
	if err != nil {
		return nil, contracts.Errorf(contracts.Failed, "the changes in %s can't be found: %w", s.Root, err)
	}
	return c, nil
}

func (c *comparison) load(ctx context.Context, from string) (err error) {
	c.changes, err = c.repo.ChangesWithSubmodules(ctx, from, c.tree)
	c.changes = slices.DeleteFunc(c.changes, func(change git.Change) bool { return project.IsForeign(change.Path) })
	return err
}

// files lists the changed files that exist, at or under a path.
func (c *comparison) files(under string) (files []string) {
	for _, change := range c.changes {
		if change.Status != domain.FileDeleted && isUnder(change.Path, under) {
			files = append(files, change.Path)
		}
	}
	return files
}

func isUnder(path, folder string) bool {
	return folder == "." || strings.HasPrefix(path+"/", folder+"/")
}

// validate counts the violations that the changes at or under a path have brought.
func (c *comparison) validate(
	ctx context.Context, tree project.Tree, picked []contract.Contract, under string,
) (contract.Report, error) {
	validation := newValidation(tree, picked, contract.Changes)
	var earlier, staged []git.Change
	var onDisk []string
	for _, change := range c.changes {
		if change.Status == domain.FileDeleted || !isUnder(change.Path, under) || !validation.Covers(change.Path) {
			continue
		}
		if change.Old.IsFile() {
			earlier = append(earlier, change)
		}
		if c.staged && change.New.IsFile() {
			staged = append(staged, change)
		} else if !c.staged && tree.IsFile(change.Path) {
			onDisk = append(onDisk, change.Path)
		}
	}
	validation.Structure(under, func(dir string) bool { return c.removed(ctx, dir) })
	var reader project.TextReader
	err := git.ReadFiles(ctx, earlier, git.Before, func(change git.Change, content io.Reader) {
		if text, _ := reader.Read(content); text != nil { // What can't be read excuses nothing.
			validation.Earlier(ctx, change.Path, cmp.Or(change.From, change.Path), text)
		}
	})
	if err == nil {
		err = git.ReadFiles(ctx, staged, git.After, func(change git.Change, content io.Reader) {
			validation.File(ctx, change.Path, func() ([]byte, error) { return reader.Read(content) })
		})
	}
	if err != nil {
		return contract.Report{}, err
	}
	report, err := scan(ctx, tree, validation, onDisk)
	report.Since, report.Staged = c.since, c.staged
	return report, err
}

// removed reports whether the changes took the last file out of a folder.
func (c *comparison) removed(ctx context.Context, dir string) bool {
	left := func(change git.Change) bool {
		return change.Status == domain.FileDeleted && isUnder(change.Path, dir) || isUnder(change.From, dir)
	}
	return slices.ContainsFunc(c.changes, left) && !c.repo.HasPath(ctx, c.tree, dir)
}

// checkOut gives the project with exactly the staged files, for programs that read the disk. That is the project
// itself if nothing else differs. Otherwise it is a temporary copy, with links to what git ignores, such as
// installed packages. Call remove when done.
func (c *comparison) checkOut(ctx context.Context, tree project.Tree) (_ project.Tree, remove func(), err error) {
	snapshot, err := c.repo.Snapshot(ctx)
	if err != nil {
		return tree, nil, err
	}
	if onDisk, err := c.repo.TreeOf(ctx, snapshot.Tree); err != nil || onDisk == c.tree {
		return tree, func() {}, err
	}
	folder, err := os.MkdirTemp("", "mcp-tasks-staged-")
	if err != nil {
		return tree, nil, err
	}
	remove = func() { _ = os.RemoveAll(folder) }
	if err = c.repo.Export(ctx, c.tree, folder); err == nil {
		tree, err = tree.Copy(filepath.Join(folder, c.repo.Prefix()))
	}
	if err != nil {
		remove()
	}
	return tree, remove, err
}
