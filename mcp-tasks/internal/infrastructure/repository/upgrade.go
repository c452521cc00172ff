package repository

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	"github.com/jmoiron/sqlx/reflectx"
	"github.com/pressly/goose/v3"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

// upgrade gives rows of the first schema what the second one would have recorded of them.
// They come from a store that is migrated, or from a file of format version 1.
type upgrade struct {
	query func(scan func(*sqlx.Rows) error, query string, args ...any) error
	exec  func(query string, args ...any) error
	// fromUnixTime turns the seconds in ? into the value of a DATETIME column, or into NULL.
	fromUnixTime string
}

// supersedeOldResults finds in the history when an unfinished task was reopened or started with a note.
// The first schema marked no result as superseded, and stored the note of a move as a partial result.
const supersedeOldResults = `UPDATE task_results SET mcp_superseded = 1 WHERE EXISTS (
	SELECT 1 FROM mcp_task_log l JOIN tasks t ON t.id = l.task_id
	WHERE l.task_id = task_results.task_id AND t.status <> 'completed' AND l.created_at >= task_results.created_at AND (
		l.summary LIKE 'Moved %" from completed to pending%' OR l.summary LIKE 'Moved %" from cancelled to pending%'
		OR l.summary LIKE 'Moved %" from failed to pending%' OR l.summary LIKE 'Moved %" from failed to in_progress%'
		OR task_results.status = 'partial' AND SUBSTR(l.created_at, 1, 19) = SUBSTR(task_results.created_at, 1, 19)
			AND (l.summary LIKE 'Moved %" from % to pending: %'
				OR l.summary LIKE 'Moved %" from % to in_progress: %')))`

// importedTasks tells of each whether it, or its parent, had a dependency that was unfinished at the import.
// The import gave each completed task a result in the name of the other tool.
const importedTasks = `SELECT t.id, t.labels, t.metadata, EXISTS (
		SELECT 1 FROM mcp_task_dependencies d WHERE d.task_id IN (t.id, t.parent_task_id) AND NOT EXISTS (
			SELECT 1 FROM task_results r WHERE r.task_id = d.depends_on_id AND r.status = 'success'
				AND r.executor IN ('Shrimp Task Manager', 'Task Master', 'beads'))) AS waited
	FROM tasks t WHERE t.status = 'pending' AND t.mcp_defer_until IS NULL AND t.metadata LIKE '%"imported_from"%'`

// run upgrades the tasks with these ids, or all if there are none.
func (u upgrade) run(ids []int64) error {
	supersede, imported, args := supersedeOldResults, importedTasks, []any(nil)
	if ids != nil {
		supersede, imported, args = supersede+" AND task_id IN (?)", imported+" AND t.id IN (?)", []any{ids}
	}
	if err := u.exec(supersede, args...); err != nil {
		return err
	}
	deferrals := map[int64]*contracts.Deferral{}
	err := u.query(func(rows *sqlx.Rows) error {
		var row struct {
			ID               int64
			Labels, Metadata text
			Waited           bool
		}
		err := rows.StructScan(&row)
		labels := fromJSON(row.Labels, []string{})
		if deferral := domain.DeferralOfEarlierImport(labels, []byte(row.Metadata), row.Waited); deferral != nil {
			deferrals[row.ID] = deferral
		}
		return err
	}, imported, args...)
	if err != nil {
		return err
	}
	statement := "UPDATE tasks SET mcp_defer_until = COALESCE(" + u.fromUnixTime + ", '" + deferredForLater + "'), " +
		keepUpdatedAt + " WHERE id = ?"
	for id, deferral := range deferrals {
		until := sql.NullInt64{Int64: max(1, deferral.Until.Unix()), Valid: !deferral.Until.IsZero()}
		if err := u.exec(statement, until, id); err != nil {
			return err
		}
	}
	return nil
}

// UpgradeRestored upgrades tasks that came from a file of format version 1.
func (tx *Tx) UpgradeRestored(ids []int64) error {
	for chunk := range slices.Chunk(ids, foreign.ListChunk) {
		if err := (upgrade{tx.each, tx.send, tx.dialect.fromUnixTime}).run(chunk); err != nil {
			return err
		}
	}
	return nil
}

// upgradeMigration upgrades a whole store.
func upgradeMigration(clauses *dialect) *goose.Migration {
	return goose.NewGoMigration(9, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		return upgrade{
			query: func(scan func(*sqlx.Rows) error, query string, args ...any) error {
				rows, err := tx.QueryContext(ctx, query, args...)
				if err != nil {
					return err
				}
				defer func() { _ = rows.Close() }()
				named := &sqlx.Rows{Rows: rows, Mapper: reflectx.NewMapperFunc("db", strings.ToLower)}
				for rows.Next() {
					if err := scan(named); err != nil {
						return err
					}
				}
				return rows.Err()
			},
			exec: func(query string, args ...any) error {
				_, err := tx.ExecContext(ctx, query, args...)
				return err
			},
			fromUnixTime: clauses.fromUnixTime,
		}.run(nil)
	}}, nil)
}
