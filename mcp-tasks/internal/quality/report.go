package quality

import (
	"cmp"
	"context"
	"fmt"
	"strings"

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
)

// Enum lists the scopes.
func (Scope) Enum() []string { return []string{string(Full), string(ChangesOnly)} }

// Summary is the head of a report.
type Summary struct {
	Outcome contract.Outcome `json:"outcome"`
	Passed  bool             `json:"passed"`
	Reason  string           `json:"reason,omitempty"`
	Scope   Scope            `json:"scope"`
	// FilesChanged and Since are set for ChangesOnly.
	FilesChanged *int   `json:"files_changed,omitempty"`
	Since        string `json:"since,omitempty"`
}

// Report is the linters' and the contracts' results, with one outcome.
type Report struct {
	Summary
	Checks    []Check
	Contracts contract.Report
}

// Report runs the linters and validates the active contracts.
func (s *Service) Report(ctx context.Context, scope Scope, progress Progress) (Report, error) {
	tree, err := project.Open(s.Root)
	if err != nil {
		return Report{}, err
	}
	report := Report{Summary: Summary{Scope: scope}}
	var checks Checks
	// A full report needs the changes only to remember them, so it does without git's answer.
	changes, err := tree.Changes(ctx, s.DataDir)
	if scope == Full {
		if checks, err = s.Check(ctx, "", nil, false, progress); err == nil {
			report.Contracts, err = s.Validate(ctx, "", "")
		}
	} else if err == nil {
		report.FilesChanged, report.Since = new(len(changes.Files)), changes.Since
		if checks, err = s.runChecks(ctx, linters.Request{Tree: tree, Files: changes.Files, Progress: progress}); err == nil {
			report.Contracts, err = s.validatePart(ctx, tree, changes.Files)
		}
	}
	if err != nil {
		return Report{}, err
	}
	report.conclude(checks)
	if err := changes.Remember(); err != nil {
		return Report{}, contracts.Errorf(contracts.Unavailable, "the report can't be recorded: %w; make room, or set MCP_TASKS_DATA_DIR", err)
	}
	return report, nil
}

// conclude leaves a half out of the outcome only when it had nothing to judge. One that had, and couldn't, is no pass.
func (r *Report) conclude(checks Checks) {
	r.Checks, r.Outcome = checks.Checks, contract.Approved
	if r.Contracts.Concerned() {
		r.Outcome, r.Reason = r.Contracts.Outcome, r.Contracts.Reason
	}
	switch {
	case checks.any(linters.Failed):
		r.Outcome = contract.Worse(r.Outcome, contract.RevisionRequired)
	case r.FilesChanged != nil && *r.FilesChanged == 0:
		r.Outcome, r.Reason = contract.NotChecked, "no file has changed since "+r.Since+"; use the scope full"
	case !checks.Passed && (len(checks.Checks) > 0 || !r.Contracts.Concerned()):
		r.Outcome = contract.Worse(r.Outcome, contract.NotChecked)
		r.Reason = cmp.Or(r.Reason, checks.Reason, "a check ended with an error")
	}
	r.Passed = r.Outcome.Passed()
}

// Markdown renders the report. What comes from files and tools goes into code blocks, where it stays text.
func (r Report) Markdown() string {
	var page strings.Builder
	code := func(format string, args ...any) {
		if line := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "); line != "" {
			page.WriteString("    " + line + "\n")
		}
	}
	fmt.Fprintf(&page, "# Quality report: %s\n\nScope: %s", r.Outcome, r.Scope)
	if r.FilesChanged != nil {
		fmt.Fprintf(&page, " (files changed since %s: %d)", r.Since, *r.FilesChanged)
	}
	page.WriteString("\n\n")
	code("%s", r.Reason)
	for _, check := range r.Checks {
		fmt.Fprintf(&page, "\n## %s: %s\n\n", check.Name, check.Status)
		if check.Total > 0 {
			fmt.Fprintf(&page, "Findings: %d\n\n", check.Total)
		}
		code("%s", check.Reason)
		for _, f := range check.Findings {
			code("%s %s: %s", place(f.File, f.Line), strings.TrimSpace(f.Severity+" "+f.Rule), f.Message)
		}
	}
	c := r.Contracts
	fmt.Fprintf(&page, "\n## Contracts: %s\n\nFiles checked: %d. Violations: %d critical, %d major, %d minor, %d info.\n\n",
		c.Outcome, c.FilesChecked, c.Critical, c.Major, c.Minor, c.Info)
	if len(c.Contracts) == 0 {
		code("%s", c.Reason)
	}
	for _, verdict := range c.Contracts {
		code("%s: %s %s", verdict.Name, verdict.Outcome, verdict.Reason)
		if len(verdict.IdleRules) > 0 {
			code("%s: these rules met no file: %s", verdict.Name, strings.Join(verdict.IdleRules, ", "))
		}
	}
	for _, v := range c.Violations {
		code("%s %s %s/%s: %s", place(v.File, v.Line), v.Severity, v.Contract, v.Rule, v.Message)
	}
	return strings.ReplaceAll(page.String(), "\n\n\n", "\n\n")
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}
