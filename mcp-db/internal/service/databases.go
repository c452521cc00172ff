package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
)

// overviewPatience is how long the list of all connections waits for each.
const overviewPatience = 3 * time.Second

// DatabaseList is the reply of db_databases. Databases are those of the call's own connection.
type DatabaseList struct {
	Databases   []DatabaseEntry   `json:"databases"`
	Connections []ConnectionEntry `json:"connections,omitempty"`
}

// DatabaseEntry is one database, with the number of its tables and views that the policy shows.
type DatabaseEntry struct {
	Name       string `json:"name"`
	TableCount int    `json:"table_count"`
}

// ConnectionEntry is one connection with its databases, or else why they cannot be listed.
type ConnectionEntry struct {
	Name      string          `json:"name"`
	ReadOnly  bool            `json:"read_only,omitempty"`
	Databases []DatabaseEntry `json:"databases,omitzero"`
	Error     string          `json:"error,omitempty"`
}

// Databases lists the databases of every connection, asking them all at once.
func (c *Connections) Databases(ctx context.Context) (DatabaseList, error) {
	names := c.Names()
	if len(names) == 0 {
		return c.Default.Databases(ctx)
	}
	entries := make([]ConnectionEntry, 1+len(names))
	var asking sync.WaitGroup
	for i, name := range append([]string{config.DefaultConnection}, names...) {
		asking.Go(func() { entries[i] = c.overview(ctx, name) })
	}
	asking.Wait()
	return DatabaseList{Databases: append([]DatabaseEntry{}, entries[0].Databases...), Connections: entries}, nil
}

func (c *Connections) overview(ctx context.Context, name string) ConnectionEntry {
	ctx, cancel := context.WithTimeout(ctx, overviewPatience)
	defer cancel()
	entry := ConnectionEntry{Name: name}
	s, err := c.Service(name)
	if err == nil {
		var list DatabaseList
		list, err = s.Databases(ctx)
		entry.ReadOnly, entry.Databases = s.settings.ReadOnly, list.Databases
	}
	switch {
	case err == nil:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		entry.Error = fmt.Sprintf("no answer within %s; pass its name as connection to wait longer", overviewPatience)
	default:
		entry.Error = contracts.Redacted(err)
	}
	return entry
}

// Databases lists the allowed databases that exist.
func (s *Service) Databases(ctx context.Context) (list DatabaseList, err error) {
	in, err := s.serverScope(ctx)
	if err != nil {
		return list, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		list.Databases = []DatabaseEntry{}
		names, err := in.visibleDatabases(ctx, session)
		for _, name := range names {
			tables, err := in.visibleTables(ctx, session, name)
			if err != nil {
				return err
			}
			list.Databases = append(list.Databases, DatabaseEntry{name, len(tables)})
		}
		return err
	})
	return list, err
}

func (in scope) visibleDatabases(ctx context.Context, session *mariadb.Session) ([]string, error) {
	names, err := session.DatabaseNames(ctx)
	return slices.DeleteFunc(names, func(name string) bool { return !in.policy.AllowsDatabase(name) }), err
}
