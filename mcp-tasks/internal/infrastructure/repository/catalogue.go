package repository

import (
	"database/sql"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// tableName is a table, with its database if that is not ours.
type tableName struct{ database, name string }

var tasksTable, assignmentsTable, resultsTable = tableName{name: "tasks"}, tableName{name: "task_assignments"}, tableName{name: "task_results"}

func (t tableName) String() string { return strings.TrimPrefix(t.database+"."+t.name, ".") }

func (t tableName) quoted() string {
	if t.database == "" {
		return dbpool.QuoteName(t.name)
	}
	return dbpool.QuoteName(t.database) + "." + dbpool.QuoteName(t.name)
}

type column struct {
	name, kind               string
	generated, key, numbered bool
}

func columnFields(c *column) []any { return []any{&c.name, &c.kind, &c.generated, &c.key, &c.numbered} }

type foreignKey struct {
	name                string
	table, parent       tableName
	columns, referenced []string
	onDelete            string
}

// catalogue tells what other programs have added to the database: columns, and tables that refer to ours.
type catalogue struct {
	tx      *Tx
	keys    []foreignKey
	columns map[tableName][]column
}

// ownColumns lists the columns of a shared table that mcp-tasks knows.
func (tx *Tx) ownColumns(table tableName) []string {
	switch table {
	case tasksTable:
		return append(tx.taskRecord(&contracts.Task{}).columns, "id", "waits_on", "awaited")
	case assignmentsTable:
		return append(tx.assignmentRecord(&contracts.TaskAssignment{}).columns, "id")
	case resultsTable:
		return append(tx.resultRecord(&contracts.TaskResult{}).columns, "id")
	}
	return nil
}

// readCatalogue finds the foreign keys that lead, in any number of steps, to the shared tables.
func (tx *Tx) readCatalogue() (*catalogue, error) {
	all, err := collect(tx, func(k *foreignKey) []any {
		return []any{&k.table.database, &k.table.name, &k.name, &k.parent.database, &k.parent.name, &k.onDelete}
	}, tx.dialect.referrers)
	if err != nil {
		return nil, err
	}
	c := &catalogue{tx: tx, columns: map[tableName][]column{}}
	reached := []tableName{tasksTable, assignmentsTable, resultsTable}
	for i := 0; i < len(reached); i++ {
		for _, key := range all {
			if key.parent != reached[i] || key.table.database == "" && strings.HasPrefix(key.table.name, "mcp_task_") {
				continue
			}
			pairs, err := collect(tx, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
				tx.dialect.keyColumns, key.table.database, key.table.name, key.name)
			if err != nil {
				return nil, err
			}
			for _, pair := range pairs {
				key.columns, key.referenced = append(key.columns, pair[0]), append(key.referenced, pair[1])
			}
			if len(pairs) == 0 || slices.Contains(tx.ownColumns(key.table), key.columns[0]) {
				continue
			}
			if c.keys = append(c.keys, key); key.onDelete == "CASCADE" && !slices.Contains(reached, key.table) {
				reached = append(reached, key.table)
			}
		}
	}
	return c, nil
}

// columnsOf gives the columns that can be written, or none if there is no such table.
func (c *catalogue) columnsOf(table tableName) ([]column, error) {
	if known, ok := c.columns[table]; ok {
		return known, nil
	}
	columns, err := collect(c.tx, columnFields, c.tx.dialect.columns, table.database, table.name)
	c.columns[table] = slices.DeleteFunc(columns, func(c column) bool { return c.generated })
	return c.columns[table], err
}

// rows reads columns of the rows that match.
func (c *catalogue) rows(table tableName, columns []column, where *conditions) ([]domain.Row, error) {
	selected := make([]string, len(columns))
	for i, column := range columns {
		// The plus hides the declared type from SQLite's driver, which would reformat dates.
		selected[i] = "+" + dbpool.QuoteName(column.name)
		if column.kind == "float" {
			// MariaDB prints only six digits of a FLOAT.
			selected[i] += " + 0e0"
		}
	}
	var found []domain.Row
	err := c.tx.each(func(rows *sql.Rows) error {
		values, targets := make([]any, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		err := rows.Scan(targets...)
		row := make(domain.Row, len(columns))
		for i, column := range columns {
			row[column.name] = c.cell(column, values[i])
		}
		found = append(found, row)
		return err
	}, "SELECT "+strings.Join(selected, ", ")+" FROM "+table.quoted()+" WHERE "+where.String()+c.tx.locking(), where.args...)
	return found, err
}

func (c *catalogue) cell(column column, value any) domain.Cell {
	switch typed := value.(type) {
	case uint64:
		if value = strconv.FormatUint(typed, 10); typed <= math.MaxInt64 {
			value = int64(typed)
		}
	case []byte:
		if slices.Contains(c.tx.dialect.textTypes, column.kind) {
			value = string(typed)
		}
	}
	return domain.Cell{Value: value}
}

// matching is the condition that a row has these values.
func matching(values domain.Row) *conditions {
	where := &conditions{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := values[name].Value; value == nil {
			where.add(dbpool.QuoteName(name) + " IS NULL")
		} else {
			where.add(dbpool.QuoteName(name)+" = ?", value)
		}
	}
	return where
}

// rowsWithIDs is rows for an integer column and a list of any length.
func (c *catalogue) rowsWithIDs(table tableName, columns []column, column string, ids []int64) ([]domain.Row, error) {
	var found []domain.Row
	for chunk := range slices.Chunk(ids, listChunk) {
		where := &conditions{}
		where.add(dbpool.QuoteName(column)+" IN (?)", chunk)
		rows, err := c.rows(table, columns, where)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}
