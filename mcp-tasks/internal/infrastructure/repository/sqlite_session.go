package repository

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
	sqlite3 "modernc.org/sqlite/lib"
)

type sqliteSession struct {
	ctx    context.Context
	engine *sqliteEngine
	tx     *sqlx.Tx
	// bound holds the statements that this transaction has used.
	bound map[string]*sqlx.Stmt
}

// bind gives the prepared statement and its arguments. A list travels as one
// JSON argument, so that a statement serves lists of every length.
func (s *sqliteSession) bind(query string, args []any) (*sqlx.Stmt, []any, error) {
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg.(type) {
		case []int64, []string:
			list, err := json.Marshal(arg)
			if err != nil {
				return nil, nil, err
			}
			args[i] = string(list)
		}
	}
	if statement := s.bound[query]; statement != nil {
		return statement, args, nil
	}
	shared, ok := s.engine.statements.Load(query)
	if !ok {
		translated := strings.NewReplacer(" FOR UPDATE", "", "IN (?)", "IN (SELECT value FROM json_each(?))").
			Replace(query)
		prepared, err := s.engine.db.PreparexContext(s.ctx, translated)
		if err != nil {
			return nil, nil, err
		}
		if shared, ok = s.engine.statements.LoadOrStore(query, prepared); ok {
			_ = prepared.Close()
		}
	}
	if s.bound == nil {
		s.bound = map[string]*sqlx.Stmt{}
	}
	s.bound[query] = s.tx.StmtxContext(s.ctx, shared)
	return s.bound[query], args, nil
}

func (s *sqliteSession) query(query string, args []any) (*sqlx.Rows, error) {
	statement, args, err := s.bind(query, args)
	if err != nil {
		return nil, err
	}
	return statement.QueryxContext(s.ctx, args...)
}

func (s *sqliteSession) run(query string, args []any) (id int64, err error) {
	statement, args, err := s.bind(query, args)
	if err != nil {
		return 0, err
	}
	return generatedID(statement.ExecContext(s.ctx, args...))
}

func (s *sqliteSession) send(query string, args []any) error {
	_, err := s.run(query, args)
	return err
}

func (s *sqliteSession) flush() error { return nil }

func (s *sqliteSession) commit() error {
	err := s.tx.Commit()
	if sqliteCode(err) == sqlite3.SQLITE_IOERR_FSYNC {
		return outcomeUnknown(err)
	}
	return err
}

func (s *sqliteSession) rollback() { _ = s.tx.Rollback() }

func generatedID(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}
