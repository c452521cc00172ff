package service

import (
	"context"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

// Verification is what a worker checks before completing a task.
type Verification struct {
	Task         *contracts.Task
	OpenSubtasks []domain.Brief
	BlockedBy    []domain.Blocker
	Files        []FileEvidence
	// Work is what a completion would record now. Red says that it would be refused for a check.
	Work domain.Evidence
	Red  bool
	// ConfigNote says why the project's configuration file is not in force.
	ConfigNote string
	// Contracts is nil if no contract concerns the task's files.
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

// Verify runs the project's checks and gathers the evidence on a task in progress. It changes no status.
func (s *Service) Verify(ctx context.Context, by Actor, ref domain.Ref) (*Verification, error) {
	v, err := caller.Once(ctx, "verify", func() (*Verification, error) { return s.beginVerifying(ctx, by, ref) })
	if err != nil {
		return nil, err
	}
	inspection := &inspection{quality: s.Quality(), task: *v.Task, begun: &v.Work, gate: s.settings.Gate}
	state, result, err := inspection.check(ctx)
	if v.ConfigNote = state.Note(); contracts.CodeOf(err).IsRefusal() {
		v.ConfigNote, v.Red = err.Error(), true
		result = inspection.quality.Project().Recall(ctx, state.Config)
	} else if err != nil {
		return nil, err
	}
	v.Work, v.Red = inspection.evidence(ctx, result), v.Red || !result.Passed()
	v.Files = lookFor(s.settings.Root, v.Task.RelatedFiles)
	v.Contracts, err = inspection.violations(ctx, &v.Work)
	return v, err
}

func (s *Service) beginVerifying(ctx context.Context, by Actor, ref domain.Ref) (*Verification, error) {
	return written(ctx, s, by, func(c *change) (*Verification, error) {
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
		if begun, err := c.ongoingWork(task); err != nil {
			return nil, err
		} else if begun != nil {
			v.Work = *begun
		}
		return v, c.log(task.ID, "Began to verify %q", task.Title)
	})
}

// lookFor puts the files that are not there first.
func lookFor(root string, files []contracts.RelatedFile) []FileEvidence {
	tree, noRoot := project.Open(root)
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
