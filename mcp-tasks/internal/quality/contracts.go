package quality

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/mcp-tasks/internal/quality/project"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/textfile"
)

// Contracts lists the contracts of a status whose name or description holds a text, in any case.
// Either filter may be empty. Broken ones are always listed, since their fields may be unread.
func (s *Service) Contracts(ctx context.Context, status contract.Status, search string) []contract.Contract {
	return slices.DeleteFunc(s.load(ctx), func(c contract.Contract) bool {
		found := strings.Contains(strings.ToLower(c.Name+"\n"+c.Description), strings.ToLower(search))
		return c.Fault == nil && (!found || status != "" && c.Status != status)
	})
}

// load never fails: whatever can't be read becomes a broken contract, which hides no other and is no pass.
// A file takes the place of the table's rows with its contract's name.
func (s *Service) load(ctx context.Context) []contract.Contract {
	files := s.loadFiles()
	if s.StoredContracts == nil {
		return files
	}
	all := files
	rows, err := s.StoredContracts(ctx, contract.MaxBytes+1)
	if err != nil {
		return append(all, contract.Unreadable("contracts", "the contracts table", err))
	}
	for _, row := range rows {
		sameName := func(c contract.Contract) bool { return strings.EqualFold(c.Name, row.Name) }
		if !slices.ContainsFunc(files, sameName) {
			all = append(all, contract.ParseRow(row)...)
		}
	}
	return all
}

func (s *Service) loadFiles() (loaded []contract.Contract) {
	entries, err := os.ReadDir(s.ContractsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []contract.Contract{contract.Unreadable("contracts", "CONTRACTS_DIR", err)}
	}
	tree, _ := project.Open(s.Root) // without a root, sources are shown as absolute paths
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(extension)) || entry.Name()[0] == '.' {
			continue
		}
		name, file := strings.TrimSuffix(entry.Name(), extension), filepath.Join(s.ContractsDir, entry.Name())
		source, outside := tree.Resolve(file)
		if outside != nil {
			source = file
		}
		if text, err := s.readContract(file, outside == nil); err != nil {
			loaded = append(loaded, contract.Unreadable(name, source, err))
		} else {
			loaded = append(loaded, contract.Parse(string(text), name, source)...)
		}
	}
	return loaded
}

func (s *Service) readContract(file string, inRoot bool) ([]byte, error) {
	stat := os.Lstat
	if inRoot {
		stat = os.Stat
	}
	if info, err := stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is neither a file nor a link to one inside the project's root")
	}
	return textfile.Read(file, contract.MaxBytes)
}

// pick gives the active contracts or, for a name, the contracts of that name or file name: the
// active ones if there are any.
func pick(all []contract.Contract, name string) ([]contract.Contract, error) {
	var names []string
	var named, active []contract.Contract
	for _, c := range all {
		names = append(names, c.Name)
		file := filepath.Base(c.Source)
		spellings := []string{"", c.Source, file, strings.TrimSuffix(file, filepath.Ext(file))}
		if strings.EqualFold(c.Name, name) || slices.Contains(spellings, name) {
			if named = append(named, c); c.Status == contract.Active {
				active = append(active, c)
			}
		}
	}
	switch {
	case name == "" || len(active) > 0:
		return active, nil
	case len(named) == 0:
		return nil, contracts.Errorf(contracts.NotFound,
			"there is no contract %q (found: %s); contracts_list shows them, and any that can't be read",
			name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return named, nil
}

// Query says what to validate.
type Query struct {
	// Contract is a contract's name, or "" for all active ones.
	Contract string
	// Path is a file or folder, or "" for the root.
	Path string
	// Since names a commit. Only violations that are new since then count.
	Since string
	// Staged judges what is staged in place of the files on disk, by default since HEAD.
	// It is always so in a commit hook.
	Staged bool
}

// Validate judges the project's files by its contracts.
func (s *Service) Validate(ctx context.Context, query Query) (report contract.Report, err error) {
	tree, path, err := s.open(query.Path)
	if err != nil {
		return report, err
	}
	picked, err := pick(s.load(ctx), query.Contract)
	if err != nil {
		return report, err
	}
	if staged := query.Staged || git.InCommitHook(); staged || query.Since != "" {
		var changed *comparison
		if changed, err = s.compare(ctx, query.Since, staged); err == nil {
			report, err = changed.validate(ctx, tree, picked, path)
		}
		return s.explained(report), err
	}
	extent := contract.Part
	if path == "." {
		extent = contract.Whole
	}
	validation := newValidation(tree, picked, extent)
	validation.Structure(path, func(dir string) bool { return !tree.IsDir(dir) })
	report, err = scan(ctx, tree, validation, []string{path})
	return s.explained(report), err
}

func (s *Service) active(ctx context.Context) []contract.Contract {
	active, _ := pick(s.load(ctx), "") // only a name can be unknown
	return active
}

func newValidation(tree project.Tree, picked []contract.Contract, extent contract.Extent) *contract.Validation {
	validation := contract.NewValidation(picked, extent)
	validation.Aliases = tree.Aliases().Resolve
	return validation
}

func scan(ctx context.Context, tree project.Tree, v *contract.Validation, paths []string) (contract.Report, error) {
	if err := tree.Scan(ctx, paths, project.Visitor{Enters: v.Enters, File: v.File, Unlisted: v.Unlisted}); err != nil {
		return contract.Report{}, err
	}
	return v.Report(), nil
}

// explained says where contracts belong, if the report has none.
func (s *Service) explained(report contract.Report) contract.Report {
	if len(report.Contracts) == 0 {
		report.Reason = fmt.Sprintf("there is no active contract; add a YAML file to %s, or set CONTRACTS_DIR",
			s.ContractsDir)
	}
	return report
}
