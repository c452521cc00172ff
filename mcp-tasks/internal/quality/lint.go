package quality

import (
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/linters"
)

// Check is the result of one linter.
type Check = linters.Check

// CheckName is the name of a linter, or "all".
type CheckName string

const allChecks = "all"

// Enum lists the names.
func (CheckName) Enum() []string { return append([]string{allChecks}, linters.Names()...) }

// Checks is the result of the project's linters.
type Checks struct {
	Passed bool `json:"passed"`
	// Reason is set when what should have run did not.
	Reason string `json:"reason,omitempty"`
	// Staged says that only the files of the commit being made were checked.
	Staged bool    `json:"staged,omitempty"`
	Checks []Check `json:"checks"`
}

func (c Checks) any(status linters.Status) bool {
	return slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Status == status })
}

// incomplete reports whether a linter that should have checked files did not.
func (c Checks) incomplete() bool {
	return c.any(linters.Error) || slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Required })
}

// Check runs the named linters on a file or folder. Without names, the files there pick them.
// In a commit hook it checks what is staged.
func (s *Service) Check(ctx context.Context, path string, names []CheckName, fix bool) (Checks, error) {
	tree, path, err := s.open(path)
	if err != nil {
		return Checks{}, err
	}
	request := linters.Request{Tree: tree, Fix: fix, Progress: Progress(ctx)}
	if !slices.Contains(names, allChecks) {
		for _, name := range names {
			request.Names = append(request.Names, string(name))
		}
	}
	if git.InCommitHook() {
		return s.lintStaged(ctx, request, path)
	}
	return s.lintPath(ctx, request, path)
}

func (s *Service) lintPath(ctx context.Context, request linters.Request, path string) (_ Checks, err error) {
	if request.Files, err = request.Tree.Sources(ctx, path); err != nil {
		return Checks{}, err
	}
	if request.Tree.IsDir(path) {
		request.Folder = path
	}
	return s.lint(ctx, request)
}

func (s *Service) lintStaged(ctx context.Context, request linters.Request, under string) (Checks, error) {
	staged, err := s.compare(ctx, "", true)
	if err != nil {
		return Checks{}, err
	}
	request.Files, request.Staged = staged.files(under), true
	if !request.Fix && linters.Concern(request.Files) { // Repairs belong in the user's own files.
		var remove func()
		if request.Tree, remove, err = staged.checkOut(ctx, request.Tree); err != nil {
			return Checks{}, err
		}
		defer remove()
	}
	return s.lint(ctx, request)
}

func (s *Service) lint(ctx context.Context, request linters.Request) (result Checks, err error) {
	request.Timeout, result.Staged = s.CheckTimeout, request.Staged
	if request.Folder == "" { // Of the files that git names, some are links or were deleted after they were staged.
		request.Files = slices.DeleteFunc(request.Files, func(file string) bool { return !request.Tree.IsFile(file) })
	}
	result.Checks, err = linters.Run(ctx, request)
	missed := slices.IndexFunc(result.Checks, func(check Check) bool { return check.Required })
	switch {
	case len(result.Checks) == 0 && request.Staged:
		result.Passed = true
	case len(result.Checks) == 0:
		result.Reason = "no check ran: there is no PHP, Go, Python, JavaScript or TypeScript file to check"
	case missed >= 0:
		check := result.Checks[missed]
		result.Reason = fmt.Sprintf("%s was asked for or is configured, and did not run: %s", check.Name, check.Reason)
	case result.any(linters.Failed), result.any(linters.Error):
	case result.any(linters.Passed):
		result.Passed = true
	default:
		result.Reason = "no check ran: every tool was skipped, each for the reason given"
	}
	return result, err
}
