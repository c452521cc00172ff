// Package foreign deals with what other programs keep in the task database. It adopts the tables that we share with
// them, and it saves and restores the columns and rows that they have attached to our tasks.
package foreign

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Table names a table, with its database if that is not ours.
type Table struct{ Database, Name string }

// The tables that we share with other programs.
var Tasks, Assignments, Results = Table{Name: "tasks"}, Table{Name: "task_assignments"}, Table{Name: "task_results"}

func (t Table) String() string { return strings.TrimPrefix(t.Database+"."+t.Name, ".") }

func (t Table) quoted() string {
	if t.Database == "" {
		return dbpool.QuoteName(t.Name)
	}
	return dbpool.QuoteName(t.Database) + "." + dbpool.QuoteName(t.Name)
}

// Transaction is an open transaction of the task store.
type Transaction struct {
	Dialect *Dialect
	// Query calls scan for each row. A slice argument fills IN (?).
	Query func(scan func(*sqlx.Rows) error, query string, args ...any) error
	// Exec runs a statement, and gives the id that it generated.
	Exec func(query string, args ...any) (id int64, err error)
	// ViolatesConstraint reports whether the database refused just one statement, so that the transaction goes on.
	ViolatesConstraint func(error) bool
	// Locking ends a SELECT whose rows are about to be deleted.
	Locking string
	// OwnColumns lists the columns that mcp-tasks itself reads and writes in each shared table.
	OwnColumns map[Table][]string
}

func selectAll[Row any](tx Transaction, query string, args ...any) (list []Row, _ error) {
	err := tx.Query(func(rows *sqlx.Rows) error {
		list = append(list, *new(Row))
		return rows.StructScan(&list[len(list)-1])
	}, query, args...)
	return list, err
}

type column struct {
	Name          string `db:"name"`
	Type          string `db:"type"`
	Generated     bool   `db:"is_generated"`
	InPrimaryKey  bool   `db:"in_primary_key"`
	AutoIncrement bool   `db:"auto_increments"`
}

// isOdd reports whether a value is one that the task model has no word for: an ENUM that is unset or empty, as a lax
// SQL mode stores an unknown value, or a date that no calendar has, such as 0000-00-00.
func (c column) isOdd(cell domain.Cell) bool {
	text, isText := cell.Value.(string)
	switch c.Type {
	case "enum":
		return text == "" && (isText || cell.Value == nil)
	case "date", "datetime", "timestamp":
		_, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
		return isText && err != nil
	}
	return false
}

type foreignKey struct {
	table, parent       Table
	columns, referenced []string
	onDelete            string
}

// referrer is a row of Dialect.referrers.
type referrer struct {
	Database       string `db:"child_database"`
	Table          string `db:"child_table"`
	Key            string `db:"key_name"`
	ParentDatabase string `db:"parent_database"`
	ParentTable    string `db:"parent_table"`
	OnDelete       string `db:"on_delete"`
}

// Catalogue tells what other programs have added to the database: columns, and tables that refer to ours.
type Catalogue struct {
	tx      Transaction
	keys    []foreignKey
	columns map[Table][]column
}

// ReadCatalogue finds the foreign keys that lead, in any number of steps, to the shared tables.
func ReadCatalogue(tx Transaction) (*Catalogue, error) {
	referrers, err := selectAll[referrer](tx, tx.Dialect.referrers)
	if err != nil {
		return nil, err
	}
	c := &Catalogue{tx: tx, columns: map[Table][]column{}}
	reached := []Table{Tasks, Assignments, Results}
	for i := 0; i < len(reached); i++ {
		for _, r := range referrers {
			ours := r.Database == "" && strings.HasPrefix(r.Table, "mcp_task_")
			if ours || reached[i] != (Table{r.ParentDatabase, r.ParentTable}) {
				continue
			}
			key, err := c.readKey(r)
			if err != nil {
				return nil, err
			}
			if len(key.columns) == 0 || c.isOwn(key.table, key.columns[0]) {
				continue
			}
			c.keys = append(c.keys, key)
			if key.onDelete == "CASCADE" && !slices.Contains(reached, key.table) {
				reached = append(reached, key.table)
			}
		}
	}
	return c, nil
}

