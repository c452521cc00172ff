package repository

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// This file reads rows for backups and exports. In a write it locks them.

// Project is the name of the list that the transaction sees.
func (tx *Tx) Project() string { return tx.project }

// Origin identifies the store.
func (tx *Tx) Origin() (string, error) { return value[string](tx, "SELECT origin FROM mcp_task_store") }

// AllTaskIDs gives the project's tasks, in order.
func (tx *Tx) AllTaskIDs() ([]int64, error) {
	return selectAll[int64](tx, "SELECT id FROM tasks WHERE project = ? ORDER BY id", tx.project)
}

// AllDocumentIDs gives the project's documents, in order.
func (tx *Tx) AllDocumentIDs() ([]string, error) {
	return selectAll[string](tx, "SELECT doc_id FROM mcp_task_documents WHERE project = ? ORDER BY doc_id", tx.project)
}

// RowIDs holds ids of the shared tables, in order.
type RowIDs map[foreign.Table][]int64

// RowsOf gives these tasks with their assignments and results.
func (tx *Tx) RowsOf(tasks []int64) (_ RowIDs, err error) {
	ids := RowIDs{foreign.Tasks: tasks}
	for _, table := range []foreign.Table{foreign.Assignments, foreign.Results} {
		query := "SELECT id FROM " + table.Name + " WHERE task_id IN (?)" + tx.locking()
		if ids[table], err = selectIn[int64](tx, query, tasks); err != nil {
			return nil, err
		}
		slices.Sort(ids[table])
	}
	return ids, nil
}

// ForeignRows gives what other programs keep about some rows: their own columns, and their own rows.
func (tx *Tx) ForeignRows(ids RowIDs) (foreign.Attachments, error) {
	catalogue, err := foreign.ReadCatalogue(tx.forForeign())
	if err != nil {
		return foreign.Attachments{}, err
	}
	return catalogue.Attachments(ids)
}

// batchBytesRead is about how much text is read at once.
const batchBytesRead = 1 << 20

// inBatches splits sorted keys so that the rows of each part hold little text. It reads the sizes first, since no
// other statement can run while rows arrive. The table is called t, and texts lists its long columns.
func (tx *Tx) inBatches(table string, texts []string, keys []int64, read func(keys []int64) error) error {
	size := "0"
	for _, column := range texts {
		size += " + COALESCE(OCTET_LENGTH(t." + column + "), 0)"
	}
	query := "SELECT t.id, " + size + " AS bytes FROM " + table + " t WHERE t.id IN (?) ORDER BY t.id"
	for chunk := range slices.Chunk(keys, foreign.ListChunk) {
		rows, err := selectAll[struct{ ID, Bytes int64 }](tx, query+tx.locking(), chunk)
		if err != nil {
			return err
		}
		var batch []int64
		var held int64
		for i, row := range rows {
			if batch, held = append(batch, row.ID), held+row.Bytes; held >= batchBytesRead || i == len(rows)-1 {
				if err := read(batch); err != nil {
					return err
				}
				batch, held = nil, 0
			}
		}
	}
	return nil
}

// eachRow hands over the rows that have these sorted ids, and keeps few of them in memory.
func eachRow[Row any](tx *Tx, table, columns, texts string, ids []int64, use func(*Row) error) error {
	return tx.inBatches(table, strings.Fields(texts), ids, func(batch []int64) error {
		rows, err := selectAll[Row](tx, "SELECT "+columns+" FROM "+table+" t WHERE t.id IN (?) ORDER BY t.id", batch)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = use(&rows[i])
		}
		return err
	})
}

