package mcplog

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// Row is a stored entry.
type Row struct {
	ID           int64   `db:"id" json:"id"`
	Timestamp    string  `db:"timestamp" json:"timestamp"`
	ClientName   string  `db:"client_name" json:"client_name"`
	Request      string  `db:"request" json:"request"`
	Status       Status  `db:"status" json:"status"`
	DurationMS   int64   `db:"duration_ms" json:"duration_ms"`
	ErrorMessage *string `db:"error_message" json:"error_message"`
}

// Summary counts the calls of the last 24 hours.
type Summary struct {
	Total    int64            `json:"total"`
	ByStatus map[Status]int64 `json:"by_status"`
	ByTool   map[string]int64 `json:"by_tool"`
}

// Recent flushes, then returns the latest rows of every client, newest first. An empty status matches all.
func (w *Writer) Recent(ctx context.Context, limit int, status Status) ([]Row, error) {
	w.Flush()
	where, args := "", []any{limit}
	if status != "" {
		where, args = "WHERE status = ?", []any{string(status), limit}
	}
	rows := []Row{}
	err := w.withTable(ctx, func(db *sqlx.DB) error {
		return db.SelectContext(ctx, &rows, `SELECT id, COALESCE(`+dialectOf(db).timestampText+`, '') AS timestamp,
			COALESCE(client_name, '') AS client_name, COALESCE(request, '') AS request, COALESCE(status, '') AS status,
			COALESCE(duration_ms, 0) AS duration_ms, error_message
			FROM mcp_log `+where+` ORDER BY id DESC LIMIT ?`, args...)
	})
	return rows, err
}

// Summary flushes, then counts the last 24 hours by status and by tool, which is a request's first word.
func (w *Writer) Summary(ctx context.Context) (Summary, error) {
	w.Flush()
	var groups []struct {
		Tool   string `db:"tool"`
		Status Status `db:"status"`
		Calls  int64  `db:"calls"`
	}
	err := w.withTable(ctx, func(db *sqlx.DB) error {
		return db.SelectContext(ctx, &groups, `SELECT
			COALESCE(SUBSTR(SUBSTR(request, 1, 40), 1, COALESCE(NULLIF(INSTR(request, ' '), 0), 41) - 1), '') AS tool,
			COALESCE(status, '') AS status, COUNT(*) AS calls
			FROM mcp_log WHERE timestamp >= `+dialectOf(db).dayAgo+` GROUP BY 1, 2`)
	})
	summary := Summary{ByStatus: map[Status]int64{Success: 0, Error: 0, Denied: 0}, ByTool: map[string]int64{}}
	for _, group := range groups {
		summary.Total += group.Calls
		summary.ByStatus[group.Status] += group.Calls
		summary.ByTool[group.Tool] += group.Calls
	}
	return summary, err
}
