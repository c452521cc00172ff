package service

import (
	"context"
	"log/slog"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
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
	claims   map[int64]*domain.Evidence
	proofs   map[int64]*proof
	// keptContracts is set once the gate has its copy of them.
	keptContracts bool
}

// proof is what stands behind one completion.
type proof struct {
	domain.Evidence
	// Review is the project's rule that a person accepts every agent's work.
	Review bool
	// Note says that the project's configuration file is not the one in force.
	Note string
}

// recordClaim notes where the work on a task begins.
func (c *change) recordClaim(task *repository.ClaimedTask) error {
	found := c.findings
	if c.settings.Gate && !found.keptContracts {
		return outsideStep(func(ctx context.Context) error {
			c.keepContracts(ctx, c.Quality())
			found.keptContracts = true
			return nil
		})
	}
	repo, inRepository := git.Find(c.settings.Root)
	if !inRepository || c.by.WithoutFiles {
		return nil
	}
	earlier, err := c.tx.Evidence(task)
	if err != nil {
		return err
	}
	// What earlier work on the task changed here still counts as the task's, unlike what others changed since.
	var earlierEnd string
	if earlier == nil || earlier.WorkTree != repo.Dir || earlier.Reopened || earlier.BaseTree == "" {
		earlier = &domain.Evidence{}
	} else if earlierEnd = earlier.Tree; earlier.Verdict == "" {
		earlierEnd, err = c.tx.NextBaseTree(earlier)
		if uninterrupted := earlierEnd == "" || task.Claim != nil && task.Claim.Process == c.process; uninterrupted {
			return err
		}
	}
	if begun, known := found.claims[task.ID]; known {
		return c.tx.PutEvidence(task, begun)
	}
	if found.snapshot != nil && earlierEnd == "" { // The queue gave another task than before the snapshot.
		return c.tx.PutEvidence(task, beginning(repo, found.snapshot))
	}
	return outsideStep(func(ctx context.Context) error {
		now, err := repo.Snapshot(ctx)
		begun := beginning(repo, &now)
		if err == nil && earlierEnd != "" {
			var base string
			if base, err = repo.Revert(ctx, now.Tree, earlier.BaseTree, earlierEnd); err == nil {
				begun.BaseCommit, begun.BaseTree = earlier.BaseCommit, base
			}
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("could not record the work tree", "error", err)
		}
		found.snapshot, found.claims = &now, map[int64]*domain.Evidence{task.ID: begun}
		return ctx.Err()
	})
}

func beginning(repo git.Repo, now *git.Snapshot) *domain.Evidence {
	return &domain.Evidence{WorkTree: repo.Dir, Branch: now.Branch, BaseCommit: now.Commit, BaseTree: now.Tree}
}

// prove gives the evidence for completing a task, or refuses: an agent needs green checks, and everybody the gate.
func (c *change) prove(task *repository.ClaimedTask) (*proof, error) {
	found := c.findings
	if p, known := found.proofs[task.ID]; known {
		return p, nil
	}
	begun, err := c.ongoingWork(task)
	if err != nil {
		return nil, err
	}
	root := c.settings.Root
	if c.byPerson() && begun != nil {
		root = begun.WorkTree
	}
	inspection := &inspection{
		quality: c.qualityIn(root), task: task.Task, begun: begun, byPerson: c.byPerson(), gate: c.settings.Gate,
		withoutFiles: c.by.WithoutFiles || begun == nil && (c.byPerson() || task.Type == contracts.HumanTask),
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

// ongoingWork gives the start of the work that a completion would end, or nil if there was no claim for it.
func (c *change) ongoingWork(task *repository.ClaimedTask) (*domain.Evidence, error) {
	e, err := c.tx.Evidence(task)
	switch {
	case e == nil || e.Reopened:
		return nil, err
	case e.Verdict != "": // A reviewer sent it back. That record stays as it is.
		return &domain.Evidence{WorkTree: e.WorkTree, BaseCommit: e.BaseCommit, BaseTree: e.BaseTree}, nil
	}
	return e, nil
}

// recordCompletion stores a proof with the task, and gives it to the reply.
func (c *change) recordCompletion(task *repository.ClaimedTask, p *proof, moved *Moved) error {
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
	if err != nil {
		return "", err
	}
	return domain.Summarize(&task.Task, &p.Evidence), nil
}
