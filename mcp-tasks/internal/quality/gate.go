package quality

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/checks"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
)

// Work is what was done for a task.
type Work struct {
	// From and To are git's trees at the claim and now. Without them, every violation in Files counts.
	From, To string
	Files    []string
	// Strict also applies the kept versions of contracts that have changed since, which an agent may have weakened.
	Strict bool
}

// ValidateWork counts the violations that a task brings. It gives nil when no contract concerns its files.
func (s *Service) ValidateWork(ctx context.Context, work Work) (*contract.Report, error) {
	active := s.active(ctx)
	report, err := s.validateWork(ctx, work, active)
	if err != nil || !work.Strict || report != nil && (report.Critical > 0 || report.Reason != "") {
		return report, err
	}
	earlier, err := s.earlierVersions(active)
	if err != nil {
		return nil, err
	}
	strict, err := s.validateWork(ctx, work, earlier)
	if strict == nil || strict.Critical == 0 {
		return report, err
	}
	strict.Note = fmt.Sprintf("The contract %q was changed or removed, but its earlier version stays in force until "+
		"a person runs `mcp-tasks trust` in %s", strict.Violations[0].Contract, s.ContractsRoot)
	return strict, err
}

func (s *Service) validateWork(ctx context.Context, work Work, picked []contract.Contract) (*contract.Report, error) {
	tree, noRoot := project.Open(s.Root)
	if noRoot != nil || len(picked) == 0 {
		return nil, nil //nolint:nilerr // Without a root there are no files.
	}
	if repo, found := git.Find(s.Root); found && work.From != "" && work.To != "" {
		changed := &comparison{repo: repo, since: "the claim", tree: work.To}
		if err := changed.load(ctx, work.From); err != nil {
			return nil, err
		}
		return ifConcerned(changed.validate(ctx, tree, picked, "."))
	}
	var paths []string
	for _, file := range work.Files {
		if path, err := tree.Resolve(file); err == nil {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	return ifConcerned(scan(ctx, tree, newValidation(tree, picked, contract.Part), paths))
}

func ifConcerned(report contract.Report, err error) (*contract.Report, error) {
	if err != nil || !report.Concerned() {
		return nil, err
	}
	return &report, nil
}

// keptFolder has a file for each version of a contract that was active since a person last ran `mcp-tasks trust`.
// Each work tree has its own, since another branch may have other contracts.
func (s *Service) keptFolder() (string, error) {
	tree, err := project.Open(s.ContractsRoot)
	if err != nil {
		return "", err
	}
	return s.Project().TrustedPath(fmt.Sprintf("-contracts-%.8x", sha256.Sum256([]byte(tree.Abs(".")))))
}

// KeepContracts copies the active contracts to where an agent's edit does not reach them.
func (s *Service) KeepContracts(ctx context.Context) error {
	folder, err := s.keptFolder()
	if err != nil {
		return err
	}
	for _, c := range s.active(ctx) {
		content, _ := json.Marshal(c.Origin) // It holds only texts and a number.
		file := filepath.Join(folder, fmt.Sprintf("%.16x.json", sha256.Sum256(content)))
		if _, missing := os.Stat(file); missing != nil && c.Fault == nil {
			err = errors.Join(err, checks.WriteWhole(file, content))
		}
	}
	return err
}

// earlierVersions gives the kept contracts that are not among the active ones.
func (s *Service) earlierVersions(active []contract.Contract) (earlier []contract.Contract, _ error) {
	folder, err := s.keptFolder()
	if err != nil {
		return nil, nil //nolint:nilerr // Without a folder, none was kept.
	}
	files, _ := fs.Glob(os.DirFS(folder), "*.json")
	for _, file := range files {
		var origin contract.Origin
		content, err := os.ReadFile(filepath.Join(folder, file)) //nolint:gosec // our own file
		if err == nil {
			err = json.Unmarshal(content, &origin)
		}
		if err != nil {
			return nil, fmt.Errorf("a kept contract can't be read: %w. A person must run `mcp-tasks trust`", err)
		}
		if !slices.ContainsFunc(active, func(c contract.Contract) bool { return c.Origin == origin }) {
			earlier = append(earlier, origin.Contract())
		}
	}
	return earlier, nil
}

// TrustContracts puts the contracts in force as they are now, and names those whose earlier versions it drops.
// The caller must be a person.
func (s *Service) TrustContracts(ctx context.Context) (changed []string, _ error) {
	folder, err := s.keptFolder()
	if _, missing := os.Stat(folder); err != nil || missing != nil {
		return nil, nil //nolint:nilerr // The gate was never on.
	}
	earlier, _ := s.earlierVersions(s.active(ctx))
	for _, c := range earlier {
		changed = append(changed, c.Name)
	}
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	return slices.Compact(slices.Sorted(slices.Values(changed))), s.KeepContracts(ctx)
}
