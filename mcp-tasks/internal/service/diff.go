package service

import (
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/shared/contracts"
)

// Diff is the patch of a task's work.
type Diff struct {
	Patch string
	// Cut says that the patch goes on.
	Cut bool
}

// Diff gives what the latest work on a task changed, uncommitted files included: in one file, or in all if path
// is "". For work in progress it reads the work tree as it is now.
func (s *Service) Diff(ctx context.Context, ref domain.Ref, path string, maxBytes int) (diff Diff, err error) {
	e, err := readOf(ctx, s, ref, (*repository.Tx).Evidence)
	if err != nil {
		return diff, err
	}
	if e == nil || e.BaseTree == "" {
		return diff, contracts.Errorf(contracts.NotFound,
			"no changes are recorded: no agent worked on this task in a git repository")
	}
	repo, found := git.Find(e.WorkTree)
	if found && e.Verdict == "" {
		var now git.Snapshot
		now, err = repo.Snapshot(ctx)
		e.Tree = now.Tree
	} else if !found { // All work trees of a repository share its objects.
		repo, found = git.Find(s.settings.Root)
	}
	var paths []string
	if path != "" {
		paths = append(paths, path)
		i := slices.IndexFunc(e.Files, func(f domain.FileChange) bool { return f.Path == path })
		if i >= 0 && e.Files[i].From != "" {
			paths = append(paths, e.Files[i].From)
		}
	}
	if found && err == nil && e.Tree != "" {
		diff.Patch, diff.Cut, err = repo.Diff(ctx, e.BaseTree, e.Tree, paths, maxBytes)
		if err == nil || ctx.Err() != nil {
			return diff, err
		}
	}
	return diff, contracts.Errorf(contracts.NotFound, "the changes can't be shown here: they were made in %s, "+
		"and this repository does not have them. Git keeps uncommitted work for two weeks", e.WorkTree)
}
