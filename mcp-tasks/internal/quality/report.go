package quality

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/linters"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/shared/contracts"
)

// Scope is how much of the project a report covers.
type Scope string

// The scopes.
const (
	Full        Scope = "full"
	ChangesOnly Scope = "changes_only"
	Staged      Scope = "staged"
)

// Enum lists the scopes.
func (Scope) Enum() []string { return []string{string(Full), string(ChangesOnly), string(Staged)} }

// Summary is the head of a report.
type Summary struct {
	Outcome contract.Outcome `json:"outcome"`
	Passed  bool             `json:"passed"`
	Reason  string           `json:"reason,omitempty"`
	Note    string           `json:"note,omitempty"`
	Scope   Scope            `json:"scope"`
	// FilesChanged and Since are set unless the scope is Full.
	FilesChanged *int   `json:"files_changed,omitempty"`
	Since        string `json:"since,omitempty"`
}

// Report is the results of the project's checks, its linters and its contracts, with one outcome.
type Report struct {
	Summary
	ProjectChecks []domain.CheckOutcome
	Checks        []Check
	Contracts     contract.Report
}

// reporter gathers the parts of one report.
type reporter struct {
	Report
	service  *Service
	tree     project.Tree
	config   checks.Config
	progress func(message string)
	linted   Checks
	// untrusted says why the project's checks could not be run, or is "".
	untrusted string
}

// Report runs the project's checks and its linters, and validates the active contracts.
// In a commit hook its scope is always Staged.
func (s *Service) Report(ctx context.Context, scope Scope) (Report, error) {
	tree, err := project.Open(s.Root)
	if err != nil {
		return Report{}, err
	}
	if git.InCommitHook() {
		scope = Staged
	}
	r := &reporter{service: s, tree: tree, progress: Progress(ctx)}
	state, err := s.Project().Require(ctx)
	if contracts.CodeOf(err).IsRefusal() {
		r.untrusted = err.Error()
	} else if err != nil {
		return Report{}, err
	}
	r.Scope, r.Note, r.config = scope, state.Note(), state.Config
	if checks.Inside() {
		r.config.Checks = nil
	}
	if scope == Staged {
		err = r.judgeStaged(ctx)
	} else {
		err = r.judgeWorkTree(ctx)
	}
	if err != nil {
		return Report{}, err
	}
	r.conclude()
	return r.Report, nil
}

func (r *reporter) judgeWorkTree(ctx context.Context) error {
	result, err := r.service.Project().Run(ctx, r.config, r.progress)
	if err != nil {
		return err
	}
	r.ProjectChecks = result.Checks
	if _, inRepository := git.Find(r.service.Root); !inRepository {
		return r.judgeWithoutGit(ctx)
	}
	if r.Scope == Full {
		return r.judgeAll(ctx)
	}
	changed, err := r.service.compare(ctx, "", false)
	if err != nil {
		return err
	}
	return r.judgeFiles(ctx, changed.files("."), changed.since)
}

// judgeWithoutGit remembers the files after a full report too, so that the next one finds what changed since.
func (r *reporter) judgeWithoutGit(ctx context.Context) error {
	stamps, err := r.tree.Stamps(ctx, r.service.DataDir)
	if r.Scope == Full {
		err = r.judgeAll(ctx)
	} else if err == nil {
		err = r.judgeFiles(ctx, stamps.Changed, "the last report")
	}
	if err != nil {
		return err
	}
	if err := stamps.Remember(); err != nil {
		return contracts.Errorf(contracts.Unavailable,
			"the report can't be recorded: %w; make room, or set MCP_TASKS_DATA_DIR", err)
	}
	return nil
}

func (r *reporter) judgeAll(ctx context.Context) (err error) {
	if r.linted, err = r.service.lintPath(ctx, linters.Request{Tree: r.tree, Progress: r.progress}, "."); err == nil {
		r.Contracts, err = r.service.Validate(ctx, Query{})
	}
	return err
}

func (r *reporter) judgeFiles(ctx context.Context, files []string, since string) (err error) {
	files = slices.DeleteFunc(files, func(file string) bool { return !r.tree.IsFile(file) })
	r.FilesChanged, r.Since = new(len(files)), since
	request := linters.Request{Tree: r.tree, Files: files, Progress: r.progress}
	if r.linted, err = r.service.lint(ctx, request); err == nil {
		r.Contracts, err = scan(ctx, r.tree, newValidation(r.tree, r.service.active(ctx), contract.Part), files)
		r.Contracts = r.service.explained(r.Contracts)
	}
	return err
}

func (r *reporter) judgeStaged(ctx context.Context) error {
	staged, err := r.service.compare(ctx, "", true)
	if err != nil {
		return err
	}
	request := linters.Request{Tree: r.tree, Files: staged.files("."), Staged: true, Progress: r.progress}
	r.FilesChanged, r.Since = new(len(staged.changes)), staged.since
	if r.Contracts, err = staged.validate(ctx, r.tree, r.service.active(ctx), "."); err != nil {
		return err
	}
	r.Contracts = r.service.explained(r.Contracts)
	if len(r.config.Checks) > 0 || linters.Concern(request.Files) {
		var remove func()
		if request.Tree, remove, err = staged.checkOut(ctx, r.tree); err != nil {
			return err
		}
		defer remove()
	}
	var result checks.Result
	if request.Tree == r.tree {
		result, err = r.service.Project().Run(ctx, r.config, r.progress)
	} else {
		result, err = r.service.Project().RunOnCopy(ctx, r.config, staged.tree, request.Tree.Abs("."), r.progress)
	}
	if r.ProjectChecks = result.Checks; err == nil {
		r.linted, err = r.service.lint(ctx, request)
	}
	return err
}

// conclude leaves a part out of the outcome only when it had nothing to judge. One that had, and couldn't, is no pass.
func (r *reporter) conclude() {
	r.Checks, r.Outcome = r.linted.Checks, contract.Approved
	if r.Contracts.Concerned() {
		r.Outcome, r.Reason = r.Contracts.Outcome, r.Contracts.Reason
	}
	worsen := func(outcome contract.Outcome, reason string) {
		r.Outcome, r.Reason = contract.Worse(r.Outcome, outcome), cmp.Or(r.Reason, reason)
	}
	for _, check := range r.ProjectChecks {
		if !check.Passed() {
			worsen(contract.RevisionRequired, fmt.Sprintf("the project's check %s", check))
		}
	}
	if r.untrusted != "" {
		worsen(contract.NotChecked, r.untrusted)
	}
	// Linters that the project neither has nor configures don't matter once its own checks have run.
	unlinted := !r.linted.Passed && len(r.ProjectChecks) == 0 && (len(r.Checks) > 0 || !r.Contracts.Concerned())
	switch {
	case r.linted.any(linters.Failed):
		worsen(contract.RevisionRequired, "")
	case r.Scope == ChangesOnly && *r.FilesChanged == 0:
		worsen(contract.NotChecked, "no file has changed since "+r.Since+"; use the scope full")
	case r.linted.incomplete(), unlinted:
		worsen(contract.NotChecked, cmp.Or(r.linted.Reason, "a check ended with an error"))
	}
	r.Passed = r.Outcome.Passed()
}
