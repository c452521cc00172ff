package repository

import (
	"cmp"
	"io"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// backupPartBytes keeps each statement below the smallest usual max_allowed_packet, even if every byte is escaped.
const backupPartBytes = 400 << 10

// CreateBackup sets the backup's id, and gives the writer of its content. Each write becomes a part.
func (tx *Tx) CreateBackup(backup *domain.Backup) (_ io.Writer, err error) {
	backup.ID, err = tx.insert("mcp_task_backups", newRecord("project, created_at, created_by, reason, tasks",
		tx.project, tx.stamp(backup.CreatedAt), backup.CreatedBy, backup.Reason, backup.Tasks))
	return &backupWriter{tx: tx, id: backup.ID}, err
}

type backupWriter struct {
	tx       *Tx
	id, part int64
}

func (w *backupWriter) Write(content []byte) (int, error) {
	// The statement may be sent later, when the caller has reused its buffer.
	for part := range slices.Chunk(slices.Clone(content), backupPartBytes) {
		err := w.tx.send("INSERT INTO mcp_task_backup_parts (backup_id, part, content) VALUES (?, ?, ?)",
			w.id, w.part, part)
		if w.part++; err != nil {
			return 0, err
		}
	}
	return len(content), nil
}

// Backups gives a page of the project's backups, newest first, and how many there are.
func (tx *Tx) Backups(page domain.Page) ([]domain.Backup, int, error) {
	total, err := value[int](tx, "SELECT COUNT(*) FROM mcp_task_backups WHERE project = ?", tx.project)
	if err != nil {
		return nil, 0, err
	}
	type backupRow struct {
		domain.Backup
		CreatedAt dbTime
	}
	rows, err := selectAll[backupRow](tx, `SELECT id, created_at, created_by, reason, tasks FROM mcp_task_backups
		WHERE project = ? ORDER BY id DESC LIMIT ? OFFSET ?`, tx.project, page.Limit, page.Offset)
	return convert(rows, func(r *backupRow) domain.Backup {
		r.Backup.CreatedAt = tx.timeOf(r.CreatedAt)
		return r.Backup
	}), total, err
}

// ReadBackup gives the content of one of the project's backups.
func (tx *Tx) ReadBackup(id int64) (io.Reader, error) {
	exists, err := value[bool](tx, "SELECT 1 FROM mcp_task_backups WHERE id = ? AND project = ?", id, tx.project)
	if err == nil && !exists {
		err = contracts.Errorf(contracts.NotFound,
			"backup %d not found in project %q; tasks_restore without arguments lists the backups", id, tx.project)
	}
	return &backupReader{tx: tx, id: id}, err
}

type backupReader struct {
	tx       *Tx
	id, part int64
	unread   []byte
}

func (r *backupReader) Read(buffer []byte) (_ int, err error) {
	if len(r.unread) == 0 {
		const query = "SELECT content FROM mcp_task_backup_parts WHERE backup_id = ? AND part = ?"
		if r.unread, err = value[[]byte](r.tx, query, r.id, r.part); len(r.unread) == 0 {
			return 0, cmp.Or(err, io.EOF)
		}
		r.part++
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// DeletionBackups gives the backups of the tasks that were deleted by name, oldest first.
func (tx *Tx) DeletionBackups() ([]int64, error) {
	return selectAll[int64](tx, "SELECT id FROM mcp_task_backups WHERE project = ? AND reason LIKE ? ORDER BY id",
		tx.project, domain.DeletionReason+"%")
}

// Unfinished gives the ids of the tasks that are not completed, or only of those that a split made.
func (tx *Tx) Unfinished(splitOnly bool) ([]int64, error) {
	return selectAll[int64](tx, `SELECT id FROM tasks
		WHERE project = ? AND status <> 'completed' AND (doc_id IS NOT NULL OR NOT ?) ORDER BY id`+tx.locking(),
		tx.project, splitOnly)
}
