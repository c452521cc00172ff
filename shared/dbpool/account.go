package dbpool

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/semaphore"
)

const (
	// maxQueueTime bounds the wait of a caller that has no deadline.
	maxQueueTime = 30 * time.Second
	// The server does not say when a connection is free, so the first in the queue asks again at growing intervals.
	firstRetry, slowestRetry = 2 * time.Millisecond, 100 * time.Millisecond
)

// account is the pools of this process that log in as one user on one server, and so share its limit on connections.
type account struct {
	turn *semaphore.Weighted // held by the first in the queue

	mu      sync.Mutex
	pools   []*pool
	waiting int
}

var accounts sync.Map // of *account, by user and address

func accountOf(config *mysql.Config) *account {
	found, _ := accounts.LoadOrStore(config.User+"@"+config.Addr, &account{turn: semaphore.NewWeighted(1)})
	return found.(*account)
}

func (a *account) add(p *pool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pools = append(a.pools, p)
	a.limitIdle(p)
}

func (a *account) remove(p *pool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pools = slices.DeleteFunc(a.pools, func(other *pool) bool { return other == p })
}

// limitIdle lets a pool keep idle connections only while nobody waits. The caller holds mu.
func (a *account) limitIdle(p *pool) {
	if a.waiting > 0 {
		p.db.SetMaxIdleConns(0)
	} else {
		p.db.SetMaxIdleConns(MaxConnections)
	}
}

// closeIdle closes all but keep of a pool's idle connections.
func (a *account) closeIdle(p *pool, keep int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	p.db.SetMaxIdleConns(keep)
	a.limitIdle(p)
}

// crowd has the pools close their idle connections, and each one that comes back to them until done is called.
func (a *account) crowd() (done func()) {
	count := func(waiters int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waiting += waiters
		for _, p := range a.pools {
			a.limitIdle(p)
		}
	}
	count(1)
	return func() { count(-1) }
}

func (a *account) isCrowded() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waiting > 0
}

type urgentKey struct{}

// Urgent marks a context whose new connection goes before the queue. It is for work that frees a connection,
// or that another connection of the same call waits for.
func Urgent(ctx context.Context) context.Context { return context.WithValue(ctx, urgentKey{}, true) }

// Queue calls connect until the server has room for a connection of config's account, or ctx ends.
func Queue(
	ctx context.Context, config *mysql.Config, connect func(context.Context) (driver.Conn, error),
) (driver.Conn, error) {
	return accountOf(config).connect(ctx, connect)
}

// connect opens a connection. When the server has no room, callers get theirs in the order that they came.
func (a *account) connect(ctx context.Context, open func(context.Context) (driver.Conn, error)) (driver.Conn, error) {
	if !a.isCrowded() {
		if conn, err := open(ctx); !isFull(err) {
			return conn, err
		}
	}
	defer a.crowd()()
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxQueueTime)
		defer cancel()
	}
	if ctx.Value(urgentKey{}) == nil {
		if err := a.turn.Acquire(ctx, 1); err != nil {
			return nil, queueError{err}
		}
		defer a.turn.Release(1)
	}
	for pause := firstRetry; ; pause = min(2*pause, slowestRetry) {
		conn, err := open(ctx)
		if err == nil || !isFull(err) && ctx.Err() == nil {
			return conn, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, queueError{ctx.Err()}
		}
	}
}

// isFull reports whether the server refused a connection because it, or the account, has as many as are allowed.
func isFull(err error) bool {
	const tooManyOfUser, resourceLimit = 1203, 1226
	switch Number(err) {
	case ErrTooManyConnections, tooManyOfUser:
		return true
	case resourceLimit: // also used for the limits per hour, which no short wait ends
		return strings.Contains(err.Error(), "max_user_connections")
	}
	return false
}

// queueError is the end of a caller's context while it waited for room.
type queueError struct{ error }

func (e queueError) Unwrap() error { return e.error }
