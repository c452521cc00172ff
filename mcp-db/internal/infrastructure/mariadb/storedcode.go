package mariadb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

const (
	recheckDelay   = 100 * time.Millisecond
	recheckTimeout = 5 * time.Second
	maxPlainNames  = 1000
)

// Reach is what a statement names: its tables, and the functions that it calls, built in or not.
type Reach struct {
	Tables, Functions []domain.Name
}

// object is one name of a Reach.
type object struct {
	domain.Name
	function bool
}

// storedCode knows which names cannot run stored code.
//
// A stored function, called directly or through a view, can leave locks, variables and settings in
// the session, and the driver cannot reset one. So a connection that may have run one is closed.
// Asking the server about every name would cost each read a second round trip. Instead a name is
// looked up at its first use, and every later use is checked just after its reply, many at once.
type storedCode struct {
	// generation counts the times that a trusted name turned out to be code.
	// Connections from an earlier generation are closed.
	generation atomic.Int64

	mu    sync.Mutex
	plain map[object]traits // base tables, built-in functions, and views made of nothing else
	used  map[object]traits // those trusted since the last check
}

// traits is what a read must know of a plain name.
type traits struct {
	mayBeCutSilently bool
}

// ViewReader returns the tables and views that the definition of a view names.
// Inert says that it calls no stored code itself.
type ViewReader func(server Server, database, definition string) (tables []domain.Name, inert bool)

// Forget is called after DDL, which may have put a view in the place of a table.
func (db *DB) Forget() {
	db.tables.distrust()
	db.code.mu.Lock()
	defer db.code.mu.Unlock()
	clear(db.code.plain)
}

func (c *storedCode) isPlain(o object) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, plain := c.plain[o]
	return plain
}

// unproven returns the names that are not known to be plain, and has the others checked again soon.
func (s *Session) unproven(reach Reach) []object {
	c := &s.db.code
	c.mu.Lock()
	defer c.mu.Unlock()
	var unknown []object
	for list, names := range [2][]domain.Name{reach.Tables, reach.Functions} {
		for _, name := range names {
			o := object{name, list == 1}
			known, plain := c.plain[o]
			if !plain {
				unknown = append(unknown, o)
				continue
			}
			if c.used == nil {
				c.used = map[object]traits{}
				time.AfterFunc(recheckDelay, s.db.recheck)
			}
			c.used[o] = known
			s.mayBeCut = s.mayBeCut || known.mayBeCutSilently
		}
	}
	return unknown
}

func (db *DB) recheck() {
	db.code.mu.Lock()
	used := db.code.used
	db.code.used = nil
	db.code.mu.Unlock()
	var now map[object]traits
	call := Call{Timeout: recheckTimeout}
	err := db.lend(context.Background(), db.reads, call, true, func(ctx context.Context, s *Session) error {
		now = s.provePlain(ctx, slices.Collect(maps.Keys(used)))
		return nil
	})
	if err != nil || !maps.Equal(now, used) {
		db.Forget()
		db.code.generation.Add(1)
		dbpool.CloseIdle(db.config) // with any locks that they hold
	}
}

// RetireIfCode retires the session if statements with this reach may run stored code, and reports that.
func (s *Session) RetireIfCode(ctx context.Context, reach Reach) (retired bool) {
	unknown := s.unproven(reach)
	if len(unknown) == 0 {
		return false
	}
	proven := s.provePlain(ctx, unknown)
	if proven == nil {
		s.Retire()
		return true
	}
	c := &s.db.code
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plain == nil || len(c.plain) > maxPlainNames {
		c.plain = map[object]traits{}
	}
	for o, found := range proven {
		c.plain[o] = found
		s.mayBeCut = s.mayBeCut || found.mayBeCutSilently
	}
	return false
}

// provePlain returns nil unless the server confirms that no name is a stored function, or a view that leads to one.
func (s *Session) provePlain(ctx context.Context, objects []object) map[object]traits {
	const (
		isView = "EXISTS (SELECT 1 FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND " +
			"TABLE_TYPE = 'VIEW')"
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
	var answers string // a digit for each name
	if err := s.GetContext(ctx, &answers, "SELECT CONCAT("+strings.Join(tests, ", ")+")", args...); err != nil {
		return nil
	}
	proven := make(map[object]traits, len(objects))
	for i, o := range objects {
		var found traits
		if answers[i] != '0' && (o.function || !s.isPlainView(ctx, o.Name, &found)) {
			return nil
		}
		proven[o] = found
	}
	return proven
}

// isPlainView follows a view down to its base tables. What the account may not see counts as code.
func (s *Session) isPlainView(ctx context.Context, view domain.Name, found *traits) bool {
	names := []domain.Name{view}
	for i := 0; i < len(names); i++ {
		definition, isView, err := s.Definition(ctx, names[i])
		if err != nil {
			return false
		}
		if !isView {
			continue
		}
		tables, inert := s.db.readView(s.Server, names[i].Database, definition)
		if !inert {
			return false
		}
		found.mayBeCutSilently = found.mayBeCutSilently || mayBeCutSilently(definition)
		for _, table := range tables {
			if !slices.Contains(names, table) {
				names = append(names, table)
			}
		}
	}
	return true
}
