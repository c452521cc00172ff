package repository

import (
	"bytes"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// backupPartBytes keeps each statement below the smallest usual max_allowed_packet, even if every byte is escaped.
const backupPartBytes = 400 << 10

// InsertBackup stores an encoded archive and sets the backup's id.
func (tx *Tx) InsertBackup(backup *domain.Backup, content []byte) (err error) {
	backup.ID, err = tx.insert("mcp_task_backups", newRecord("project, created_at, created_by, reason, tasks",
		tx.project, tx.stamp(backup.CreatedAt), backup.CreatedBy, backup.Reason, backup.Tasks))
	if err != nil {
		return err
	}
	for i, part := range slices.Collect(slices.Chunk(content, backupPartBytes)) {
		if err := tx.send("INSERT INTO mcp_task_backup_parts (backup_id, part, content) VALUES (?, ?, ?)", backup.ID, i, part); err != nil {
			return err
		}
	}
	return nil
}

// Backups gives a page of the project's backups, newest first, and how many there are.
func (tx *Tx) Backups(page domain.Page) ([]domain.Backup, int, error) {
	total, err := value[int](tx, "SELECT COUNT(*) FROM mcp_task_backups WHERE project = ?", tx.project)
	if err != nil {
		return nil, 0, err
	}
	type backupRow struct {
		ID        int64  `db:"id"`
		CreatedAt dbTime `db:"created_at"`
		CreatedBy string `db:"created_by"`
		Reason    string `db:"reason"`
		Tasks     int    `db:"tasks"`
	}
	rows, err := selectAll[backupRow](tx, `SELECT id, created_at, created_by, reason, tasks FROM mcp_task_backups
		WHERE project = ? ORDER BY id DESC LIMIT ? OFFSET ?`, tx.project, page.Limit, page.Offset)
	return convert(rows, func(r *backupRow) domain.Backup {
		return domain.Backup{
			ID: r.ID, CreatedAt: tx.timeOf(r.CreatedAt), CreatedBy: r.CreatedBy, Reason: r.Reason, Tasks: r.Tasks,
		}
	}), total, err
}

// Backup reads one of the project's backups.
func (tx *Tx) Backup(id int64) (*domain.Archive, error) {
	parts, err := selectAll[[]byte](tx, `SELECT p.content FROM mcp_task_backups b CROSS JOIN mcp_task_backup_parts p ON p.backup_id = b.id
		WHERE b.id = ? AND b.project = ? ORDER BY p.part`, id, tx.project)
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, contracts.Errorf(contracts.NotFound, "backup %d not found in project %q; tasks_restore without arguments lists the backups", id, tx.project)
	}
	return domain.ParseArchive(bytes.Join(parts, nil))
}

// Unfinished gives the ids of the tasks that are not completed, or only of those that a split made.
func (tx *Tx) Unfinished(splitOnly bool) ([]int64, error) {
	return selectAll[int64](tx, "SELECT id FROM tasks WHERE project = ? AND status <> 'completed' AND (doc_id IS NOT NULL OR NOT ?) ORDER BY id"+
		tx.locking(), tx.project, splitOnly)
}
