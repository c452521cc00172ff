// Package quality holds the use cases that judge a project's code: by its contracts, by its own
// linters, and by both in one report.
package quality

import (
	"context"
	"slices"
	"time"

	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality/linters"
	"mcp-servers/mcp-tasks/internal/quality/project"
)

// Service judges one project. It keeps nothing between calls, so edits to a contract count at once.
type Service struct {
	Root         string
	ContractsDir string
	DataDir      string
	CheckTimeout time.Duration
	// StoredContracts gives the rows of the database's contracts table, each text cut at chars.
	StoredContracts func(ctx context.Context, chars int) ([]repository.StoredContract, error)
}

// Progress is told which of how many steps begins.
type Progress func(done, total int, name string)

// The linters' results pass through to the faces unchanged.
type (
	Check   = linters.Check
	Finding = linters.Finding
)

// CheckName is the name of a linter, or "all".
type CheckName string

const allChecks = "all"

// Enum lists the names.
func (CheckName) Enum() []string { return append([]string{allChecks}, linters.Names()...) }

// Checks is the result of the project's linters.
type Checks struct {
	Passed bool `json:"passed"`
	// Reason is set when no tool ran.
	Reason string  `json:"reason,omitempty"`
	Checks []Check `json:"checks"`
}

func (c Checks) any(status linters.Status) bool {
	return slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Status == status })
}

// Check runs the named linters on a file or folder. Without names, the files there pick them.
func (s *Service) Check(ctx context.Context, path string, names []CheckName, fix bool, progress Progress) (Checks, error) {
	tree, path, err := s.open(path)
	if err != nil {
		return Checks{}, err
	}
	request := linters.Request{Tree: tree, Fix: fix, Progress: progress}
	if !slices.Contains(names, allChecks) {
		for _, name := range names {
			request.Names = append(request.Names, string(name))
		}
	}
	if request.Files, err = tree.Sources(ctx, path); err != nil {
		return Checks{}, err
	}
	if tree.IsDir(path) {
		request.Folder = path
	}
	return s.runChecks(ctx, request)
}

func (s *Service) runChecks(ctx context.Context, request linters.Request) (result Checks, err error) {
	request.Timeout = s.CheckTimeout
	result.Checks, err = linters.Run(ctx, request)
	switch {
	case len(result.Checks) == 0:
		result.Reason = "no check ran: there is no PHP, Go, Python, JavaScript or TypeScript file to check"
	case result.any(linters.Failed), result.any(linters.Error):
	case result.any(linters.Passed):
		result.Passed = true
	default:
		result.Reason = "no check ran: every tool was skipped, each for the reason given"
	}
	return result, err
}

func (s *Service) open(given string) (project.Tree, string, error) {
	tree, err := project.Open(s.Root)
	if err != nil {
		return tree, "", err
	}
	path, err := tree.Resolve(given)
	return tree, path, err
}
