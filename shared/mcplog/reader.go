package mcplog

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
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
	// Unix is the moment that Timestamp, which has no zone, stands for.
	Unix int64 `db:"unix_time" json:"-"`
}

// Time is when the row was written.
func (r Row) Time() time.Time { return time.Unix(r.Unix, 0) }

// Filter chooses rows.
type Filter struct {
	Limit    int
	Status   Status // empty matches all
	BeforeID int64  // 0 starts at the newest
}

// Summary counts the calls of the last 24 hours.
type Summary struct {
	Total    int64            `json:"total"`
	ByStatus map[Status]int64 `json:"by_status"`
	ByTool   map[string]int64 `json:"by_tool"`
}

// Recent flushes, then returns rows of every client, newest first. Without a table it reads the local file.
func (w *Writer) Recent(ctx context.Context, filter Filter) ([]Row, error) {
	w.Flush()
	if filter.BeforeID == 0 {
		filter.BeforeID = math.MaxInt64
	}
	rows := []Row{}
	err := w.withTable(ctx, func(t table) error {
		where, args := "id < ?", []any{filter.BeforeID}
		if filter.Status != "" {
			where, args = where+" AND status = ?", append(args, string(filter.Status))
		}
		return t.db.SelectContext(ctx, &rows, `SELECT id, COALESCE(`+t.timestampText+`, '') AS timestamp,
			COALESCE(client_name, '') AS client_name, COALESCE(request, '') AS request, COALESCE(status, '') AS status,
			COALESCE(duration_ms, 0) AS duration_ms, error_message, COALESCE(`+t.unixTime+`, 0) AS unix_time
			FROM `+t.name+` WHERE `+where+` ORDER BY id DESC LIMIT ?`, append(args, filter.Limit)...)
	})
	if !errors.Is(err, errNoTable) {
		return rows, err
	}
	lines, err := w.file.read()
	for i, l := range slices.Backward(lines) {
		id := int64(i + 1)
		if len(rows) < filter.Limit && id < filter.BeforeID && (filter.Status == "" || l.Status == filter.Status) {
			rows = append(rows, l.row(id))
		}
	}
	return rows, err
}

func (l line) row(id int64) Row {
	row := Row{id, l.Time.Format(time.DateTime), l.ClientName, l.Request, l.Status, l.DurationMS, nil, l.Time.Unix()}
	if l.Error != "" {
		row.ErrorMessage = &l.Error
	}
	return row
}

// Summary flushes, then counts the last 24 hours by status and by tool, which is a request's first word.
func (w *Writer) Summary(ctx context.Context) (Summary, error) {
	w.Flush()
	type group struct {
		Tool   string `db:"tool"`
		Status Status `db:"status"`
		Calls  int64  `db:"calls"`
	}
	var groups []group
	err := w.withTable(ctx, func(t table) error {
		return t.db.SelectContext(ctx, &groups, `SELECT
			COALESCE(SUBSTR(SUBSTR(request, 1, 40), 1, COALESCE(NULLIF(INSTR(request, ' '), 0), 41) - 1), '') AS tool,
			COALESCE(status, '') AS status, COUNT(*) AS calls
			FROM `+t.name+` WHERE timestamp >= `+t.dayAgo+` GROUP BY 1, 2`)
	})
	if errors.Is(err, errNoTable) {
		var lines []line
		lines, err = w.file.read()
		for _, l := range lines {
			if tool, _, _ := strings.Cut(l.Request, " "); time.Since(l.Time) < 24*time.Hour {
				groups = append(groups, group{tool, l.Status, 1})
			}
		}
	}
	summary := Summary{ByStatus: map[Status]int64{Success: 0, Error: 0, Denied: 0}, ByTool: map[string]int64{}}
	for _, group := range groups {
		summary.Total += group.Calls
		summary.ByStatus[group.Status] += group.Calls
		summary.ByTool[group.Tool] += group.Calls
	}
	return summary, err
}
