package quality

import (
	"fmt"
	"strings"
)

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
	code("%s", r.Note)
	for _, check := range r.ProjectChecks {
		fmt.Fprintf(&page, "\n## The project's check: %s\n\n", check.Status)
		code("%s: %s", check.Name, check.Command)
		for line := range strings.Lines(check.Output) {
			code("%s", line)
		}
	}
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
	fmt.Fprintf(&page, "\n## Contracts: %s\n\n", c.Outcome)
	fmt.Fprintf(&page, "Files checked: %d. Violations: %d critical, %d major, %d minor, %d info.\n\n",
		c.FilesChecked, c.Critical, c.Major, c.Minor, c.Info)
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
