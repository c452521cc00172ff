// Package changes plans and applies changes to rows: which rows a write reaches, through foreign keys
// too, and the SQL that changes them. The journal package records and reverses them.
package changes

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// Obstacle is the reason why a change could not be undone. It completes the words "it cannot be undone: ".
type Obstacle string

func (o Obstacle) Error() string { return string(o) }

// Obstaclef formats an Obstacle.
func Obstaclef(format string, args ...any) Obstacle { return Obstacle(fmt.Sprintf(format, args...)) }

// Tx is a transaction on a session of DB.Batch. It begins with its first statement.
type Tx struct {
	*mariadb.Session
	dry  bool // nothing will be written, so no row is locked
	open bool
	// lasting says that it may have changed something that no rollback takes back.
	lasting bool
}

// Transact runs work in a transaction, and rolls back what work does not commit. When the server ends the
// transaction in favour of another, it starts again, within the call's one timeout.
func Transact(ctx context.Context, db *mariadb.DB, call mariadb.Call, dry bool, work func(context.Context, *Tx) error) error {
	const staleSnapshot = 1020 // under MariaDB's innodb_snapshot_isolation
	const longestPause = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		var tx *Tx
		err := db.Batch(ctx, call, func(ctx context.Context, s *mariadb.Session) error {
			tx = NewTx(s, dry)
			defer tx.Close(ctx)
			return work(ctx, tx)
		})
		if number := dbpool.Number(err); number != dbpool.ErrDeadlock && number != staleSnapshot || tx == nil || tx.lasting {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(pause)): //nolint:gosec // it only keeps rivals out of step
		}
	}
}

// NewTx prepares a transaction. The caller defers Close.
func NewTx(s *mariadb.Session, dry bool) *Tx { return &Tx{Session: s, dry: dry} }

func (tx *Tx) begun(statements string) string {
	if tx.open {
		return statements
	}
	tx.open = true
	return "BEGIN;" + statements
}

// ForUpdate is the clause that locks the rows of a query until the transaction ends.
func (tx *Tx) ForUpdate() string {
	if tx.dry {
		return ""
	}
	return " FOR UPDATE"
}

// Exec runs statements, and returns how many rows they changed and the first id that they generated.
func (tx *Tx) Exec(ctx context.Context, statements string) (changed, id int64, err error) {
	err = tx.Raw(func(conn any) error {
		result, err := conn.(driver.ExecerContext).ExecContext(ctx, tx.begun(statements), nil)
		if err != nil {
			return err
		}
		ids := result.(mysql.Result).AllLastInsertIds()
		for i, rows := range result.(mysql.Result).AllRowsAffected() {
			if changed += rows; id == 0 {
				id = ids[i]
			}
		}
		return nil
	})
	return changed, id, err
}

// Do is Exec for statements whose counts do not matter.
func (tx *Tx) Do(ctx context.Context, statements string) error {
	_, _, err := tx.Exec(ctx, statements)
	return err
}

// Each runs statements and visits every row of their results. NULL is nil, and the bytes last only for the visit.
func (tx *Tx) Each(ctx context.Context, statements string, visit func(row []sql.RawBytes) error) error {
	return each(ctx, tx.Session, tx.begun(statements), visit)
}

func each(ctx context.Context, s *mariadb.Session, statements string, visit func(row []sql.RawBytes) error) error {
	rows, err := s.QueryContext(ctx, statements)
	if err != nil {
		return err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		var row []sql.RawBytes
		var targets []any
		for rows.Next() {
			if row == nil {
				columns, _ := rows.Columns() // it fails only on closed rows
				row = make([]sql.RawBytes, len(columns))
				for i := range row {
					targets = append(targets, &row[i])
				}
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		if err := rows.Err(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// ErrOutcomeUnknown marks a failure after which the change may or may not have been made.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

// Commit runs the last statements, each ending in a semicolon, and commits in the same round trip.
// It returns the first id that they generated.
func (tx *Tx) Commit(ctx context.Context, last string) (id int64, err error) {
	const interrupted, duringCommit = 1317, 1180
	_, id, err = tx.Exec(ctx, last+"COMMIT")
	switch number := dbpool.Number(err); {
	case err == nil:
		tx.open = false
	case number == 0 || number == interrupted || number == duringCommit || dbpool.IsConnectionLost(err):
		return 0, fmt.Errorf("%w: no answer came to COMMIT (%w)", ErrOutcomeUnknown, err)
	}
	return id, err
}

// Close rolls back what was not committed.
func (tx *Tx) Close(ctx context.Context) {
	if tx.open && tx.Do(ctx, "ROLLBACK") != nil {
		tx.Retire()
	}
	tx.open = false
}

// Try has the server parse a statement and check the account's rights, without running it.
func Try(ctx context.Context, s *mariadb.Session, statement string) error {
	const notPreparable = 1295
	prepared, err := s.PrepareContext(ctx, statement)
	if err == nil {
		return prepared.Close()
	}
	if dbpool.Number(err) == notPreparable {
		return nil
	}
	return err
}
