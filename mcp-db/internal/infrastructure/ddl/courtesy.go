package ddl

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/dbpool"
)

// courtesy is how long a lock looks for a moment between transactions before it queues. While it queues, one that has
// read the table and goes on to write it ends in a deadlock, and the server never chooses the lock as the victim.
const courtesy = time.Second

// givingWay tries a statement in MariaDB's form that waits for no lock. Once patience runs out, or if the server
// rejects that form, it sends the one that waits.
func (s *session) givingWay(ctx context.Context, patience time.Duration, hasty, waiting string) error {
	for end := time.Now().Add(patience); s.MariaDB && time.Now().Before(end); time.Sleep(time.Millisecond) {
		if err := s.do(ctx, hasty); !rejected(err) {
			return err
		} else if dbpool.Number(err) != dbpool.ErrLockWaitTimeout {
			break
		}
	}
	return s.do(ctx, waiting)
}

// alterGivingWay alters a table with the courtesy of a lock, unless each try would rebuild it.
func (s *session) alterGivingWay(ctx context.Context, table domain.Name, clauses string) error {
	alter := "ALTER TABLE " + table.Quoted()
	return s.givingWay(ctx, courtesy, alter+" NOWAIT ALGORITHM=INSTANT, "+clauses, alter+" "+clauses)
}

// seesOthers reports whether the account has PROCESS, which endangersNobody needs.
func (s *session) seesOthers(ctx context.Context) bool {
	allowed, _ := s.any(ctx, "SELECT 1 FROM information_schema.INNODB_METRICS")
	return allowed
}

// endangersNobody reports whether a lock can take over from a fence without a deadlock for a transaction that waits
// behind it. In doubt it reports false.
func (s *session) endangersNobody(ctx context.Context, table domain.Name) bool {
	waiters := fmt.Sprintf("SELECT ID FROM information_schema.PROCESSLIST WHERE STATE LIKE 'Waiting for table%%' "+
		"AND (BINARY DB=%s OR INSTR(BINARY INFO,%[1]s))", values.Quote(table.Database))
	if found, err := s.any(ctx, waiters); err != nil || !found {
		return err == nil
	}
	// The server renews INNODB_TRX only after nobody has read it for a while. It is fresh if it lists this very query.
	const tries, cacheAge = 5, 100 * time.Millisecond
	for range tries {
		var fresh, waits bool
		query := fmt.Sprintf("SELECT IFNULL(MAX(INSTR(trx_query,'%d')>0),0),"+
			"IFNULL(MAX(trx_mysql_thread_id IN (%s)),0) FROM information_schema.INNODB_TRX",
			time.Now().UnixNano(), waiters)
		err := s.do(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT")
		if err == nil {
			err = s.QueryRowContext(ctx, query).Scan(&fresh, &waits)
		}
		if err = cmp.Or(err, s.do(ctx, "COMMIT")); err != nil || fresh {
			return err == nil && !waits
		}
		time.Sleep(cacheAge + rand.N(2*cacheAge)) //nolint:gosec // it only keeps two readers out of step
	}
	return false
}
