package repository

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
)

// Tx is a transaction that sees one project. It is valid until Read or Write returns.
type Tx struct {
	ctx     context.Context
	engine  engine
	session session
	dialect *dialect
	clock   *clock
	project string
	write   bool
	now     time.Time
	// failed is set when an argument could not be prepared, or the database has rolled the transaction back.
	// No statement runs after that.
	failed error
}

func (tx *Tx) usable() error { return errors.Join(tx.failed, tx.ctx.Err()) }

// checked passes on a statement's error. After a deadlock the next statement would commit by itself, so none may run.
func (tx *Tx) checked(err error) error {
	if err != nil && tx.engine.contended(err) {
		tx.failed = err
	}
	return err
}

// each calls scan for every row. Scan must not run another statement, nor convert a time, which may run one.
func (tx *Tx) each(scan func(*sqlx.Rows) error, query string, args ...any) error {
	if err := tx.usable(); err != nil {
		return err
	}
	rows, err := tx.session.query(query, args)
	if err != nil {
		return tx.checked(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Mapper = columnNames; rows.Next(); {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return tx.checked(rows.Err())
}

// selectAll reads every row into a T: a struct with a field for each column, or the type of the only column.
// The list is never nil.
func selectAll[T any](tx *Tx, query string, args ...any) ([]T, error) {
	_, scansItself := any(new(T)).(sql.Scanner)
	isRow := reflect.TypeFor[T]().Kind() == reflect.Struct && !scansItself
	list := []T{}
	err := tx.each(func(rows *sqlx.Rows) error {
		list = append(list, *new(T))
		if isRow {
			return rows.StructScan(&list[len(list)-1])
		}
		return rows.Scan(&list[len(list)-1])
	}, query, args...)
	return list, err
}

// selectIn is selectAll for a query whose first argument is a list of any length.
func selectIn[T, Key any](tx *Tx, query string, keys []Key, args ...any) ([]T, error) {
	list := []T{}
	for chunk := range slices.Chunk(keys, foreign.ListChunk) {
		part, err := selectAll[T](tx, query, append([]any{chunk}, args...)...)
		if err != nil {
			return nil, err
		}
		list = append(list, part...)
	}
	return list, nil
}

// selectOne gives the first row, or nil.
func selectOne[T any](tx *Tx, query string, args ...any) (*T, error) {
	list, err := selectAll[T](tx, query, args...)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	return &list[0], nil
}

// value is selectOne with the zero value for no row.
func value[T any](tx *Tx, query string, args ...any) (T, error) {
	found, err := selectOne[T](tx, query, args...)
	if found == nil {
		found = new(T)
	}
	return *found, err
}

// convert turns rows into the values that they stand for.
func convert[Row, Value any](rows []Row, valueOf func(*Row) Value) []Value {
	values := make([]Value, len(rows))
	for i := range rows {
		values[i] = valueOf(&rows[i])
	}
	return values
}

// send runs a statement whose effect need not be known. Its failure may surface
// at a later statement or at the commit, and always fails the transaction.
func (tx *Tx) send(query string, args ...any) error {
	if err := tx.usable(); err != nil {
		return err
	}
	return tx.checked(tx.session.send(query, args))
}

// sendIn is send for a statement whose last argument is a list of any length.
func sendIn[Key any](tx *Tx, query string, keys []Key, leading ...any) error {
	for chunk := range slices.Chunk(keys, foreign.ListChunk) {
		if err := tx.send(query, append(slices.Clip(leading), chunk)...); err != nil {
			return err
		}
	}
	return nil
}

// flush runs the statements that send has put off.
func (tx *Tx) flush() error {
	if err := tx.usable(); err != nil {
		return err
	}
	return tx.checked(tx.session.flush())
}

// run executes a statement now, and gives the id that it generated.
func (tx *Tx) run(query string, args ...any) (id int64, err error) {
	if err := tx.usable(); err != nil {
		return 0, err
	}
	id, err = tx.session.run(query, args)
	return id, tx.checked(err)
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
	marks := "?" + strings.Repeat(", ?", len(r.values)-1)
	return "INSERT INTO " + table + " (" + strings.Join(r.columns, ", ") + ") VALUES (" + marks + ")"
}

// update sets the columns of a row.
func (tx *Tx) update(table string, id int64, row record) error {
	return tx.send("UPDATE "+table+" SET "+strings.Join(row.columns, " = ?, ")+" = ? WHERE id = ?",
		append(row.values, id)...)
}

// insert adds a row, and gives its id.
func (tx *Tx) insert(table string, row record) (int64, error) {
	return tx.run(row.insertInto(table), row.values...)
}

// conditions builds a WHERE clause.
type conditions struct {
	terms []string
	args  []any
}

func (c *conditions) add(term string, args ...any) {
	c.terms, c.args = append(c.terms, term), append(c.args, args...)
}

func (c *conditions) String() string { return strings.Join(c.terms, " AND ") }

// with gives the arguments followed by more.
func (c *conditions) with(more ...any) []any { return slices.Concat(c.args, more) }
