package repository

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// Export gives the whole project.
func (tx *Tx) Export() (*domain.Archive, error) {
	ids, err := selectAll[int64](tx, "SELECT id FROM tasks WHERE project = ? ORDER BY id", tx.project)
	if err != nil {
		return nil, err
	}
	archive, err := tx.Archive(ids)
	if err != nil {
		return nil, err
	}
	if archive.Documents, err = tx.allDocuments(); err != nil {
		return nil, err
	}
	archive.Log, err = tx.WholeLog()
	return archive, err
}

// Archive gives these tasks with everything that their deletion would remove or unlink.
// In a write it locks those rows, so that no other program adds to them before they go.
func (tx *Tx) Archive(ids []int64) (*domain.Archive, error) {
	origin, err := tx.origin()
	if err != nil {
		return nil, err
	}
	archive := &domain.Archive{
		Format: domain.ArchiveFormat, Version: domain.ArchiveVersion, Origin: origin, Project: tx.project, CreatedAt: tx.Now(),
		Tasks: []domain.ArchivedTask{},
	}
	if len(ids) == 0 {
		return archive, nil
	}
	ids = slices.Sorted(slices.Values(ids))
	for _, step := range []func(*domain.Archive, []int64) error{tx.archiveRows, tx.archiveLinks, tx.archiveForeign} {
		if err := step(archive, ids); err != nil {
			return nil, err
		}
	}
	return archive, nil
}

func (tx *Tx) origin() (string, error) { return value[string](tx, "SELECT origin FROM mcp_task_store") }

func (tx *Tx) archiveRows(archive *domain.Archive, ids []int64) (err error) {
	tasks, err := selectIn[taskRow](tx, "SELECT "+taskColumns+" FROM tasks t WHERE t.id IN (?) ORDER BY t.id"+tx.locking(), ids)
	if err != nil {
		return err
	}
	archive.Tasks = convert(tasks, func(r *taskRow) domain.ArchivedTask {
		return domain.ArchivedTask{Task: tx.taskOf(r), MetadataText: r.Metadata}
	})
	for i := range archive.Tasks {
		task := &archive.Tasks[i]
		var compact bytes.Buffer
		if task.MetadataText == nil {
			task.Metadata = nil
		} else if !tx.write || json.Compact(&compact, task.Metadata) == nil && compact.String() == *task.MetadataText {
			task.MetadataText = nil
		}
	}
	assignments, err := selectIn[assignmentRow](tx,
		"SELECT id, "+assignmentColumns+" FROM task_assignments WHERE task_id IN (?)"+tx.locking(), ids)
	if err != nil {
		return err
	}
	archive.Assignments = convert(assignments, func(r *assignmentRow) domain.ArchivedAssignment {
		return domain.ArchivedAssignment{TaskAssignment: tx.assignmentOf(r)}
	})
	results, err := selectIn[resultRow](tx,
		"SELECT id, "+resultColumns+" FROM task_results WHERE task_id IN (?)"+tx.locking(), ids)
	if err != nil {
		return err
	}
	archive.Results = convert(results, func(r *resultRow) domain.ArchivedResult {
		return domain.ArchivedResult{TaskResult: tx.resultOf(r)}
	})
	slices.SortFunc(archive.Assignments, func(a, b domain.ArchivedAssignment) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(archive.Results, func(a, b domain.ArchivedResult) int { return cmp.Compare(a.ID, b.ID) })
	fillEnums(archive)
	claims, err := selectIn[claimRow](tx, "SELECT "+claimColumns+` FROM mcp_task_claims c CROSS JOIN tasks t ON t.id = c.task_id
		WHERE c.task_id IN (?) AND t.status = 'in_progress' ORDER BY c.task_id`, ids)
	archive.Claims = convert(claims, tx.claimOf)
	return err
}

// archiveForeign adds what other programs keep about the archive's tasks: their own columns, and their own rows.
func (tx *Tx) archiveForeign(archive *domain.Archive, ids []int64) error {
	catalogue, err := foreign.ReadCatalogue(tx.forForeign())
	if err != nil {
		return err
	}
	attached, err := catalogue.Attachments(map[foreign.Table][]int64{
		foreign.Tasks:       ids,
		foreign.Assignments: convert(archive.Assignments, func(a *domain.ArchivedAssignment) int64 { return a.ID }),
		foreign.Results:     convert(archive.Results, func(r *domain.ArchivedResult) int64 { return r.ID }),
	})
	for i, task := range archive.Tasks {
		archive.Tasks[i].Extra = attached.Columns[foreign.Tasks][task.ID]
	}
	for i, assignment := range archive.Assignments {
		archive.Assignments[i].Extra = attached.Columns[foreign.Assignments][assignment.ID]
	}
	for i, result := range archive.Results {
		archive.Results[i].Extra = attached.Columns[foreign.Results][result.ID]
	}
	archive.Tables = attached.Tables
	return err
}

// fillEnums gives a value to each ENUM that another program left empty. A lax SQL
// mode stores an unknown value so, and no strict one would take such a row back.
func fillEnums(archive *domain.Archive) {
	for i := range archive.Tasks {
		t := &archive.Tasks[i]
		t.Type, t.CreatedByType = cmp.Or(t.Type, contracts.AITask), cmp.Or(t.CreatedByType, contracts.ByAI)
		if t.Status == domain.UnknownStatus {
			t.Status = contracts.TaskPending
		}
	}
	for i := range archive.Assignments {
		a := &archive.Assignments[i]
		a.AssigneeType, a.AssignedByType = cmp.Or(a.AssigneeType, contracts.ExecutorHuman), cmp.Or(a.AssignedByType, contracts.ByAI)
		a.Status = cmp.Or(a.Status, contracts.AssignmentPending)
	}
	for i := range archive.Results {
		r := &archive.Results[i]
		r.ExecutorType, r.Status = cmp.Or(r.ExecutorType, contracts.ExecutorHuman), cmp.Or(r.Status, contracts.ResultSuccess)
	}
}

func (tx *Tx) archiveLinks(archive *domain.Archive, ids []int64) (err error) {
	archived := domain.SetOf(ids)
	if archive.Dependencies, err = tx.DependenciesOf(ids); err != nil {
		return err
	}
	dependents, err := tx.dependentsOf(ids)
	if err != nil {
		return err
	}
	archive.Dependencies = append(archive.Dependencies, slices.DeleteFunc(dependents, func(link domain.Link) bool { return archived[link.Task] })...)
	subtasks, err := tx.subtasksOf(ids)
	for _, link := range subtasks {
		if !archived[link.Task] {
			archive.Orphans = append(archive.Orphans, domain.Orphan{Task: link.Task, Parent: link.On})
		}
	}
	return err
}
