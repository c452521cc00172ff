package mariadb

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Names looks up what the names in one call's statements stand for.
type Names struct {
	db *DB
	// ask runs work on a session.
	ask        func(work Work) error
	routines   map[domain.Name][]string
	remembered []domain.Description
}

// Names looks names up on a read-only connection, which it borrows only when it has to ask.
func (db *DB) Names(ctx context.Context, timeout time.Duration) *Names {
	return &Names{db: db, ask: func(work Work) error {
		return db.lend(ctx, db.reads, Call{Timeout: timeout}, true, work)
	}}
}

// Names looks names up on this session.
func (s *Session) Names(ctx context.Context) *Names {
	return &Names{db: s.db, ask: func(work Work) error { return work(ctx, s) }}
}

// Describe describes a table or view. Unless fresh is set, the description may be a moment old.
func (n *Names) Describe(name domain.Name, fresh bool) (d domain.Description, err error) {
	if known, recent := n.db.tables.get(name); recent && !fresh {
		n.remembered, known.Remembered = append(n.remembered, known), true
		return known, nil
	}
	err = n.ask(func(ctx context.Context, s *Session) (err error) {
		d, err = s.describe(ctx, name)
		return err
	})
	return d, err
}

// Remembered returns the descriptions that were given out without asking the server.
func (n *Names) Remembered() []domain.Description { return n.remembered }

// Unchanged reports whether the server still has the definitions of some descriptions. It takes one round trip.
func (db *DB) Unchanged(ctx context.Context, timeout time.Duration, descriptions []domain.Description) bool {
	var statements strings.Builder
	for _, d := range descriptions {
		statements.WriteString("SHOW CREATE TABLE " + d.Table.Quoted() + ";")
	}
	confirmed := 0
	err := db.lend(ctx, db.batch, Call{Timeout: timeout}, true, func(ctx context.Context, s *Session) error {
		rows, err := s.QueryxContext(ctx, statements.String())
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for confirmed = 0; rows.Next(); rows.NextResultSet() {
			definition, _, err := scanDefinition(rows)
			if err != nil || !defines(WithoutCounter(definition), descriptions[confirmed]) {
				return err
			}
			confirmed++
		}
		return rows.Err()
	})
	return err == nil && confirmed == len(descriptions)
}

// describe takes one round trip while the definition stays the same. A view's columns are read once in each life.
func (s *Session) describe(ctx context.Context, name domain.Name) (d domain.Description, err error) {
	const wrongDatabaseName, wrongTableName, nameTooLong, viewNotShown = 1102, 1103, 1059, 1345
	start := time.Now()
	definition, view, err := s.Definition(ctx, name)
	if known, recent := s.db.tables.get(name); view && recent && defines(definition, known) {
		return known, nil
	}
	if dbpool.LacksPrivilege(err) || dbpool.Number(err) == viewNotShown {
		view, err = s.isView(ctx, name)
	}
	if err == nil {
		d.Definition = WithoutCounter(definition)
		d.Table, err = s.TableAs(ctx, name, definition, view)
	}
	if err == nil {
		s.db.tables.put(name, d, start)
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

// HoldsValues reports whether a column exists, and is neither NULL nor empty in some row.
func (n *Names) HoldsValues(table domain.Name, column string) (holds bool, err error) {
	err = n.ask(func(ctx context.Context, s *Session) error {
		err := s.GetContext(ctx, &holds,
			"SELECT EXISTS (SELECT 1 FROM "+table.Quoted()+" WHERE LENGTH("+domain.QuoteName(column)+") > 0)")
		if _, _, unknown := UnknownName(err); unknown {
			return nil
		}
		return err
	})
	return holds, err
}

// Triggers returns those of a table that the account can see.
func (n *Names) Triggers(table domain.Name) (triggers []domain.TriggerOutline, err error) {
	err = n.ask(func(ctx context.Context, s *Session) error {
		triggers, err = s.TriggerOutlines(ctx, table)
		return err
	})
	return triggers, err
}

// Outline returns the columns of a database's tables and views, and whether the account can see all of them.
func (n *Names) Outline(database string) (tables []*domain.Table, complete bool, err error) {
	err = n.ask(func(ctx context.Context, s *Session) error {
		names, err := s.TableNames(ctx, database)
		if dbpool.LacksPrivilege(err) || dbpool.Number(err) == dbpool.ErrUnknownDatabase {
			return nil
		} else if err != nil {
			return err
		}
		described, err := s.columnsOfMany(ctx, database, names)
		if tables = slices.Collect(maps.Values(described)); err == nil {
			err = s.CheckNoneSkipped(ctx)
		}
		if err == nil {
			complete, err = s.ReadsEveryTable(ctx, database)
		}
		return err
	})
	return tables, complete, err
}
