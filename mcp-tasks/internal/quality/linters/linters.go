// Package linters runs a project's own linters and reads their findings. Each is a row in table.go.
package linters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"mcp-servers/mcp-tasks/internal/quality/project"
)

// Status is how a check ended.
type Status string

// Only Passed and Failed mean that the tool ran to its end.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	Error   Status = "error"
)

// Finding is one complaint of a tool. Line is 0 when it concerns the whole file.
type Finding struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Rule     string `json:"rule,omitempty"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Check is the result of one tool.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says what didn't run, and what to do about it.
	Reason string `json:"reason,omitempty"`
	// Required marks a linter that was asked for or is configured, and yet skipped files. The whole is then no pass.
	Required bool `json:"required,omitempty"`
	// Total stays the number of findings when a reply lists fewer.
	Total    int       `json:"total"`
	Findings []Finding `json:"findings"`
}

// Request says what to check.
type Request struct {
	Tree  project.Tree
	Files []string
	// Folder is set when Files is all that it holds. A tool's own list of paths then applies.
	Folder string
	// Staged is set when Files is what a commit changes. A linter that has none of them then has nothing to do.
	Staged bool
	// Names picks the tools. Without any, the files pick them.
	Names   []string
	Fix     bool
	Timeout time.Duration // for each tool
	// Progress is called before each tool.
	Progress func(message string)
}

// Names lists the tools.
func Names() []string {
	var names []string
	for _, c := range table {
		names = append(names, c.name)
	}
	return names
}

// Concern reports whether any linter reads one of the files.
func Concern(files []string) bool {
	return slices.ContainsFunc(table, func(l linter) bool { return slices.ContainsFunc(files, l.reads) })
}

// Run runs the tools one after another, since most use every core. With Fix, all repairs come before
// any check, so that the findings describe the files as they are left.
func Run(ctx context.Context, request Request) ([]Check, error) {
	plans := request.plans()
	for i := range plans {
		if request.Fix && plans[i].fix != nil {
			_, _, plans[i].fixError = plans[i].each(ctx, request.Timeout, job.repair)
		}
	}
	checks := []Check{}
	for _, p := range plans {
		request.Progress("running " + p.name)
		checks = append(checks, p.check(ctx, request.Timeout))
	}
	return checks, ctx.Err()
}

// Survey says, without running anything, which tools the files call for and why any would be skipped.
// The others have no status.
func Survey(tree project.Tree, files []string) []Check {
	var checks []Check
	for _, p := range (Request{Tree: tree, Files: files}).plans() {
		check := Check{Name: p.name}
		if len(p.jobs) == 0 {
			check.Status, check.Reason, check.Required = Skipped, p.skipped, p.missed
		}
		checks = append(checks, check)
	}
	return checks
}

func (p plan) check(ctx context.Context, timeout time.Duration) Check {
	findings, ran, err := p.each(ctx, timeout, job.check)
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line,
			strings.Compare(a.Rule, b.Rule), strings.Compare(a.Message, b.Message))
	})
	findings = slices.Compact(findings)
	check := Check{Name: p.name, Status: Passed, Reason: p.skipped, Total: len(findings), Findings: findings}
	switch err = cmp.Or(err, p.fixError); {
	case len(findings) > 0 && errors.Is(err, errIncomplete):
		check.Status, check.Reason = Failed, err.Error()
	case err != nil:
		check.Status, check.Reason = Error, err.Error()
	case len(findings) > 0:
		check.Status = Failed
	case !ran || p.missed:
		check.Status, check.Reason = Skipped, cmp.Or(p.skipped, errAllIgnored.Error())
		check.Required = p.missed || p.requested
	}
	return check
}

// each does a step for all of the plan's jobs within one timeout. It reports whether any job looked at a file.
func (p plan) each(
	ctx context.Context, timeout time.Duration, step func(job, context.Context) ([]Finding, error),
) ([]Finding, bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("stopped after %s; check a smaller path or raise MCP_TASKS_CHECK_TIMEOUT", timeout))
	defer cancel()
	var group errgroup.Group
	group.SetLimit(1)
	if p.takesMany != nil && len(p.jobs) > 0 && !p.jobs[0].succeeds(ctx, p.takesMany) {
		group.SetLimit(runtime.GOMAXPROCS(0))
		p.jobs = oneForEachFile(p.jobs)
	}
	found, ran := make([][]Finding, len(p.jobs)), make([]bool, len(p.jobs))
	for i, j := range p.jobs {
		group.Go(func() (err error) {
			found[i], err = step(j, ctx)
			if ran[i] = !errors.Is(err, errAllIgnored); !ran[i] {
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	return append([]Finding{}, slices.Concat(found...)...), slices.Contains(ran, true), err
}

func oneForEachFile(jobs []job) (split []job) {
	for _, j := range jobs {
		for j.targetArgs = range slices.Chunk(j.targetArgs, 1) {
			split = append(split, j)
		}
	}
	return split
}
