package repository

import (
	"context"
	"database/sql/driver"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
)

// batchBytes is how much is put off before it is sent anyway.
const batchBytes = 256 << 10

const readCommitted = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

// mysqlSession saves round trips: statements whose effect nobody waits for travel
// with the next one that somebody does, BEGIN and the writes before COMMIT included.
// The server stops at the first statement that fails.
type mysqlSession struct {
	ctx    context.Context
	engine *mysqlEngine
	conn   *sqlx.Conn
	mode   access

	// batch holds the statements that are put off, and argBytes about the size of their arguments.
	batch    strings.Builder
	args     []any
	argBytes int
	// insert is the batch's last statement, if that is a plain INSERT.
	insert string

	started bool
	ended   bool
}

func (s *mysqlSession) add(query string, args []any) (err error) {
	query = s.engine.translate(query)
	if strings.Contains(query, "IN (?)") {
		if query, args, err = sqlx.In(query, args...); err != nil {
			return err
		}
	}
	s.put(query)
	s.addArgs(args)
	return nil
}

// put adds a statement to the batch as it is.
func (s *mysqlSession) put(statement string) {
	if s.insert = ""; s.batch.Len() > 0 {
		s.batch.WriteString(";\n")
	}
	s.batch.WriteString(statement)
}

func (s *mysqlSession) addArgs(args []any) {
	s.args = append(s.args, args...)
	for _, arg := range args {
		s.argBytes += sizeOf(arg)
	}
}

// addRow is add, but lets a row join the INSERT before it, which the server then parses and plans only once.
func (s *mysqlSession) addRow(query string, args []any) error {
	if query != s.insert {
		err := s.add(query, args)
		if strings.HasPrefix(query, "INSERT") && strings.HasSuffix(query, ", ?)") {
			s.insert = query
		}
		return err
	}
	s.batch.WriteString(", " + query[strings.LastIndexByte(query, '('):])
	s.addArgs(args)
	return nil
}

func sizeOf(arg any) int {
	switch arg := plain(arg).(type) {
	case string:
		return len(arg)
	case []byte:
		return len(arg)
	}
	return len("9223372036854775807")
}

// take empties the batch.
func (s *mysqlSession) take() (string, []any) {
	batch, args := s.batch.String(), s.args
	s.batch, s.args, s.argBytes, s.insert, s.started = strings.Builder{}, nil, 0, "", true
	return batch, args
}

func (s *mysqlSession) query(query string, args []any) (*sqlx.Rows, error) {
	if s.mode == glancing { // The server's default may show what is not committed.
		s.put(readCommitted)
	}
	if err := s.add(query, args); err != nil {
		return nil, err
	}
	batch, args := s.take()
	return s.conn.QueryxContext(s.ctx, batch, args...)
}

func (s *mysqlSession) run(query string, args []any) (id int64, err error) {
	if err := s.add(query, args); err != nil {
		return 0, err
	}
	batch, args := s.take()
	return generatedID(s.conn.ExecContext(s.ctx, batch, args...))
}

func (s *mysqlSession) send(query string, args []any) error {
	// A cluster may roll a transaction back between two statements of a batch without reporting it, and the rest
	// would then commit one by one.
	alone := s.mode == writing && s.engine.clustered
	if err := s.addRow(query, args); err != nil || s.batch.Len()+s.argBytes < batchBytes && !alone {
		return err
	}
	return s.flush()
}

func (s *mysqlSession) flush() error {
	if s.batch.Len() == 0 {
		return nil
	}
	batch, args := s.take()
	_, err := s.conn.ExecContext(s.ctx, batch, args...)
	return err
}

// Errors with which the server may answer a COMMIT that took effect.
const errDuringCommit, errInterrupted = 1180, 1317

func (s *mysqlSession) commit() error {
	if s.mode != writing {
		return nil
	}
	s.put("COMMIT")
	batch, args := s.take()
	// Abandoning a commit on its way would make its outcome unknown for no gain.
	_, err := s.conn.ExecContext(context.WithoutCancel(s.ctx), batch, args...)
	if s.ended = err == nil; s.ended {
		return nil
	}
	number := dbpool.Number(err)
	neverSent := errors.Is(err, driver.ErrBadConn)
	refused := number != 0 && !dbpool.IsConnectionLost(err) && number != errDuringCommit && number != errInterrupted
	if neverSent || refused {
		return err
	}
	return outcomeUnknown(err)
}

// rollback lets the caller of a read go on, since nothing depends on how that ends.
func (s *mysqlSession) rollback() {
	if s.mode == reading {
		go s.end()
	} else {
		s.end()
	}
}

func (s *mysqlSession) end() {
	if s.started && !s.ended && s.mode != glancing {
		if _, err := s.conn.ExecContext(context.WithoutCancel(s.ctx), "ROLLBACK"); err != nil {
			discard(s.conn)
		}
	}
	_ = s.conn.Close()
}
