package service

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/shared/contracts"
)

// outsideStep ends a transaction that needs something slow: git's answer, or the project's checks. Service.write
// rolls back, takes the step while it holds no lock, and runs the use case again. So the step is taken only when
// every other rule allows the change, and no way to claim or complete a task can forget it.
type outsideStep func(context.Context) error

func (outsideStep) Error() string { return "the transaction needs a step outside it" }

// findings is what the outside steps of one write have found.
type findings struct {
	// snapshot is the actor's work tree, for a claim. It is empty if git failed.
	snapshot *git.Snapshot
	proofs   map[int64]*proof
}

// proof is what stands behind one completion.
type proof struct {
	domain.Evidence
	// Review is the project's rule that a person accepts every agent's work.
	Review bool
	// Note says that the project's configuration file is not the one in force.
	Note string
}

// workTree is the folder that an actor works in, or "".
func (s *Service) workTree(by Actor) string { return cmp.Or(by.WorkTree, s.settings.Root) }

// recordClaim notes where the work on a task begins. Work that goes on in the same work tree keeps its start.
func (c *change) recordClaim(task *repository.ClaimedTask) error {
	repo, inRepository := git.Find(c.workTree(c.by))
	if !inRepository || c.by.WithoutFiles {
		return nil
	}
	earlier, err := c.tx.Evidence(task)
	if err != nil {
		return err
	}
	sameTree := earlier != nil && earlier.WorkTree == repo.Dir
	if sameTree && earlier.Verdict == "" {
		// If the task was put aside for another, the changes since its start are no longer all its own.
		if latest, err := c.tx.IsLatestIn(earlier); err != nil || latest || task.Claim != nil {
			return err
		}
	}
	found := c.findings
	if found.snapshot == nil {
		return outsideStep(func(ctx context.Context) error {
			snapshot, err := repo.Snapshot(ctx)
			if err != nil && ctx.Err() == nil {
				slog.Warn("could not record the work tree", "error", err)
			}
			found.snapshot = &snapshot
			return ctx.Err()
		})
	}
	now := found.snapshot
	begun := &domain.Evidence{WorkTree: repo.Dir, Branch: now.Branch, BaseCommit: now.Commit, BaseTree: now.Tree}
	if sameTree && earlier.Tree == now.Tree && earlier.BaseTree != "" { // It was sent back, and nothing has changed.
		begun.BaseCommit, begun.BaseTree = earlier.BaseCommit, earlier.BaseTree
	}
	return c.tx.PutEvidence(task, begun)
}

// prove gives the evidence for completing a task, or refuses: an agent needs green checks, and everybody the gate.
// It gives nil for work that awaits review, whose evidence was recorded when it was handed in.
func (c *change) prove(task *repository.ClaimedTask) (*proof, error) {
	found := c.findings
	if p, known := found.proofs[task.ID]; known || task.AwaitingReview && c.byPerson() {
		return p, nil
	}
	begun, err := c.tx.Evidence(task)
	if err != nil {
		return nil, err
	}
	if begun != nil && begun.Verdict != "" {
		begun = nil // That work was completed, and the task reopened since.
	}
	root := c.workTree(c.by)
	if c.byPerson() && begun != nil {
		root = begun.WorkTree
	}
	inspection := &inspection{
		quality: c.qualityIn(root), task: task.Task, begun: begun, byPerson: c.byPerson(), gate: c.settings.Gate,
		withoutFiles: c.by.WithoutFiles || c.byPerson() && begun == nil,
	}
	if inspection.isNeedless() {
		return &proof{Evidence: domain.Evidence{Verdict: domain.Unchecked}}, nil
	}
	return nil, outsideStep(func(ctx context.Context) error {
		p, err := inspection.prove(ctx)
		found.proofs = map[int64]*proof{task.ID: p}
		return err
	})
}

// recordCompletion stores a proof with the task, and gives it to the reply.
func (c *change) recordCompletion(task *repository.ClaimedTask, p *proof, moved *Moved) error {
	if p == nil {
		return nil
	}
	p.CompletedBy = c.who()
	moved.Evidence, moved.ConfigNote = &p.Evidence, p.Note
	if p.Verdict == domain.Overridden {
		err := c.log(task.ID, "Overrode the checks of %q: %s", domain.Clip(task.Title, 100), domain.Enumerate(p.Checks))
		if err != nil {
			return err
		}
	}
	return c.tx.PutEvidence(task, &p.Evidence)
}

// generatedSummary makes the result of a task that was completed without one.
func (c *change) generatedSummary(task *repository.ClaimedTask) (string, error) {
	if err := c.checkMove(task, contracts.TaskCompleted); err != nil {
		return "", err
	}
	p, err := c.prove(task)
	if err != nil || p == nil {
		return "", err
	}
	return domain.Summarize(&task.Task, &p.Evidence), nil
}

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
		return nil, contracts.Errorf(contracts.Denied, "task %d can't be completed, and nothing was stored. %s\n\n%s",
			i.task.ID, contracts.Private(result.Failures()), strings.TrimSpace(sentence(state.Note())+
				" Fix the cause and try again. If you can't, ask a person with tasks_comment, or mark the task failed"))
	}
	p := &proof{Evidence: i.evidence(ctx, result), Review: state.Review, Note: state.Note()}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if i.gate {
		err = i.passGate(ctx, &p.Evidence)
	}
	return p, err
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return text + "."
}

// check runs the project's checks for an agent. A person does not wait for them: it only looks up how they ended.
func (i *inspection) check(ctx context.Context) (checks.State, checks.Result, error) {
	project := i.quality.Project()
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
		if changes, err := repo.Changes(ctx, base, now.Tree); err == nil {
			e.BaseTree, e.BaseCommit = base, cmp.Or(e.BaseCommit, now.Commit)
			e.SetFiles(git.Files(changes))
			break
		}
	}
	return e
}
