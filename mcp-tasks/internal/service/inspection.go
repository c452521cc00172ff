package service

import (
	"cmp"
	"context"
	"path"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/contracts"
)

// inspection looks at a task's work, outside any transaction.
type inspection struct {
	quality *quality.Service
	task    contracts.Task
	// begun is the record of the claim, or nil.
	begun          *domain.Evidence
	byPerson, gate bool
	// withoutFiles is set if the work tree's changes are not this task's.
	withoutFiles bool
}

// isNeedless reports, without running anything, that there is nothing to inspect.
func (i *inspection) isNeedless() bool {
	if _, inRepository := git.Find(i.quality.Root); inRepository {
		return i.byPerson && i.task.Type == contracts.HumanTask
	}
	state, err := i.quality.Project().Load()
	return !i.gate && err == nil && !state.Accepted && !state.Pending
}

func (i *inspection) prove(ctx context.Context) (*proof, error) {
	state, result, err := i.check(ctx)
	if err != nil {
		if contracts.CodeOf(err).IsRefusal() {
			err = contracts.Errorf(contracts.CodeOf(err), "task %d can't be completed: %w", i.task.ID, err)
		}
		return nil, err
	}
	if !result.Passed() && !i.byPerson {
		next := "Fix the cause and try again. If you can't, ask a person with tasks_comment, or mark the task failed"
		if note := state.Note(); note != "" {
			next = note + ". " + next
		}
		return nil, contracts.Errorf(contracts.Denied, "task %d can't be completed, and nothing was stored. %s\n\n%s",
			i.task.ID, contracts.Private(result.Failures()), next)
	}
	p := &proof{Evidence: i.evidence(ctx, result), Review: state.Review, Note: state.Note()}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !i.byPerson && !state.Accepted && !state.Withdrawn && i.removedConfig(p.Files, result.Snapshot) {
		return nil, contracts.Errorf(contracts.Denied, "task %d can't be completed: %s was removed before a person "+
			"had accepted it. Put it back, and ask the user to read it and run `mcp-tasks trust`", i.task.ID,
			checks.File)
	}
	if i.gate {
		err = i.passGate(ctx, &p.Evidence)
	}
	return p, err
}

// removedConfig reports whether the configuration, which is not on disk, was there at the claim or is committed.
func (i *inspection) removedConfig(changed []domain.FileChange, now *git.Snapshot) bool {
	repo, _ := git.Find(i.quality.Root)
	return now != nil && slices.Contains(now.Dirty, path.Join(repo.Prefix(), checks.File)) ||
		slices.ContainsFunc(changed, func(f domain.FileChange) bool {
			return f.From == checks.File || f.Path == checks.File
		})
}

// check runs the project's checks for an agent. A person does not wait for them: it only looks up how they ended.
func (i *inspection) check(ctx context.Context) (checks.State, checks.Result, error) {
	project := i.quality.Project()
	if i.begun != nil {
		project.Base = i.begun.BaseTree
	}
	if i.byPerson {
		state, _ := project.Load() // What can't be read does not stop a person.
		return state, project.Recall(ctx, state.Config), nil
	}
	state, err := project.Require(ctx)
	if err != nil {
		return state, checks.Result{}, err
	}
	result, err := project.Run(ctx, state.Config, quality.Progress(ctx))
	return state, result, err
}

// evidence describes the files that were checked, and how they differ from those at the claim.
// Without a claim in this work tree, it compares them with the last commit.
func (i *inspection) evidence(ctx context.Context, result checks.Result) domain.Evidence {
	var e domain.Evidence
	repo, _ := git.Find(i.quality.Root)
	if i.begun != nil && (i.begun.WorkTree == repo.Dir || i.byPerson) {
		e = *i.begun
	}
	switch e.Checks = result.Checks; {
	case len(result.Checks) == 0:
		e.Verdict = domain.Unchecked
	case result.Passed():
		e.Verdict = domain.Checked
	default:
		e.Verdict = domain.Overridden
	}
	now := result.Snapshot
	if now == nil {
		return e
	}
	e.WorkTree, e.Branch, e.Commit, e.Tree, e.Uncommitted = repo.Dir, now.Branch, now.Commit, now.Tree, now.IsDirty()
	if i.withoutFiles {
		return e
	}
	// Git drops its copy of uncommitted files after some weeks, and a commit that was rebased away later.
	for _, base := range []string{e.BaseTree, e.BaseCommit, now.Commit} {
		if base == "" {
			continue
		}
		if changes, err := repo.ChangesSince(ctx, base, *now); err == nil {
			e.BaseTree, e.BaseCommit = base, cmp.Or(e.BaseCommit, now.Commit)
			e.SetFiles(git.Files(changes))
			break
		}
	}
	return e
}
