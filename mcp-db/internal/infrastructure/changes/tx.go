// Package changes plans and applies changes to rows: which rows a write reaches, through foreign keys
// too, and the SQL that changes them. The journal package records and reverses them.
package changes

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// Obstacle is the reason why a change could not be undone. It completes the words "it cannot be undone: ".
type Obstacle string

func (o Obstacle) Error() string { return string(o) }

// Obstaclef formats an Obstacle.
func Obstaclef(format string, args ...any) Obstacle { return Obstacle(fmt.Sprintf(format, args...)) }

// Tx is a transaction on a session of DB.Batch. It begins with its first statement, and can begin again after its end.
type Tx struct {
	*mariadb.Session
	dry  bool // nothing will be written, so no row is locked
	open bool
	// Lasting says that it may have changed something that no rollback takes back.
	Lasting bool

	tables     map[domain.Name]*Table
	references map[domain.Name][]Reference
	// An account that lacksProcess sees only the links from tables that it has rights to. They are kept by database.
	lacksProcess bool
	links        map[string][]link
	probed       map[probe]Obstacle
	// The tables that its statements have searched in the snapshot, and those whose latest rows they have copied.
	searched, copied []domain.Name
	overtaken        bool // an earlier try ended in errOvertaken
	// queried are the tables whose values a SET or SELECT may have put into variables, which outlast a commit.
	queried []domain.Name
}

// Transact runs work with a transaction, and rolls back what work does not commit. When the transaction
// loses to another, it starts again, within the call's one timeout.
func Transact(ctx context.Context, db *mariadb.DB, call mariadb.Call, dry bool,
	work func(context.Context, *Tx) error,
) error {
	const staleSnapshot = 1020 // under MariaDB's innodb_snapshot_isolation
	const longestPause = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	overtaken := false
	for pause := 2 * time.Millisecond; ; pause = min(2*pause, longestPause) {
		var tx *Tx
		err := db.Batch(ctx, call, func(ctx context.Context, s *mariadb.Session) error {
			if err := s.Set(ctx, sessionSettings(s, call.Timeout)); err != nil {
				return err
			}
			tx = newTx(s, dry)
			tx.overtaken = overtaken
			defer tx.Close(ctx)
			return work(ctx, tx)
		})
		number := dbpool.Number(err)
		overtaken = overtaken || errors.Is(err, errOvertaken)
		lost := number == dbpool.ErrDeadlock || number == staleSnapshot || errors.Is(err, errOvertaken)
		if !lost || tx == nil || tx.Lasting {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(pause)): //nolint:gosec // it only keeps rivals out of step
		}
	}
}

// sessionSettings have the server end the session, and so free its locks, if this process is frozen for longer than
// its own timeout. They also keep the server from answering a long list of keys with a scan, which locks every row.
// Only with the gap locks of REPEATABLE READ can no row join those that a change was found to reach.
func sessionSettings(s *mariadb.Session, timeout time.Duration) string {
	const grace = 2
	own := "range_optimizer_max_mem_size=0"
	if s.MariaDB { // rows are checked again under their lock, so one that changed after the snapshot is no error
		own = "in_predicate_conversion_threshold=0/*M!110602 ,innodb_snapshot_isolation=0*/"
	}
	return fmt.Sprintf("SET wait_timeout=%[1]d,net_read_timeout=%[1]d,net_write_timeout=%[1]d,%s;"+
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ", int(timeout.Seconds())+grace, own)
}

func newTx(s *mariadb.Session, dry bool) *Tx {
	return &Tx{
		Session: s, dry: dry,
		tables: map[domain.Name]*Table{}, references: map[domain.Name][]Reference{}, links: map[string][]link{},
		probed: map[probe]Obstacle{},
	}
}

func (tx *Tx) begun(statements string) string {
	if tx.open {
		return statements
	}
	tx.open = true
	return "BEGIN;" + statements
}

// StopLocking makes the rest of the transaction a dry run.
func (tx *Tx) StopLocking() { tx.dry = true }

// Outside runs statements between transactions.
func (tx *Tx) Outside(ctx context.Context, statements string) error {
	_, err := tx.ExecContext(ctx, statements)
	return err
}

// Begin begins the transaction, for a caller that goes on with the session's own methods.
func (tx *Tx) Begin(ctx context.Context) error {
	if tx.open {
		return nil
	}
	return tx.Do(ctx, "DO 0")
}

func (tx *Tx) ended() {
	tx.open, tx.searched, tx.copied = false, nil, nil
	clear(tx.tables)
	clear(tx.references)
	clear(tx.links)
	clear(tx.probed)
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
	counts, ids, err := tx.execEach(ctx, statements)
	for i, rows := range counts {
		changed, id = changed+rows, cmp.Or(id, ids[i])
	}
	return changed, id, err
}

// execEach returns the count and the id of every statement.
func (tx *Tx) execEach(ctx context.Context, statements string) (counts, ids []int64, err error) {
	err = tx.Raw(func(conn any) error {
		result, err := conn.(driver.ExecerContext).ExecContext(ctx, tx.begun(statements), nil)
		if err == nil {
			counts, ids = result.(mysql.Result).AllRowsAffected(), result.(mysql.Result).AllLastInsertIds()
		}
		return err
	})
	return counts, ids, err
}

// Select is the session's SelectContext, within the transaction.
func (tx *Tx) Select(ctx context.Context, rows any, query string) error {
	return tx.SelectContext(ctx, rows, tx.begun(query))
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

// ErrOutcomeUnknown marks a failure after which the change may or may not have been made.
var ErrOutcomeUnknown = errors.New("the outcome is unknown")

// Commit runs the last statements, each ending in a semicolon, and commits in the same round trip.
// It returns the first id that they generated.
func (tx *Tx) Commit(ctx context.Context, last string) (id int64, err error) {
	const interrupted, duringCommit = 1317, 1180
	_, id, err = tx.Exec(ctx, last+"COMMIT")
	switch number := dbpool.Number(err); {
	case err == nil:
		tx.ended()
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
	tx.ended()
}
