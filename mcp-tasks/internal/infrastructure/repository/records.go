package repository

import (
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// RecordKind is a table of ours that backups and exports carry as it is. It has the same columns in both stores,
// which hold integers, text or, if their name ends in _at, a time. Its key is id, and it refers to no other ids than
// task_id and result_id.
type RecordKind struct {
	// Name is the table's, without mcp_task_, and that of its section in a file.
	Name string
	// Noun names one row to people.
	Noun string
	// OfTask is set if its rows go and come back with the task in task_id. Otherwise they belong to a project.
	OfTask bool
	// Identity lists the columns that tell a row from the others of its task or project, in any store.
	Identity []string
}

// Records lists the kinds. A new table joins backups and exports by a line here.
func Records() []RecordKind {
	return []RecordKind{
		{Name: "comments", Noun: "comment", OfTask: true, Identity: []string{"created_at", "author", "body"}},
		{Name: "evidence", Noun: "work record", OfTask: true, Identity: []string{"created_at", "verdict", "end_tree"}},
		{Name: "attempts", Noun: "attempt", OfTask: true, Identity: []string{"started_at", "agent"}},
		{
			Name: "spent", Noun: "kept cost",
			Identity: []string{"task_uuid", "created_at", "executor", "tokens_input", "cost_millionths"},
		},
	}
}

func (k RecordKind) table() string { return "mcp_task_" + k.Name }

// recordColumns tells for each column that a file holds whether it is an integer.
func (tx *Tx) recordColumns(kind RecordKind) (isInteger map[string]bool, hasProject bool, _ error) {
	if err := tx.usable(); err != nil {
		return nil, false, err
	}
	rows, err := tx.session.query("SELECT * FROM "+kind.table()+" LIMIT 0", nil)
	if err != nil {
		return nil, false, tx.checked(err)
	}
	defer func() { _ = rows.Close() }()
	types, err := rows.ColumnTypes()
	isInteger = map[string]bool{}
	for _, column := range types {
		isInteger[column.Name()] = strings.Contains(column.DatabaseTypeName(), "INT")
	}
	_, hasProject = isInteger["project"]
	delete(isInteger, "project")
	delete(isInteger, "id")
	return isInteger, hasProject, err
}

// EachRecord hands over the rows that belong to these tasks or, for a kind that has no task, to the project.
func (tx *Tx) EachRecord(kind RecordKind, tasks []int64, use func(*domain.Row) error) (err error) {
	var keys []int64
	if kind.OfTask {
		keys, err = selectIn[int64](tx, "SELECT id FROM "+kind.table()+" WHERE task_id IN (?)", tasks)
	} else {
		keys, err = selectAll[int64](tx, "SELECT id FROM "+kind.table()+" WHERE project = ?", tx.project)
	}
	if err != nil || len(keys) == 0 {
		return err
	}
	isInteger, _, err := tx.recordColumns(kind)
	if err != nil {
		return err
	}
	slices.Sort(keys)
	columns := slices.Sorted(maps.Keys(isInteger))
	query := "SELECT `" + strings.Join(columns, "`, `") + "` FROM " + kind.table() + " WHERE id IN (?) ORDER BY id"
	return tx.inBatches(kind.table(), columns, keys, func(batch []int64) error {
		rows, err := tx.readRecords(query, batch, columns, isInteger)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = use(&rows[i])
		}
		return err
	})
}

func (tx *Tx) readRecords(
	query string, keys []int64, columns []string, isInteger map[string]bool,
) ([]domain.Row, error) {
	var records []domain.Row
	integers, texts := make([]sql.NullInt64, len(columns)), make([]sql.NullString, len(columns))
	targets := make([]any, len(columns))
	for i, column := range columns {
		if targets[i] = &texts[i]; isInteger[column] {
			targets[i] = &integers[i]
		}
	}
	err := tx.each(func(rows *sqlx.Rows) error {
		err := rows.Scan(targets...)
		record := domain.Row{}
		for i, column := range columns {
			if integers[i].Valid {
				record[column] = domain.Cell{Value: integers[i].Int64}
			} else if texts[i].Valid {
				record[column] = domain.Cell{Value: texts[i].String}
			}
		}
		records = append(records, record)
		return err
	}, query, keys)
	for _, record := range records {
		for column, cell := range record {
			if text, isText := cell.Value.(string); isText && strings.HasSuffix(column, "_at") {
				record[column] = domain.Cell{Value: tx.timeOf(dbTime(text)).UTC().Format(time.RFC3339Nano)}
			}
		}
	}
	return records, err
}

// AddRecord stores a row of a file, whose references are this store's already.
func (r *Restorer) AddRecord(kind RecordKind, saved domain.Row) error {
	table, known := r.recordTables[kind.Name]
	if !known {
		var err error
		if table.isInteger, table.hasProject, err = r.tx.recordColumns(kind); err != nil {
			return err
		}
		r.recordTables[kind.Name] = table
	}
	var row record
	if table.hasProject {
		row.set("project", r.tx.project)
	}
	for _, column := range slices.Sorted(maps.Keys(saved)) {
		wantsInteger, exists := table.isInteger[column]
		value := saved[column].Value
		text, isText := value.(string)
		_, isInteger := value.(int64)
		fits := exists && (value == nil || wantsInteger && isInteger || !wantsInteger && isText)
		if fits && isText && strings.HasSuffix(column, "_at") {
			moment, err := time.Parse(time.RFC3339Nano, text)
			value, fits = r.tx.stamp(moment), err == nil
		}
		if !fits {
			return contracts.Errorf(contracts.Invalid,
				"the file is damaged: a row of %q has an unknown column %.60q, or a wrong value in it", kind.Name,
				column)
		}
		row.set("`"+column+"`", value)
	}
	return r.tx.send(row.insertInto(kind.table()), row.values...)
}

type recordTable struct {
	isInteger  map[string]bool
	hasProject bool
}
