package repository

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"log/slog"
	"math"
	"time"

	"github.com/pressly/goose/v3"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// This file gives rows of the first schema what the second one would have recorded of them. They come from a store
// that is migrated, or from a file of format version 1. Every step can be repeated.

// supersedeOldResults finds in the history when an unfinished task was reopened or started with a note.
// The first schema marked no result as superseded, and stored the note of a move as a partial result.
const supersedeOldResults = `UPDATE task_results SET mcp_superseded = 1 WHERE EXISTS (
	SELECT 1 FROM mcp_task_log l JOIN tasks t ON t.id = l.task_id
	WHERE l.task_id = task_results.task_id AND t.status <> 'completed' AND l.created_at >= task_results.created_at AND (
		l.summary LIKE 'Moved %" from completed to pending%' OR l.summary LIKE 'Moved %" from cancelled to pending%'
		OR l.summary LIKE 'Moved %" from failed to pending%' OR l.summary LIKE 'Moved %" from failed to in_progress%'
		OR task_results.status = 'partial' AND SUBSTR(l.created_at, 1, 19) = SUBSTR(task_results.created_at, 1, 19)
			AND (l.summary LIKE 'Moved %" from % to pending: %'
				OR l.summary LIKE 'Moved %" from % to in_progress: %')))
	AND task_id IN (?)`

// importedTasks tells of each whether it, or its parent, had a dependency that was unfinished at the import.
// The import gave each completed task a result in the name of the other tool.
const importedTasks = `SELECT t.id, t.labels, t.metadata, EXISTS (
		SELECT 1 FROM mcp_task_dependencies d WHERE d.task_id IN (t.id, t.parent_task_id) AND NOT EXISTS (
			SELECT 1 FROM task_results r WHERE r.task_id = d.depends_on_id AND r.status = 'success'
				AND r.executor IN ('Shrimp Task Manager', 'Task Master', 'beads'))) AS waited
	FROM tasks t WHERE t.status = 'pending' AND t.mcp_defer_until IS NULL AND t.metadata LIKE '%"imported_from"%'
	AND t.id IN (?)`

// UpgradeTasks upgrades the tasks with these ids.
func (tx *Tx) UpgradeTasks(ids []int64) error {
	if err := sendIn(tx, supersedeOldResults, ids); err != nil {
		return err
	}
	imported, err := selectIn[struct {
		ID               int64
		Labels, Metadata text
		Waited           bool
	}](tx, importedTasks, ids)
	for _, task := range imported {
		labels := fromJSON(task.Labels, []string{})
		if deferral := domain.DeferralOfEarlierImport(labels, []byte(task.Metadata), task.Waited); deferral != nil {
			const statement = setWithoutEdit + "mcp_defer_until = ? WHERE id = ?"
			err = cmp.Or(err, tx.send(statement, tx.stampDeferral(deferral), task.ID))
		}
	}
	return err
}

// recoverSpending counts what deleted tasks took, which the first schema kept only in their backups.
// A task may have been deleted more than once, and its latest backup has all its results.
// A damaged backup is passed over, since it must not keep the store from opening.
func (tx *Tx) recoverSpending() error {
	backups, _, err := tx.Backups(domain.Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	kept, err := tx.deletedWithSpending()
	if err != nil {
		return err
	}
	counted := domain.SetOf(kept)
	for _, backup := range backups {
		err := cmp.Or(tx.recoverSpendingFrom(backup.ID, counted), tx.flush())
		if err != nil && tx.usable() == nil {
			slog.Warn("the costs in a backup could not be counted", "backup", backup.ID, "error", err)
		}
	}
	return tx.usable()
}

func (tx *Tx) recoverSpendingFrom(backupID int64, counted map[string]bool) error {
	var backup struct {
		Tasks []struct {
			ID   int64
			UUID string
		}
		Results []contracts.TaskResult
	}
	if err := json.NewDecoder(&backupReader{tx: tx, id: backupID}).Decode(&backup); err != nil {
		return err
	}
	uuids := map[int64]string{}
	for _, task := range backup.Tasks {
		if !counted[task.UUID] {
			counted[task.UUID], uuids[task.ID] = true, task.UUID
		}
	}
	for _, result := range backup.Results {
		if uuid, found := uuids[result.TaskID]; found {
			if err := tx.keepSpent(uuid, &result, result.CreatedAt); err != nil {
				return err
			}
		}
	}
	return nil
}

// upgradeMigration upgrades every project of the store.
func (s *Store) upgradeMigration() *goose.Migration {
	return goose.NewGoMigration(9, &goose.GoFunc{RunDB: func(ctx context.Context, _ *sql.DB) error {
		var projects []string
		deadline := time.Now().Add(s.timeout)
		err := s.repeat(ctx, s.project, reading, deadline, func(tx *Tx) (err error) {
			projects, err = selectAll[string](tx,
				"SELECT project FROM tasks UNION SELECT project FROM mcp_task_backups")
			return err
		})
		for i := 0; i < len(projects) && err == nil; i++ {
			err = s.repeat(ctx, projects[i], writing, deadline, func(tx *Tx) error {
				ids, err := tx.AllTaskIDs()
				return cmp.Or(err, tx.UpgradeTasks(ids), tx.recoverSpending())
			})
		}
		return err
	}}, nil)
}
