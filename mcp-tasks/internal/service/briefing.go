package service

import (
	"cmp"
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// How much of each thing a briefing holds.
const (
	briefedLinks      = 20
	briefedLogEntries = 10
	briefedResults    = 3
	summaryChars      = 2000
)

// Briefing is all that a worker needs to do a task, or to go on with it after losing its context.
type Briefing struct {
	Task  *contracts.Task
	Claim *domain.Claim
	// Resumed is set if the task was in progress before.
	Resumed    bool
	Complexity domain.Complexity
	// Dependencies are the first ones; Complexity has their number.
	Dependencies []domain.Outcome
	OpenSubtasks []domain.Brief
	// Parent, Assignment and Plan may be nil. A subtask without a plan has its parent's.
	Parent     *contracts.Task
	Assignment *contracts.TaskAssignment
	Plan       *domain.Document
	// Results and Log are the task's latest, newest first.
	Results []contracts.TaskResult
	Log     []domain.LogEntry
}

func brief(tx *repository.Tx, task *repository.ClaimedTask) (_ *Briefing, err error) {
	b := &Briefing{Task: &task.Task, Claim: task.Claim, Resumed: task.Status == contracts.TaskInProgress}
	if err := b.addDependencies(tx, task); err != nil {
		return nil, err
	}
	if b.OpenSubtasks, err = tx.OpenSubtasks(task, briefedLinks); err != nil {
		return nil, err
	}
	if b.Results, err = tx.Results(task, domain.Page{Limit: briefedResults}); err != nil {
		return nil, err
	}
	history := repository.LogFilter{TaskID: task.ID, WithoutReplaced: true}
	if b.Log, err = tx.Log(history, domain.Page{Limit: briefedLogEntries}); err != nil {
		return nil, err
	}
	if b.Assignment, err = tx.CurrentAssignment(task); err != nil {
		return nil, err
	}
	return b, b.addBackground(tx)
}

func (b *Briefing) addDependencies(tx *repository.Tx, task *repository.ClaimedTask) error {
	dependencies, err := tx.Related(task, domain.DependsOn, domain.Page{Limit: briefedLinks})
	if err != nil {
		return err
	}
	if b.Dependencies, err = tx.Outcomes(dependencies, summaryChars); err != nil {
		return err
	}
	count := len(dependencies)
	if count == briefedLinks {
		count, err = tx.CountDependencies(task.ID)
	}
	b.Complexity = domain.Assess(&task.Task, count)
	return err
}

// addBackground does without a parent that another program deleted, and without a plan that an import did not bring.
func (b *Briefing) addBackground(tx *repository.Tx) (err error) {
	plan := b.Task.DocID
	if b.Task.ParentTaskID != nil {
		parent, err := tx.Task(domain.RefTo(*b.Task.ParentTaskID))
		if err == nil {
			b.Parent, plan = &parent.Task, cmp.Or(plan, parent.DocID)
		} else if contracts.CodeOf(err) != contracts.NotFound {
			return err
		}
	}
	if plan != nil {
		if b.Plan, err = tx.Document(*plan); contracts.CodeOf(err) == contracts.NotFound {
			return nil
		}
	}
	return err
}

// Verification is what a worker checks before completing a task.
type Verification struct {
	Task         *contracts.Task
	OpenSubtasks []domain.Brief
	BlockedBy    []domain.Blocker
	Files        []FileEvidence
	// Contracts is nil if no contract concerns the related files.
	Contracts *contract.Report
}

// FileEvidence says whether a related file is there.
type FileEvidence struct {
	Path string             `json:"path"`
	Type contracts.FileType `json:"type"`
	// Exists is nil where that could not be seen, and Problem then says why.
	Exists  *bool  `json:"exists"`
	Problem string `json:"problem,omitempty"`
}

// Verify gathers the evidence on a task in progress, and changes no status.
func (s *Service) Verify(ctx context.Context, by Actor, ref domain.Ref) (*Verification, error) {
	v, err := written(ctx, s, by, func(c *change) (*Verification, error) {
		task, err := c.tx.Task(ref)
		if err != nil {
			return nil, err
		}
		if err := validators.InProgress(&task.Task, "verify_task"); err != nil {
			return nil, err
		}
		v := &Verification{Task: &task.Task}
		if v.OpenSubtasks, err = c.tx.OpenSubtasks(task, briefedLinks); err != nil {
			return nil, err
		}
		if v.BlockedBy, err = c.tx.Blockers(task, briefedLinks); err != nil {
			return nil, err
		}
		return v, c.log(task.ID, "Began to verify %q", task.Title)
	})
	if err != nil {
		return nil, err
	}
	v.Files = s.lookFor(v.Task.RelatedFiles)
	v.Contracts, err = s.contractFindings(ctx, v.Task)
	return v, err
}

// lookFor puts the files that are not there first.
func (s *Service) lookFor(files []contracts.RelatedFile) []FileEvidence {
	tree, noRoot := project.Open(s.settings.Root)
	evidence := make([]FileEvidence, len(files))
	for i, file := range files {
		evidence[i] = FileEvidence{Path: file.Path, Type: file.Type}
		err := noRoot
		if err == nil {
			_, err = tree.Resolve(file.Path)
		}
		if err == nil || contracts.CodeOf(err) == contracts.NotFound {
			evidence[i].Exists = new(err == nil)
		} else {
			evidence[i].Problem = err.Error()
		}
	}
	found := func(file FileEvidence) int {
		if file.Exists != nil && *file.Exists {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(evidence, func(a, b FileEvidence) int { return found(a) - found(b) })
	return evidence
}
