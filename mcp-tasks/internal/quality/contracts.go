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
	all := files
	rows, err := s.StoredContracts(ctx, contract.MaxBytes+1)
	if err != nil {
		return append(all, contract.Unreadable("contracts", "the contracts table", err))
	}
	for _, row := range rows {
		if !slices.ContainsFunc(files, func(c contract.Contract) bool { return strings.EqualFold(c.Name, row.Name) }) {
			all = append(all, contract.ParseRow(row.Name, row.Version, row.Status, row.YAML)...)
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
		if name == "" || strings.EqualFold(c.Name, name) || name == c.Source || name == file || name == strings.TrimSuffix(file, filepath.Ext(file)) {
			if named = append(named, c); c.Status == contract.Active {
				active = append(active, c)
			}
		}
	}
	switch {
	case name == "" || len(active) > 0:
		return active, nil
	case len(named) == 0:
		return nil, contracts.Errorf(contracts.NotFound, "there is no contract %q (found: %s); contracts_list shows them, and any that can't be read",
			name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return named, nil
}

// Validate judges a file or folder by one contract, or by all active ones.
func (s *Service) Validate(ctx context.Context, name, path string) (contract.Report, error) {
	tree, path, err := s.open(path)
	if err != nil {
		return contract.Report{}, err
	}
	picked, err := pick(s.load(ctx), name)
	if err != nil {
		return contract.Report{}, err
	}
	validation := contract.NewValidation(picked, path != ".")
	validation.Structure(path, tree.IsDir)
	return s.scan(ctx, tree, validation, []string{path})
}

// ValidateFiles judges those of the files or folders that exist by the active contracts.
// It gives nil when no contract concerns them.
func (s *Service) ValidateFiles(ctx context.Context, given []string) (*contract.Report, error) {
	tree, noRoot := project.Open(s.Root)
	var paths []string
	for i := 0; noRoot == nil && i < len(given); i++ {
		if path, err := tree.Resolve(given[i]); err == nil {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	report, err := s.validatePart(ctx, tree, paths)
	if err != nil || !report.Concerned() {
		return nil, err
	}
	return &report, nil
}

func (s *Service) validatePart(ctx context.Context, tree project.Tree, paths []string) (contract.Report, error) {
	active, _ := pick(s.load(ctx), "") // only a name can be unknown
	return s.scan(ctx, tree, contract.NewValidation(active, true), paths)
}

func (s *Service) scan(ctx context.Context, tree project.Tree, validation *contract.Validation, paths []string) (contract.Report, error) {
	err := tree.Scan(ctx, paths, project.Visitor{Enters: validation.Enters, File: validation.File, Unlisted: validation.Unlisted})
	report := validation.Report()
	if len(report.Contracts) == 0 {
		report.Reason = fmt.Sprintf("there is no active contract; add a YAML file to %s, or set CONTRACTS_DIR", s.ContractsDir)
	}
	return report, err
}
