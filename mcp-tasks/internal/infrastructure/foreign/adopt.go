package foreign

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// sharedTable describes a table that the Python server may have made, and what mcp-tasks needs of it.
type sharedTable struct {
	name string
	// known columns must be there already.
	known string
	// long columns must hold MEDIUMTEXT, short ones 100 characters, both in any script, and nullable ones NULL.
	long, short, nullable string
	// added defines the columns that mcp-tasks adds. The newer names have a prefix, since the owner may add some too.
	added []string
	// indexes are those that queries name, as SHOW CREATE TABLE gives them.
	indexes []string
	// executorType is an ENUM column that needs the value 'agent'.
	executorType string
}

const anyScript = "CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci"

func sharedTables() []sharedTable {
	return []sharedTable{{
		name: "tasks",
		known: "id uuid title description type status created_by created_by_type parent_task_id due_date " +
			"created_at updated_at completed_at metadata",
		long: "description", short: "title created_by",
		indexes: []string{
			"`mcp_subtasks` (`parent_task_id`)", "`mcp_titles` (`title`(50))", "`mcp_types` (`project`,`type`)",
			"`mcp_parked` (`mcp_awaiting_review`,`mcp_awaiting_answer`,`mcp_defer_until`)",
		},
		nullable: "description due_date completed_at metadata",
		added: []string{
			"project VARCHAR(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL DEFAULT 'default'",
			"priority TINYINT NOT NULL DEFAULT 2",
			"labels TEXT " + anyScript,
			"notes MEDIUMTEXT " + anyScript,
			"verification_criteria MEDIUMTEXT " + anyScript,
			"related_files MEDIUMTEXT " + anyScript,
			"doc_id VARCHAR(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
			"waits_on BIGINT UNSIGNED",
			"awaited BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_defer_until DATETIME(6)",
			"mcp_review BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_awaiting_review BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_awaiting_answer BOOLEAN NOT NULL DEFAULT FALSE",
			"mcp_discovered_from BIGINT UNSIGNED",
		},
	}, {
		name: "task_assignments",
		known: "id task_id assignee assignee_type model_name assigned_by assigned_by_type status " +
			"assigned_at accepted_at completed_at notes",
		long: "notes", short: "assignee model_name assigned_by", executorType: "assignee_type",
		indexes:  []string{"`mcp_assignments_of_task` (`task_id`)"},
		nullable: "model_name accepted_at completed_at notes",
	}, {
		name: "task_results",
		known: "id task_id assignment_id executor executor_type model_name request response " +
			"tokens_input tokens_output cost_usd status error_message",
		long: "request response error_message", short: "executor model_name",
		indexes: []string{"`mcp_results_of_task` (`task_id`)"}, executorType: "executor_type",
		nullable: "assignment_id model_name request response tokens_input tokens_output cost_usd " +
			"error_message duration_ms",
		// Older rows keep NULL, since nobody knows when they were written.
		added: []string{
			"duration_ms INT UNSIGNED", "created_at DATETIME(6)", "mcp_superseded BOOLEAN NOT NULL DEFAULT FALSE",
		},
	}}
}

// queueIndexes go in with the column waits_on, in one statement, so both are there or neither is.
const queueIndexes = `ADD KEY mcp_newest (project, created_at),
	ADD KEY mcp_queue (project, status, waits_on, priority, due_date),
	ADD KEY mcp_awaited (awaited, project, status),
	ADD KEY mcp_waits_on (waits_on),
	ADD CONSTRAINT mcp_waits_on FOREIGN KEY (waits_on) REFERENCES tasks (id) ON DELETE SET NULL`

// tableShape is a table as it is now.
type tableShape struct {
	columns []string
	// definitions holds, by its name in lower case, the rest of each column's line of SHOW CREATE TABLE.
	definitions map[string]string
	// created is the whole statement, or "" if there is no such table.
	created string
}

func (s tableShape) has(column string) bool { return s.definitions[column] != "" }

func readShape(ctx context.Context, db *sql.DB, table string) (tableShape, error) {
	shape := tableShape{definitions: map[string]string{}}
	rows, err := sqlx.NewDb(db, "mysql").QueryRowxContext(ctx, "SHOW CREATE TABLE "+table).SliceScan()
	if dbpool.Number(err) == dbpool.ErrUnknownTable {
		return shape, nil
	} else if err != nil {
		return shape, err
	}
	created, _ := rows[1].([]byte)
	shape.created = string(created)
	columnLine := regexp.MustCompile("(?m)^  `([^`]+)` (\\S.*?),?$")
	for _, line := range columnLine.FindAllStringSubmatch(shape.created, -1) {
		shape.columns, shape.definitions[strings.ToLower(line[1])] = append(shape.columns, line[1]), line[2]
	}
	return shape, nil
}

// Recognize refuses, before anything is changed, tables that have our names and are not the Python server's.
func Recognize(ctx context.Context, db *sqlx.DB) error {
	for _, table := range sharedTables() {
		shape, err := readShape(ctx, db.DB, table.name)
		if err != nil {
			return err
		}
		if problem := table.problem(shape); shape.created != "" && problem != "" {
			return contracts.Errorf(contracts.Unavailable,
				"the database has a table %s that mcp-tasks cannot use: %s. "+
					"Nothing was changed; set DB_NAME to another database", table.name, problem)
		}
	}
	return nil
}

