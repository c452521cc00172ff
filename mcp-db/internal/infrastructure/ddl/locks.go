package ddl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// limitIdleLock has the server end the session, and so free its tables, if this process goes silent for 15 seconds.
const limitIdleLock = "SET @mcp_wait=@@wait_timeout;SET wait_timeout=CAST(LEAST(@mcp_wait,15) AS UNSIGNED)"

// locked runs work while no other session can use the tables in write, or change those in read.
//
// Work must not rebuild a table whose default draws on a sequence. MariaDB refuses that under a lock, or crashes.
func (s *session) locked(ctx context.Context, write, read []domain.Name, work func() error) error {
	return s.lockedAfter(ctx, courtesy, write, read, work)
}

// lockedAfter is locked with a courtesy of its own. MySQL has no way to try a lock, so there it queues at once.
func (s *session) lockedAfter(
	ctx context.Context, courtesy time.Duration, write, read []domain.Name, work func() error,
) error {
	var tables []domain.Name
	for _, table := range slices.Concat(write, read) {
		if !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	lock := "LOCK TABLES " + list(tables, func(table domain.Name) string {
		if slices.Contains(write, table) {
			return table.Quoted() + " WRITE"
		}
		return table.Quoted() + " READ"
	})
	err := s.do(ctx, limitIdleLock)
	if err == nil {
		err = s.givingWay(ctx, courtesy, lock+" NOWAIT", lock)
	}
	if err == nil {
		err = work()
	}
	return cmp.Or(err, s.do(ctx, "UNLOCK TABLES", "SET wait_timeout=@mcp_wait"))
}

// errNoFence means that writers could not be kept out while readers go on.
var errNoFence = errors.New("the table's writers could not be held back; try again")

// fenced runs look while a second session keeps writers, but not readers, out of a table. It then runs takeOver, whose
// first statement on the table must need it for itself. The fence is lifted once that statement waits, and the server
// lets it go before every writer that waits. So no write comes between the two.
//
// If takeOver only locks the table, it calls handedOver next, which fails if the fence was lost on the way.
func (s *session) fenced(
	ctx context.Context, table domain.Name, look func() error, takeOver func(handedOver func() error) error,
) (err error) {
	// Under a low max_write_lock_count, the server lets waiting writers go first.
	var ids []uint64
	err = s.SelectContext(ctx, &ids, "SELECT CONNECTION_ID() FROM DUAL WHERE @@max_write_lock_count > 1000")
	if err != nil || len(ids) == 0 {
		return cmp.Or(err, errNoFence)
	}
	const week = 7 * 24 * time.Hour // the first session has the timeout that counts
	raised := false
	raising := s.aside(ctx, 5*time.Second, week, func(lent *mariadb.Session) error {
		fence := &session{Session: lent}
		return fence.locked(ctx, nil, []domain.Name{table}, func() error {
			// The error is the first session's, and must not be explained as this one's.
			raised, err = true, fence.holdFor(ctx, ids[0], look, takeOver)
			return nil
		})
	})
	if !raised {
		return fmt.Errorf("%w (%w)", errNoFence, raising)
	}
	return err
}

// holdFor keeps the session's lock alive during look, and gives it up once another connection waits in takeOver.
func (s *session) holdFor(
	ctx context.Context, connection uint64, look func() error, takeOver func(handedOver func() error) error,
) error {
	standing := poll(time.Second, func() (bool, error) { return false, s.do(ctx, "DO 0") })
	err := look()
	if _, lost := standing(); err != nil || lost != nil {
		return cmp.Or(err, errNoFence)
	}
	waiting := fmt.Sprintf("SELECT 1 FROM information_schema.PROCESSLIST "+
		"WHERE ID=%d AND STATE LIKE '%%table metadata lock'", connection)
	lifting := poll(5*time.Millisecond, func() (bool, error) {
		if waits, err := s.any(ctx, waiting); !waits {
			return false, err
		}
		return true, s.do(ctx, "UNLOCK TABLES")
	})
	handedOver := func() error {
		if lifted, err := lifting(); !lifted || err != nil {
			return errNoFence
		}
		return nil
	}
	err = takeOver(handedOver)
	if handedOver() != nil && dbpool.Number(err) == dbpool.ErrLockWaitTimeout {
		return errNoFence
	}
	return err
}

// poll calls check in the background, with pauses, until it is done or fails. The function that it returns has it
// checked a last time if need be, and gives the last result.
func poll(pause time.Duration, check func() (done bool, err error)) (stop func() (done bool, err error)) {
	var done bool
	var err error
	var polling sync.WaitGroup
	stopped := make(chan struct{})
	polling.Go(func() {
		for last := false; !last && !done && err == nil; done, err = check() {
			select {
			case <-stopped:
				last = true
			case <-time.After(pause):
			}
		}
	})
	return sync.OnceValues(func() (bool, error) {
		close(stopped)
		polling.Wait()
		return done, err
	})
}

// lockedIfAllowed is locked for an account that may take locks. For any other, approveRemoval has asked. Its queries
// then see what open transactions have written, since those will have ended by the time that its DDL has the table.
func (u *undo) lockedIfAllowed(ctx context.Context, write []domain.Name, work func() error) error {
	if u.mayLockTables {
		return u.locked(ctx, write, nil, work)
	}
	const isolation = "SET SESSION TRANSACTION ISOLATION LEVEL "
	if err := u.do(ctx, isolation+"READ UNCOMMITTED"); err != nil {
		return err
	}
	return cmp.Or(work(), u.do(ctx, isolation+"REPEATABLE READ"))
}

// approveRemoval asks before the undo takes a table, a column or a range of values away, if that has losses, or if
// one could come about unseen.
func (u *undo) approveRemoval(table domain.Name, losses ...string) error {
	if !u.mayLockTables && !u.options.WithoutLock {
		losses = append(losses, unlockedLoss(table))
	}
	if len(losses) == 0 {
		return nil
	}
	return u.options.Approve(losses...)
}

func unlockedLoss(table domain.Name) string {
	return fmt.Sprintf("may lose what is written to table %q at that very moment, as the account may not lock it; "+
		"grant it LOCK TABLES on %s.*", table.Name, domain.QuoteName(table.Database))
}
