package mariadb

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// descriptionLife is how long a table's description is used without asking the server, by those who can tell from a
// result that the table has changed. It spares a run of reads a second round trip for each.
const descriptionLife = time.Second

// descriptions remembers what names stood for a moment ago.
type descriptions struct {
	mu     sync.Mutex
	byName map[domain.Name]datedDescription
}

type datedDescription struct {
	domain.Description
	readAt time.Time
}

func (d *descriptions) recent(name domain.Name) (domain.Description, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dated := d.byName[name]
	return dated.Description, time.Since(dated.readAt) < descriptionLife
}

func (d *descriptions) put(name domain.Name, dated datedDescription) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byName == nil || len(d.byName) >= maxCachedTables {
		d.byName = map[domain.Name]datedDescription{}
	}
	d.byName[name] = dated
}

func (d *descriptions) forget() {
	d.mu.Lock()
	defer d.mu.Unlock()
	clear(d.byName)
}

// Names looks up what the names in one call's statements stand for.
type Names struct {
	db *DB
	// ask runs work on a session.
	ask       func(work Work) error
	functions map[domain.Name]string
}

// Names looks names up on a read-only connection, which it borrows only when it has to ask.
func (db *DB) Names(ctx context.Context, timeout time.Duration) *Names {
	return &Names{db: db, ask: func(work Work) error {
		return db.lend(ctx, db.reads, Call{Timeout: timeout}, true, func(ctx context.Context, s *Session) error {
			// On MySQL, the last read's limit on rows would cut a list of columns short.
			if _, err := s.conn.confine(ctx, "", limits{timeout: timeout}); err != nil {
				return err
			}
			return work(ctx, s)
		})
	}}
}

// Names looks names up on this session.
func (s *Session) Names(ctx context.Context) *Names {
	return &Names{db: s.db, ask: func(work Work) error { return work(ctx, s) }}
}

// Describe describes a table or view. Unless fresh is set, a table's description may be a moment old.
// A view's never is, as nothing in a result shows that its query has changed.
func (n *Names) Describe(name domain.Name, fresh bool) (domain.Description, error) {
	last, isRecent := n.db.descriptions.recent(name)
	if isRecent && !fresh && last.Table != nil && !last.Table.View {
		last.Remembered = true
		return last, nil
	}
	if !isRecent || fresh {
		last = domain.Description{}
	}
	dated := datedDescription{readAt: time.Now()}
	err := n.ask(func(ctx context.Context, s *Session) (err error) {
		dated.Description, err = s.describe(ctx, name, last)
		return err
	})
	if err == nil && (dated.Table == nil || dated.Table != last.Table) {
		n.db.descriptions.put(name, dated)
	}
	return dated.Description, err
}

// describe takes the columns from a recent description if the definition is still the same.
func (s *Session) describe(
	ctx context.Context, name domain.Name, recent domain.Description,
) (d domain.Description, err error) {
	const wrongDatabaseName, wrongTableName, nameTooLong, viewNotShown = 1102, 1103, 1059, 1345
	var view bool
	d.Definition, view, err = s.Definition(ctx, name)
	if err == nil && d.Definition == recent.Definition {
		return recent, nil
	}
	if dbpool.LacksPrivilege(err) || dbpool.Number(err) == viewNotShown {
		view, err = s.isView(ctx, name)
	}
	if err == nil {
		d.Table, err = s.TableAs(ctx, name, d.Definition, view)
	}
	switch dbpool.Number(err) {
	case dbpool.ErrUnknownTable, dbpool.ErrUnknownDatabase, wrongDatabaseName, wrongTableName, nameTooLong:
		return domain.Description{Missing: true}, nil
	}
	if dbpool.LacksPrivilege(err) {
		return domain.Description{}, nil
	}
	return d, err
}

// FunctionBody returns the code of a stored function. It is empty for a built-in one, or if the account can't see it.
func (n *Names) FunctionBody(name domain.Name) (body string, err error) {
	if body, known := n.functions[name]; known || n.db.code.isPlain(object{name, true}) {
		return body, nil
	}
	err = n.ask(func(ctx context.Context, s *Session) error {
		return s.GetContext(ctx, &body, `SELECT COALESCE(MAX(ROUTINE_DEFINITION), '') FROM information_schema.ROUTINES
			WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = 'FUNCTION'`, name.Database, name.Name)
	})
	if n.functions == nil {
		n.functions = map[domain.Name]string{}
	}
	if err == nil {
		n.functions[name] = body
	}
	return body, err
}

// Triggers returns those of a table that the account can see.
func (n *Names) Triggers(table domain.Name) (triggers []domain.TriggerOutline, err error) {
	err = n.ask(func(ctx context.Context, s *Session) error {
		triggers, err = s.TriggerOutlines(ctx, table)
		return err
	})
	return triggers, err
}

// Outline returns the columns of every table and view of a database that the account can see.
func (n *Names) Outline(database string) (tables []*domain.Table, err error) {
	err = n.ask(func(ctx context.Context, s *Session) error {
		names, err := s.TableNames(ctx, database)
		if dbpool.LacksPrivilege(err) || dbpool.Number(err) == dbpool.ErrUnknownDatabase {
			return nil
		} else if err != nil {
			return err
		}
		types, err := s.Types(ctx, database, names)
		if err != nil {
			return err
		}
		described, err := s.columnsOfMany(ctx, database, names)
		for name, table := range described {
			table.View = types[name].IsView()
		}
		tables = slices.Collect(maps.Values(described))
		return err
	})
	return tables, err
}
