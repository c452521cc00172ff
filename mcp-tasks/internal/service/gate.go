package service

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/quality"
	"mcp-servers/mcp-tasks/internal/quality/contract"
	"mcp-servers/shared/contracts"
)

// Quality gives the use cases that judge the project's code.
func (s *Service) Quality() *quality.Service {
	return &quality.Service{
		Root: s.settings.Root, ContractsDir: s.settings.ContractsDir, DataDir: s.settings.DataDir,
		CheckTimeout: s.settings.CheckTimeout, StoredContracts: s.storedContracts,
	}
}

func (s *Service) storedContracts(ctx context.Context, chars int) (rows []contract.Row, err error) {
	stored, err := s.store.Contracts(ctx, chars)
	for _, row := range stored {
		rows = append(rows, contract.Row(row))
	}
	return rows, err
}

// contractFindings judges a task's related files. It gives nil if no contract concerns them.
func (s *Service) contractFindings(ctx context.Context, task *contracts.Task) (*contract.Report, error) {
	paths := make([]string, len(task.RelatedFiles))
	for i, file := range task.RelatedFiles {
		paths[i] = file.Path
	}
	return s.Quality().ValidateFiles(ctx, paths)
}

// passGate applies MCP_TASKS_GATE to a task that is about to be completed. It comes before the
// transaction, so that reading files holds up no other writer.
func (s *Service) passGate(ctx context.Context, ref domain.Ref) error {
	if !s.settings.Gate {
		return nil
	}
	task, err := read(ctx, s, func(tx *repository.Tx) (*repository.ClaimedTask, error) { return tx.Task(ref) })
	if err != nil || !task.Status.Open() {
		return err
	}
	switch report, err := s.contractFindings(ctx, &task.Task); {
	case err != nil || report == nil:
		return err
	case report.Critical > 0:
		first := report.Violations[0]
		return contracts.Errorf(contracts.Denied,
			"task %d can't be completed: MCP_TASKS_GATE is on, and its related files have critical contract "+
				"violations (%d). "+
				"The first is of rule %q, in %s line %d: %s. %w",
			task.ID, report.Critical, first.Rule, first.File, max(1, first.Line), first.Message,
			domain.NextStep{ForAgent: "Fix them and try again; verify_task lists them all",
				ForPerson: "Fix them and try again"})
	case report.Reason != "":
		return contracts.Errorf(contracts.Denied,
			"task %d can't be completed: MCP_TASKS_GATE is on, and its related files could not be checked against "+
				"%s. Repair that and try again", task.ID, report.Reason)
	}
	return nil
}
