// Package quality holds the use cases that judge a project's code: by its contracts, by its linters, by the checks
// of its configuration, and by all three in one report.
package quality

import (
	"context"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/shared/caller"
)

// Service judges one project in one work tree. It keeps nothing between calls, so edits to a contract count at once.
type Service struct {
	Root         string
	ContractsDir string
	// ContractsRoot is the work tree that the contracts are taken from. It differs from Root for a worker's task.
	ContractsRoot string
	DataDir       string
	CheckTimeout  time.Duration
	// StoredContracts gives the rows of the database's contracts table, each text cut at chars. It may be nil.
	StoredContracts func(ctx context.Context, chars int) ([]contract.Row, error)
}

// Project gives the project's configuration and runs its checks.
func (s *Service) Project() checks.Project {
	return checks.Project{Root: s.Root, DataDir: s.DataDir, Timeout: s.CheckTimeout}
}

// Progress gives a function that tells the caller of ctx what is running.
func Progress(ctx context.Context) func(message string) {
	var reports atomic.Int64
	return func(message string) { caller.Progress(ctx, float64(reports.Add(1)), 0, message) }
}

func (s *Service) open(given string) (project.Tree, string, error) {
	tree, err := project.Open(s.Root)
	if err != nil {
		return tree, "", err
	}
	path, err := tree.Resolve(given)
	return tree, path, err
}