func (c *Catalogue) readKey(r referrer) (foreignKey, error) {
	key := foreignKey{
		table: Table{r.Database, r.Table}, parent: Table{r.ParentDatabase, r.ParentTable}, onDelete: r.OnDelete,
	}
	pairs, err := selectAll[struct {
		Column     string `db:"child_column"`
		Referenced string `db:"parent_column"`
	}](c.tx, c.tx.Dialect.keyColumns, r.Database, r.Table, r.Key)
	for _, pair := range pairs {
		key.columns, key.referenced = append(key.columns, pair.Column), append(key.referenced, pair.Referenced)
	}
	return key, err
}

func (c *Catalogue) isOwn(table Table, column string) bool {
	return slices.Contains(c.tx.OwnColumns[table], column)
}

// columnsOf gives the columns that can be written, or none if there is no such table.
func (c *Catalogue) columnsOf(table Table) ([]column, error) {
	if known, ok := c.columns[table]; ok {
		return known, nil
	}
	columns, err := selectAll[column](c.tx, c.tx.Dialect.columns, table.Database, table.Name)
	c.columns[table] = slices.DeleteFunc(columns, func(c column) bool { return c.Generated })
	return c.columns[table], err
}

// rows reads columns of the rows that meet a condition.
func (c *Catalogue) rows(table Table, columns []column, where string, args ...any) ([]domain.Row, error) {
	selected := make([]string, len(columns))
	for i, column := range columns {
		// The plus hides the declared type from SQLite's driver, which would reformat dates.
		selected[i] = "+" + dbpool.QuoteName(column.Name)
		if column.Type == "float" {
			// MariaDB prints only six digits of a FLOAT.
			selected[i] += " + 0e0"
		}
	}
	var found []domain.Row
	err := c.tx.Query(func(rows *sqlx.Rows) error {
		values, err := rows.SliceScan()
		if err != nil {
			return err
		}
		row := make(domain.Row, len(columns))
		for i, column := range columns {
			row[column.Name] = c.cell(column, values[i])
		}
		found = append(found, row)
		return nil
	}, "SELECT "+strings.Join(selected, ", ")+" FROM "+table.quoted()+" WHERE "+where+c.tx.Locking, args...)
	return found, err
}

func (c *Catalogue) cell(column column, value any) domain.Cell {
	switch typed := value.(type) {
	case uint64:
		if value = strconv.FormatUint(typed, 10); typed <= math.MaxInt64 {
			value = int64(typed)
		}
	case []byte:
		if slices.Contains(c.tx.Dialect.textTypes, column.Type) {
			value = string(typed)
		}
	}
	return domain.Cell{Value: value}
}

// matching gives the condition that a row has these values.
func matching(values domain.Row) (where string, args []any) {
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if value := values[name].Value; value == nil {
			terms = append(terms, dbpool.QuoteName(name)+" IS NULL")
		} else {
			terms, args = append(terms, dbpool.QuoteName(name)+" = ?"), append(args, value)
		}
	}
	return strings.Join(terms, " AND "), args
}

// ListChunk bounds the values in one IN list. For a much longer one MariaDB and MySQL scan the whole table.
const ListChunk = 500

// rowsWithIDs is rows for an integer column and a list of any length.
func (c *Catalogue) rowsWithIDs(table Table, columns []column, column string, ids []int64) ([]domain.Row, error) {
	var found []domain.Row
	for chunk := range slices.Chunk(ids, ListChunk) {
		rows, err := c.rows(table, columns, dbpool.QuoteName(column)+" IN (?)", chunk)
		if err != nil {
			return nil, err
		}
		found = append(found, rows...)
	}
	return found, nil
}

// HasColumns reports whether our database has a table with all these columns, in any letter case.
func HasColumns(tx Transaction, table string, names ...string) (bool, error) {
	columns, err := selectAll[column](tx, tx.Dialect.columns, "", table)
	for _, name := range names {
		if !slices.ContainsFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) }) {
			return false, err
		}
	}
	return true, err
}
