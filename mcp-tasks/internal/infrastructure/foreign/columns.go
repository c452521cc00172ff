package foreign

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"mcp-servers/shared/dbpool"
)

// extension is what the second schema adds to a table of the first. MySQL has no ADD COLUMN IF NOT EXISTS, so the
// SQL files can't hold these. In a shared table the names have a prefix, since its owner may add columns too.
type extension struct {
	table   string
	columns []string
	// executorType is an ENUM column that gets the value 'agent'.
	executorType string
	// indexes are written as SHOW CREATE TABLE gives them.
	indexes []string
}

func extensions() []extension {
	return []extension{
		{table: "tasks", indexes: []string{
			"`mcp_titles` (`title`(50))",
			"`mcp_parked` (`mcp_awaiting_review`,`mcp_awaiting_answer`,`mcp_defer_until`)",
			"`mcp_types` (`project`,`type`)",
		}, columns: []string{
			"mcp_defer_until DATETIME",
			"mcp_review BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_awaiting_review BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_awaiting_answer BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_discovered_from BIGINT UNSIGNED",
		}},
		{table: "task_assignments", executorType: "assignee_type"},
		{table: "task_results", executorType: "executor_type", columns: []string{
			"mcp_superseded BOOLEAN NOT NULL DEFAULT FALSE",
		}},
		{table: "mcp_task_log", columns: []string{"replaced LONGTEXT"}},
		{table: "mcp_task_projects", columns: []string{"writes BIGINT UNSIGNED NOT NULL DEFAULT 0"}},
	}
}

// Extend adds the columns of the second schema. Like Adopt, it can be repeated.
func Extend(ctx context.Context, db *sql.DB) error {
	for _, extension := range extensions() {
		if err := alter(ctx, db, extension.table, extension.changes); err != nil {
			return err
		}
	}
	return nil
}

func (e extension) changes(shape tableShape) []string {
	changes := shape.addMissing(e.columns)
	for _, index := range e.indexes {
		if !strings.Contains(shape.created, index) {
			changes = append(changes, "ADD KEY "+index)
		}
	}
	definition := shape.definitions[e.executorType]
	values, rest, _ := strings.Cut(definition, "')")
	if list, isEnum := strings.CutPrefix(values, "enum('"); isEnum &&
		!slices.Contains(strings.Split(strings.ToLower(list), "','"), "agent") {
		changes = append(changes, "MODIFY "+dbpool.QuoteName(e.executorType)+" "+values+"','agent')"+rest)
	}
	return changes
}
