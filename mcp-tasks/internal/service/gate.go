package service

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/git"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/contracts"
)

// Quality gives the use cases that judge the project's code.
func (s *Service) Quality() *quality.Service { return s.qualityIn(s.settings.Root) }

func (s *Service) qualityIn(workTree string) *quality.Service {
	return &quality.Service{
		Root: workTree, ContractsDir: s.settings.ContractsDir, ContractsRoot: s.settings.Root,
		DataDir: s.settings.DataDir, CheckTimeout: s.settings.CheckTimeout, StoredContracts: s.storedContracts,
	}
}

func (s *Service) storedContracts(ctx context.Context, chars int) (rows []contract.Row, err error) {
	stored, err := s.store.Contracts(ctx, chars)
	for _, row := range stored {
		rows = append(rows, contract.Row(row))
	}
	return rows, err
}

// KeepContracts has the gate remember the files of the contracts, before an agent can edit them. It leaves the store
// alone: each claim keeps the contracts again, with those of the table.
func (s *Service) KeepContracts(ctx context.Context) {
	project := s.Quality()
	project.StoredContracts = nil
	s.keepContracts(ctx, project)
}

func (s *Service) keepContracts(ctx context.Context, project *quality.Service) {
	if !s.settings.Gate || s.settings.Root == "" {
		return
	}
	if err := project.KeepContracts(ctx); err != nil {
		slog.Warn("could not keep a copy of the contracts", "error", err)
	}
}

// violations gives those that are new since the claim or, where git can't tell, all in the task's related files.
// It gives nil if no contract concerns the files.
func (i *inspection) violations(ctx context.Context, e *domain.Evidence) (*contract.Report, error) {
	work := quality.Work{From: cmp.Or(e.BaseTree, e.Commit), To: e.Tree, Strict: i.gate && !i.byPerson}
	for _, file := range i.task.RelatedFiles {
		work.Files = append(work.Files, file.Path)
	}
	return i.quality.ValidateWork(ctx, work)
}

// passGate applies MCP_TASKS_GATE.
func (i *inspection) passGate(ctx context.Context, e *domain.Evidence) error {
	const refusal = "task %d can't be completed: MCP_TASKS_GATE is on, and its "
	if _, inRepository := git.Find(i.quality.Root); inRepository && e.Tree == "" {
		return contracts.Errorf(contracts.Denied, refusal+"changes can't be found, because git fails in %s. "+
			"Repair what `git status` reports there, and try again", i.task.ID, i.quality.Root)
	}
	switch report, err := i.violations(ctx, e); {
	case err != nil || report == nil:
		return err
	case report.Critical > 0:
		first, files := report.Violations[0], "related files have"
		if report.Since != "" {
			files = "changes bring new"
		}
		return contracts.Errorf(contracts.Denied,
			refusal+"%s critical contract violations (%d). The first is of rule %q, in %s line %d: %s. %w",
			i.task.ID, files, report.Critical, first.Rule, first.File, max(1, first.Line),
			strings.TrimSuffix(first.Message+". "+report.Note, ". "),
			domain.NextStep{
				ForAgent: "Fix them and try again; verify_task lists them all", ForPerson: "Fix them and try again",
			})
	case report.Reason != "":
		return contracts.Errorf(contracts.Denied,
			refusal+"files could not be checked against %s. Repair that and try again", i.task.ID, report.Reason)
	}
	return nil
}