// EachTask hands over the tasks that have these sorted ids. Like EachAssignment and EachResult, it gives a value to
// each ENUM that another program left empty, for the sake of other stores. ForeignRows has the value as it is.
func (tx *Tx) EachTask(ids []int64, use func(*domain.ArchivedTask) error) error {
	const texts = "description notes verification_criteria metadata related_files"
	return eachRow(tx, "tasks", taskColumns, texts, ids, func(row *taskRow) error {
		task := domain.ArchivedTask{Task: tx.taskOf(row)}
		task.CreatedByType = cmp.Or(task.CreatedByType, contracts.ByAI)
		if task.Status == domain.UnknownStatus {
			task.Status = contracts.TaskPending
		}
		var compact bytes.Buffer
		if row.Metadata == nil {
			task.Metadata = nil
		} else if tx.write && (json.Compact(&compact, task.Metadata) != nil || compact.String() != *row.Metadata) {
			task.MetadataText = row.Metadata
		}
		return use(&task)
	})
}

// EachAssignment hands over the assignments that have these sorted ids.
func (tx *Tx) EachAssignment(ids []int64, use func(*domain.ArchivedAssignment) error) error {
	return eachRow(tx, "task_assignments", "id, "+assignmentColumns, "notes", ids, func(row *assignmentRow) error {
		a := domain.ArchivedAssignment{TaskAssignment: tx.assignmentOf(row)}
		a.AssigneeType = cmp.Or(a.AssigneeType, contracts.ExecutorHuman)
		a.AssignedByType = cmp.Or(a.AssignedByType, contracts.ByAI)
		a.Status = cmp.Or(a.Status, contracts.AssignmentPending)
		return use(&a)
	})
}

// EachResult hands over the results that have these sorted ids.
func (tx *Tx) EachResult(ids []int64, use func(*domain.ArchivedResult) error) error {
	const texts = "request response error_message"
	return eachRow(tx, "task_results", "id, "+resultColumns, texts, ids, func(row *resultRow) error {
		r := domain.ArchivedResult{TaskResult: tx.resultOf(row)}
		r.ExecutorType = cmp.Or(r.ExecutorType, contracts.ExecutorHuman)
		r.Status = cmp.Or(r.Status, contracts.ResultSuccess)
		return use(&r)
	})
}

// EachLogEntry hands over the project's log, in the order in which it was stored.
func (tx *Tx) EachLogEntry(use func(*domain.LogEntry) error) error {
	ids, err := selectAll[int64](tx, "SELECT id FROM mcp_task_log WHERE project = ? ORDER BY id", tx.project)
	if err != nil {
		return err
	}
	return eachRow(tx, "mcp_task_log", logColumns, "replaced", ids, func(row *logRow) error {
		return use(new(tx.logEntryOf(row)))
	})
}

// EachDocument hands over those of the documents that the project has.
func (tx *Tx) EachDocument(ids []string, use func(*domain.Document) error) error {
	for _, id := range ids {
		document, err := tx.Document(id)
		if err == nil {
			err = use(document)
		} else if contracts.CodeOf(err) == contracts.NotFound {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ClaimsOf gives the claims on these tasks.
func (tx *Tx) ClaimsOf(tasks []int64) ([]domain.Claim, error) {
	rows, err := selectIn[claimRow](tx, "SELECT "+claimColumns+`
		FROM mcp_task_claims c CROSS JOIN tasks t ON t.id = c.task_id
		WHERE c.task_id IN (?) AND t.status = 'in_progress' ORDER BY c.task_id`, tasks)
	return convert(rows, tx.claimOf), err
}

// LinksOf gives the dependencies that have one of these sorted tasks at either end, and their other subtasks.
func (tx *Tx) LinksOf(tasks []int64) (dependencies []domain.Link, orphans []domain.Orphan, err error) {
	fromInside := func(link domain.Link) bool {
		_, found := slices.BinarySearch(tasks, link.Task)
		return found
	}
	if dependencies, err = tx.DependenciesOf(tasks); err != nil {
		return nil, nil, err
	}
	dependents, err := tx.dependentsOf(tasks)
	if err != nil {
		return nil, nil, err
	}
	subtasks, err := tx.subtasksOf(tasks)
	for _, link := range slices.DeleteFunc(subtasks, fromInside) {
		orphans = append(orphans, domain.Orphan{Task: link.Task, Parent: link.On})
	}
	return append(dependencies, slices.DeleteFunc(dependents, fromInside)...), orphans, err
}
