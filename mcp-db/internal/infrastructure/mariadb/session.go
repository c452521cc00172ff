package mariadb

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// Call says where and for how long some work may run.
type Call struct {
	Database string // made the current one; empty when the work names every database
	Timeout  time.Duration
}

// Session is one connection, lent to one piece of work.
type Session struct {
	*sqlx.Conn
	Server
	db      *DB
	conn    *connection
	retired bool
	// mayBeCut says that the work reads a view whose rows the server may cut short with only a warning.
	mayBeCut bool
}

// Work runs statements on a session, passing them its context. It ends any transaction that it begins.
type Work func(ctx context.Context, s *Session) error

// Run lends a writable session to work, once: nothing is replayed.
//
// At the timeout, or when ctx ends, the running statement is killed on the server, and soon after the
// connection is closed, which rolls back. The context that work gets is never cancelled; its statements
// fail instead. If work succeeds all the same, so does Run. Errors come back in plain words.
func (db *DB) Run(ctx context.Context, call Call, work Work) error {
	return db.lend(ctx, db.own, call, false, work)
}

// Batch is Run on a session that takes several statements in one round trip.
func (db *DB) Batch(ctx context.Context, call Call, work Work) error {
	return db.lend(ctx, db.batch, call, false, work)
}

// Inspect is Run for work that changes nothing, and so can start again if the connection is lost.
func (db *DB) Inspect(ctx context.Context, call Call, work Work) error {
	return db.lend(ctx, db.own, call, true, work)
}

// Retire closes the connection when the work ends. Call it before running anything that may reach a
// trigger or a stored function, which can leave locks, variables and settings in the session.
func (s *Session) Retire() { s.retired = true }

// Set runs statements that set the session's variables for good, unless it has run the same ones last.
func (s *Session) Set(ctx context.Context, statements string) error {
	if statements == s.conn.settings {
		return nil
	}
	s.conn.settings = ""
	err := s.conn.exec(ctx, statements)
	if err == nil {
		s.conn.settings = statements
	}
	return err
}

func (db *DB) lend(ctx context.Context, pool *sqlx.DB, call Call, repeatable bool, work Work) error {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	return db.lendUntilDone(ctx, pool, call, repeatable, work)
}

// lendUntilDone is lend for a context that already carries the call's timeout.
func (db *DB) lendUntilDone(ctx context.Context, pool *sqlx.DB, call Call, repeatable bool, work Work) error {
	for attempt := 0; ; attempt++ {
		s, err := db.borrow(ctx, pool)
		if err != nil {
			return db.settings.Explain(err)
		}
		// Every idle connection may be dead, but two fresh ones that fail say that the server is.
		mayRepeat := repeatable && (attempt == 0 || s.conn.uses > 1) && attempt <= dbpool.MaxConnections
		err = s.run(ctx, call.Database, work)
		if err == nil && repeatable {
			err = ctx.Err() // a killed query can end without an error, and with wrong values
		}
		if err == nil || !mayRepeat || !dbpool.IsConnectionLost(err) || ctx.Err() != nil {
			return db.explain(ctx, call, err)
		}
	}
}

func (db *DB) borrow(ctx context.Context, pool *sqlx.DB) (*Session, error) {
	for {
		pooled, err := pool.Connx(ctx)
		if err != nil {
			return nil, err
		}
		s := &Session{Conn: pooled, db: db}
		err = pooled.Raw(func(conn any) error {
			// Nobody else can reach the connection until pooled is closed.
			s.conn = conn.(*connection)
			generation := db.tables.generation.Load()
			if s.conn.uses > 0 && s.conn.generation != generation {
				return driver.ErrBadConn
			}
			s.Server, s.conn.generation = s.conn.server, generation
			s.conn.uses++
			return nil
		})
		if err == nil {
			return s, nil
		}
	}
}

func (s *Session) run(ctx context.Context, database string, work Work) error {
	ended, aborted := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(aborted)
		s.abort(ended)
	})
	steady := context.WithoutCancel(ctx)
	panicked := true
	defer func() {
		if s.retired && !panicked {
			// Closing releases them too, but only after the caller has had its reply.
			_ = s.conn.exec(steady, "DO RELEASE_ALL_LOCKS()")
		}
		close(ended)
		if !stop() {
			<-aborted
			s.retired = true
		}
		if s.retired || panicked {
			_ = s.Raw(func(any) error { return driver.ErrBadConn })
		}
		_ = s.Close()
	}()
	err := s.conn.use(steady, database)
	if err == nil {
		err = work(steady, s)
	}
	panicked = false
	return err
}

// explain puts the error of a call into plain words. One that already has a code is left as it is.
// The driver's error stays in the chain.
func (db *DB) explain(ctx context.Context, call Call, err error) error {
	const mariaDBTimeout, mySQLTimeout, readOnlyTransaction = 1969, 3024, 1792
	var coded *contracts.Error
	switch number := dbpool.Number(err); {
	case err == nil || errors.As(err, &coded):
		return err
	case number == mariaDBTimeout || number == mySQLTimeout || errors.Is(ctx.Err(), context.DeadlineExceeded):
		return contracts.Errorf(contracts.Failed,
			"timeout: the database did not finish within %s, so the statement was stopped (%w); "+
				"narrow it, check it with db_explain, or raise the timeout under limits in the policy",
			call.Timeout, contracts.Private(err))
	case ctx.Err() != nil:
		return contracts.Errorf(contracts.Failed,
			"the call was cancelled, and its statement stopped (%w)", contracts.Private(err))
	case number == readOnlyTransaction:
		return contracts.Errorf(contracts.Denied, "the query tries to write, through a stored function or a sequence, "+
			"and the server refused it: reads are read-only; use the write tools")
	}
	return db.settings.Explain(err)
}
