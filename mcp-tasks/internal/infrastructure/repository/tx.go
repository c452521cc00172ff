package repository

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// Tx is a transaction that sees one project. It is valid until Read or Write returns.
type Tx struct {
	ctx     context.Context
	session session
	dialect *dialect
	clock   *clock
	project string
	write   bool
	now     time.Time
	// failed is set when an argument could not be prepared; no statement runs after that.
	failed error
}

// Page selects a part of a list.
type Page struct{ Limit, Offset int }

// listChunk bounds the values in one IN list. For a much longer one MariaDB and MySQL scan the whole table.
const listChunk = 500

func (tx *Tx) usable() error { return errors.Join(tx.failed, tx.ctx.Err()) }

// each calls scan for every row. Scan must not run another statement.
func (tx *Tx) each(scan func(*sql.Rows) error, query string, args ...any) error {
	if err := tx.usable(); err != nil {
		return err
	}
	rows, err := tx.session.query(query, args)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows.Rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect reads every row into a T, whose fields gives the place of each column. The list is never nil.
func collect[T any](tx *Tx, fields func(*T) []any, query string, args ...any) ([]T, error) {
	list := []T{}
	err := tx.each(func(rows *sql.Rows) error {
		list = append(list, *new(T))
		return rows.Scan(fields(&list[len(list)-1])...)
	}, query, args...)
	return list, err
}

// collectIn is collect for a query whose first argument is a list of any length.
func collectIn[T, Key any](tx *Tx, fields func(*T) []any, query string, keys []Key, args ...any) ([]T, error) {
	list := []T{}
	for chunk := range slices.Chunk(keys, listChunk) {
		part, err := collect(tx, fields, query, append([]any{chunk}, args...)...)
		if err != nil {
			return nil, err
		}
		list = append(list, part...)
	}
	return list, nil
}

// first gives the first row, or nil.
func first[T any](tx *Tx, fields func(*T) []any, query string, args ...any) (*T, error) {
	list, err := collect(tx, fields, query, args...)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return &list[0], nil
}

// value gives the first column of the first row, or the zero value if there is no row.
func value[T any](tx *Tx, query string, args ...any) (T, error) {
	var found T
	err := tx.each(func(rows *sql.Rows) error { return rows.Scan(&found) }, query, args...)
	return found, err
}

// single is the fields function of a row with one column.
func single[T any](column *T) []any { return []any{column} }

// send runs a statement whose effect need not be known. Its failure may surface
// at a later statement or at the commit, and always fails the transaction.
func (tx *Tx) send(query string, args ...any) error {
	if err := tx.usable(); err != nil {
		return err
	}
	return tx.session.send(query, args)
}

// sendIn is send for a statement whose last argument is a list of any length.
func (tx *Tx) sendIn(query string, ids []int64, leading ...any) error {
	for chunk := range slices.Chunk(ids, listChunk) {
		if err := tx.send(query, append(slices.Clip(leading), chunk)...); err != nil {
			return err
		}
	}
	return nil
}

// run executes a statement now, and gives the number of rows that it matched and the id that it generated.
func (tx *Tx) run(query string, args ...any) (matched, id int64, err error) {
	if err := tx.usable(); err != nil {
		return 0, 0, err
	}
	return tx.session.run(query, args)
}

// locking ends a SELECT so that, in a write, other programs cannot change the rows read.
func (tx *Tx) locking() string {
	if tx.write {
		return " FOR UPDATE"
	}
	return ""
}

// record is a row to insert.
type record struct {
	columns []string
	values  []any
}

// newRecord pairs a comma-separated list of columns with their values.
func newRecord(columns string, values ...any) record {
	return record{strings.Split(columns, ", "), values}
}

func (r *record) set(column string, value any) {
	r.columns, r.values = append(r.columns, column), append(r.values, value)
}

func (r record) insertInto(table string) string {
	return "INSERT INTO " + table + " (" + strings.Join(r.columns, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(r.values)-1) + ")"
}

// insert adds a row, and gives its id.
func (tx *Tx) insert(table string, row record) (int64, error) {
	_, id, err := tx.run(row.insertInto(table), row.values...)
	return id, err
}

// scanner adapts a function to sql.Scanner. It is not called for NULL.
type scanner func(text string) error

func (scan scanner) Scan(source any) error {
	var text sql.NullString
	if err := text.Scan(source); err != nil || !text.Valid {
		return err
	}
	return scan(text.String)
}

// orEmpty reads a column in which another program may have left NULL.
func orEmpty[T ~string](into *T) sql.Scanner {
	return scanner(func(text string) error {
		*into = T(text)
		return nil
	})
}

// fromJSON reads a JSON column. A value of another shape counts as unset: one
// row that another program got wrong must not make the whole list unreadable.
func fromJSON[T any](into *T) sql.Scanner {
	return scanner(func(text string) error {
		var parsed T
		if text != "null" && json.Unmarshal([]byte(text), &parsed) == nil {
			*into = parsed
		}
		return nil
	})
}

// toJSON gives the value of a JSON list column: NULL when it is empty.
func toJSON[T any](tx *Tx, list []T) any {
	if len(list) == 0 {
		return nil
	}
	encoded, err := reply.Marshal(list)
	if err != nil {
		tx.failed = err
	}
	return string(encoded)
}

func costIn(into **contracts.Cost) sql.Scanner {
	return scanner(func(text string) error {
		*into = new(contracts.Cost)
		return (*into).UnmarshalJSON([]byte(text))
	})
}

func costValue(cost *contracts.Cost) any {
	if cost == nil {
		return nil
	}
	return cost.String()
}
