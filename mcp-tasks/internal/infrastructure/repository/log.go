package repository

import (
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/domain"
)

// LogFilter selects entries of the conversation log. Zero fields select all, and both times are inclusive.
type LogFilter struct {
	TaskID   int64
	From, To time.Time
	// WithoutReplaced leaves out the replaced texts, which may be long.
	WithoutReplaced bool
}

const (
	logHead    = "created_at, who, task_id, summary"
	logColumns = logHead + ", replaced"
)

type logRow struct {
	domain.LogEntry
	ID        int64
	CreatedAt dbTime
	Replaced  text
}

func (tx *Tx) logEntryOf(r *logRow) domain.LogEntry {
	r.Time, r.LogEntry.Replaced = tx.timeOf(r.CreatedAt), fromJSON[[]domain.ReplacedText](r.Replaced, nil)
	return r.LogEntry
}

// AppendLog adds an entry to the conversation log.
func (tx *Tx) AppendLog(entry domain.LogEntry) error {
	return tx.send("INSERT INTO mcp_task_log (project, "+logColumns+") VALUES (?, ?, ?, ?, ?, ?)",
		tx.project, tx.stamp(entry.Time), entry.Who, entry.TaskID, entry.Summary, toJSON(tx, entry.Replaced))
}

func (tx *Tx) logSource(filter LogFilter) (string, *conditions) {
	index, where := "mcp_log_by_time", &conditions{}
	where.add("project = ?", tx.project)
	if filter.TaskID != 0 {
		index = "mcp_log_by_task"
		where.add("task_id = ?", filter.TaskID)
	}
	if !filter.From.IsZero() {
		where.add("created_at >= ?", tx.stamp(filter.From))
	}
	if !filter.To.IsZero() {
		where.add("created_at <= ?", tx.stamp(filter.To))
	}
	return " FROM mcp_task_log INDEXED BY " + index + " WHERE " + where.String(), where
}

// Log gives a page of the matching entries, newest first.
func (tx *Tx) Log(filter LogFilter, page domain.Page) ([]domain.LogEntry, error) {
	columns := logColumns
	if filter.WithoutReplaced {
		columns = logHead
	}
	source, where := tx.logSource(filter)
	rows, err := selectAll[logRow](tx, "SELECT "+columns+source+" ORDER BY created_at DESC, id DESC LIMIT ? OFFSET ?",
		where.with(page.Limit, page.Offset)...)
	return convert(rows, tx.logEntryOf), err
}

// LogSince gives the entries that follow an id, oldest first and without replaced texts. It leaves out those of other
// tasks, and those up to the id that is given for their task. The id of the latest entry of all comes with them.
// It goes by ids because an import brings its own times.
func (tx *Tx) LogSince(after int64, tasks map[int64]int64) (_ []domain.LogEntry, end int64, _ error) {
	var rows []logRow
	err := tx.each(func(found *sqlx.Rows) error {
		var row logRow
		if err := found.StructScan(&row); err != nil {
			return err
		}
		if end = row.ID; row.TaskID == nil {
			return nil
		}
		if start, wanted := tasks[*row.TaskID]; wanted && row.ID > start {
			rows = append(rows, row)
		}
		return nil
	}, "SELECT id, "+logHead+" FROM mcp_task_log NOT INDEXED WHERE id > ? AND project = ? ORDER BY id",
		after, tx.project)
	return convert(rows, tx.logEntryOf), max(after, end), err
}

// CountLog counts the matching entries.
func (tx *Tx) CountLog(filter LogFilter) (int, error) {
	source, where := tx.logSource(filter)
	return value[int](tx, "SELECT COUNT(*)"+source, where.args...)
}

// ClearLog removes the project's entries.
func (tx *Tx) ClearLog() error {
	return tx.send("DELETE FROM mcp_task_log WHERE project = ?", tx.project)
}
