package mariadb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"
)

const (
	recheckDelay   = 100 * time.Millisecond
	recheckTimeout = 5 * time.Second
	maxPlainNames  = 1000
)

// Reach is what a statement names: its tables, and the functions that it calls, built in or not.
type Reach struct {
	Tables, Functions []Name
}

// object is one name of a Reach.
type object struct {
	Name
	function bool
}

// storedCode knows which names cannot run stored code.
//
// A stored function, called directly or through a view, can leave locks, variables and settings in
// the session, and the driver cannot reset one. So a connection that may have run one is closed.
// Asking the server about every name would cost each read a second round trip. Instead a name is
// looked up at its first use, and every later use is checked just after its reply, many at once.
type storedCode struct {
	// era counts the times that a trusted name turned out to be code. Connections from an earlier era are closed.
	era atomic.Int64

	mu    sync.Mutex
	plain map[object]bool // base tables and built-in functions
	used  map[object]bool // those trusted since the last check
}

// Forget is called after DDL, which may have put a view in the place of a table.
func (db *DB) Forget() {
	db.code.mu.Lock()
	defer db.code.mu.Unlock()
	clear(db.code.plain)
}

// unproven returns the names that are not known to be plain, and has the others checked again soon.
func (db *DB) unproven(reach Reach) []object {
	c := &db.code
	c.mu.Lock()
	defer c.mu.Unlock()
	var unknown []object
	for list, names := range [2][]Name{reach.Tables, reach.Functions} {
		for _, name := range names {
			o := object{name, list == 1}
			if !c.plain[o] {
				unknown = append(unknown, o)
				continue
			}
			if c.used == nil {
				c.used = map[object]bool{}
				time.AfterFunc(recheckDelay, db.recheck)
			}
			c.used[o] = true
		}
	}
	return unknown
}

func (db *DB) recheck() {
	db.code.mu.Lock()
	used := slices.Collect(maps.Keys(db.code.used))
	db.code.used = nil
	db.code.mu.Unlock()
	var plain bool
	err := db.Inspect(context.Background(), Call{Timeout: recheckTimeout}, func(ctx context.Context, s *Session) error {
		plain = s.allPlain(ctx, used)
		return nil
	})
	if err != nil || !plain {
		db.Forget()
		db.code.era.Add(1)
		for _, pool := range []*sqlx.DB{db.own, db.guest, db.batch} {
			pool.SetMaxIdleConns(0) // closes the idle ones now, with any locks that they hold
			pool.SetMaxIdleConns(maxIdleConnections)
		}
	}
}

// RetireIfCode retires the session if statements with this reach may run stored code.
func (s *Session) RetireIfCode(ctx context.Context, reach Reach) {
	unknown := s.db.unproven(reach)
	if len(unknown) == 0 {
		return
	}
	if !s.allPlain(ctx, unknown) {
		s.Retire()
		return
	}
	c := &s.db.code
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plain == nil || len(c.plain) > maxPlainNames {
		c.plain = map[object]bool{}
	}
	for _, o := range unknown {
		c.plain[o] = true
	}
}

// allPlain reports whether the server confirms that no name is a view or a stored function.
func (s *Session) allPlain(ctx context.Context, objects []object) bool {
	const (
		isView     = "EXISTS (SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND TABLE_TYPE = 'VIEW')"
		isFunction = "EXISTS (SELECT 1 FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ?)"
	)
	tests, args := make([]string, len(objects)), make([]any, 0, 2*len(objects))
	for i, o := range objects {
		tests[i] = isView
		if o.function {
			tests[i] = isFunction
		}
		args = append(args, o.Database, o.Name.Name)
	}
	var code bool
	err := s.GetContext(ctx, &code, "SELECT "+strings.Join(tests, " OR "), args...)
	return err == nil && !code
}
