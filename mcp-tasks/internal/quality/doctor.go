package quality

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/linters"
	"mcp-servers/mcp-tasks/internal/quality/project"
)

// doctorLine continues a finding of doctor on a line of its own.
const doctorLine = "\n          "

// CheckLinters is doctor's check of the linters that the project's files call for. It runs none.
func (s *Service) CheckLinters(ctx context.Context) (string, error) {
	tree, err := project.Open(s.Root)
	if err != nil {
		return "", err
	}
	files, err := tree.Sources(ctx, ".")
	if err != nil {
		return "", err
	}
	var ready []string
	missed := false
	var skipped strings.Builder
	for _, check := range linters.Survey(tree, files) {
		if check.Status == linters.Skipped {
			skipped.WriteString(doctorLine + check.Name + " is skipped: " + check.Reason)
			missed = missed || check.Required
		} else {
			ready = append(ready, check.Name)
		}
	}
	if missed {
		return "", fmt.Errorf("one that is configured can't run%s", &skipped)
	}
	if len(ready) == 0 && skipped.Len() > 0 {
		return "", fmt.Errorf("none can run%s", &skipped)
	}
	return cmp.Or(strings.Join(ready, ", "), "the project has no files for any") + skipped.String(), nil
}

// CheckContracts is doctor's check that every contract can be read.
func (s *Service) CheckContracts(ctx context.Context) (string, error) {
	active := 0
	var faults strings.Builder
	for _, c := range s.load(ctx) {
		if c.Fault != nil {
			faults.WriteString(doctorLine + c.Source + ": " + c.Fault.Error())
		} else if c.Status == contract.Active {
			active++
		}
	}
	if faults.Len() > 0 {
		return "", fmt.Errorf("some can't be read%s", &faults)
	}
	return fmt.Sprintf("%d active", active), nil
}

// CheckConfig is doctor's check that the project's configuration is the one in force.
func (s *Service) CheckConfig(ctx context.Context) (string, error) {
	state, err := s.Project().Require(ctx)
	switch {
	case err != nil:
		return "", errors.New(domain.ForPerson(err))
	case state.Pending:
		return "", errors.New(state.Note())
	case !state.Accepted:
		return "there is no " + checks.File + ", so completions are unchecked; `mcp-tasks init` writes one", nil
	}
	return fmt.Sprintf("%d accepted, review %t", len(state.Checks), state.Review), nil
}