func (t sharedTable) problem(shape tableShape) string {
	missing := slices.DeleteFunc(strings.Fields(t.known), shape.has)
	switch id := shape.definitions["id"]; {
	case len(missing) > 0:
		return "it is unrelated, and lacks the columns " + strings.Join(missing, ", ")
	case !strings.Contains(shape.created, ") ENGINE=InnoDB"):
		return "it is not an InnoDB table, so it has no transactions " +
			"(ALTER TABLE " + t.name + " ENGINE=InnoDB gives it them)"
	case t.name != "tasks" || strings.Contains(shape.created, "`mcp_queue`"):
		return ""
	case !strings.HasPrefix(id, "bigint") || !strings.Contains(id, "unsigned"):
		return "its id is not BIGINT UNSIGNED"
	}
	for _, definition := range t.added {
		if column, _, _ := strings.Cut(definition, " "); shape.has(column) {
			return "it has a column " + column + " of its own, and mcp-tasks needs that name"
		}
	}
	return ""
}

// ownTables have gained columns since the first schema. MySQL has no ADD COLUMN IF NOT EXISTS, so the SQL files of
// the migrations can't add them.
var ownTables = []sharedTable{
	{name: "mcp_task_log", added: []string{"replaced LONGTEXT"}},
	{name: "mcp_task_projects", added: []string{"writes BIGINT UNSIGNED NOT NULL DEFAULT 0"}},
}

// Adopt adds to the tables that exist, and widens, what they lack. It looks before it alters, so it can be repeated.
func Adopt(ctx context.Context, db *sql.DB) error {
	for _, table := range append(sharedTables(), ownTables...) {
		shape, err := readShape(ctx, db, table.name)
		if changes := table.changes(shape); err == nil && shape.created != "" && len(changes) > 0 {
			_, err = db.ExecContext(ctx, "ALTER TABLE "+table.name+" "+strings.Join(changes, ", "))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t sharedTable) changes(shape tableShape) []string {
	var changes []string
	for _, name := range shape.columns {
		column := strings.ToLower(name)
		if widened := t.widen(column, shape); t.known != "" && widened != shape.definitions[column] {
			changes = append(changes, "MODIFY "+dbpool.QuoteName(name)+" "+widened)
		}
	}
	for _, definition := range t.added {
		if column, _, _ := strings.Cut(definition, " "); !shape.has(column) {
			changes = append(changes, "ADD COLUMN "+definition)
		}
	}
	if t.name == Tasks.Name && !shape.has("waits_on") {
		changes = append(changes, queueIndexes)
	}
	for _, index := range t.indexes {
		if !strings.Contains(shape.created, index) {
			changes = append(changes, "ADD KEY "+index)
		}
	}
	// The old row formats cannot index a title in utf8mb4.
	if strings.Contains(shape.created, " ROW_FORMAT=COMPACT") ||
		strings.Contains(shape.created, " ROW_FORMAT=REDUNDANT") {
		changes = append(changes, "ROW_FORMAT=DYNAMIC")
	}
	return changes
}

// widen edits a column's own definition, so that its default and its comment stay.
func (t sharedTable) widen(column string, shape tableShape) string {
	listed := func(columns string) bool { return slices.Contains(strings.Fields(columns), column) }
	// The values of an ENUM or a SET may hold spaces.
	parts := regexp.MustCompile(`^((?:'[^']*'|\S)+(?: unsigned)?(?: zerofill)?)` +
		`((?: CHARACTER SET \w+)?(?: COLLATE \w+)?)( NOT NULL)?(.*)$`).FindStringSubmatch(shape.definitions[column])
	kind, script, required, rest := parts[1], parts[2], parts[3], parts[4]
	if column == t.executorType && strings.HasPrefix(kind, "enum(") &&
		!strings.Contains(strings.ToLower(kind), "'agent'") {
		kind = strings.TrimSuffix(kind, ")") + ",'agent')"
	}
	if listed(t.long) && (kind == "tinytext" || kind == "text" || strings.HasPrefix(kind, "varchar")) {
		kind = "mediumtext"
	}
	if listed(t.short) && regexp.MustCompile(`^varchar\(\d\d?\)$`).MatchString(kind) {
		kind = "varchar(100)"
	}
	inherited := script == "" && strings.Contains(shape.created, "DEFAULT CHARSET=utf8mb4")
	if (listed(t.long) || listed(t.short)) && kind != "json" && !inherited && !strings.Contains(script, "utf8mb4") {
		script = " " + anyScript
	}
	// Another program's column that demands a value would refuse every row of ours.
	// An ENUM has its first value to fall back on.
	demanding := !listed(t.known) && !strings.HasPrefix(kind, "enum") && !strings.HasPrefix(rest, " DEFAULT")
	if required != "" && (listed(t.nullable) || demanding) {
		required = " NULL"
	}
	return kind + script + required + rest
}
