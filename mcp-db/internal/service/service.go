// Package service holds mcp-db's use cases: the reads, and the one pipeline that every write goes through.
package service

import (
	"cmp"
	"context"
	"errors"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/tunnel"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
)

// ServerName is the name under which the server introduces itself and logs its calls.
const ServerName = "mcp-db"

// Service carries out the calls on one connection under the policy. It is safe for concurrent use.
type Service struct {
	settings config.Settings
	policies *config.Source
	db       *mariadb.DB
	journal  *journal.Journal
	permits  changes.Permits
	log      *mcplog.Writer
	ssh      *tunnel.SSH // nil for a direct connection
}

// New wires the service of one connection without connecting.
func New(settings config.Settings) (*Service, error) {
	var ssh *tunnel.SSH
	if settings.SSH != "" {
		ssh = tunnel.New(settings.SSH)
		settings.Tunnel = ssh
	}
	log, err := mcplog.Open(ServerName, settings.Settings, settings.LogPlacement())
	if err != nil {
		return nil, err
	}
	db, err := mariadb.Open(settings.Settings, readView)
	if err != nil {
		return nil, err
	}
	undo := journal.New(db, journalOptions(settings))
	s := &Service{settings: settings, policies: config.NewSource(settings), db: db, journal: undo, log: log, ssh: ssh}
	log.Redact(s.forLog)
	return s, nil
}

// Log is the connection's audit log.
func (s *Service) Log() *mcplog.Writer { return s.log }

// Close flushes the log, and closes the service's connections.
func (s *Service) Close() error {
	s.journal.Close()
	err := errors.Join(s.db.Close(), s.log.Close())
	if s.ssh != nil {
		s.ssh.Close()
	}
	return err
}

// scope is the policy and the database of one call.
type scope struct {
	policy   *config.Policy
	database string // empty for a call that is about no one database
}

// serverScope starts a call that is about no one database.
func (s *Service) serverScope(ctx context.Context) (scope, error) {
	policy, err := s.policies.Current()
	if err != nil {
		return scope{}, err
	}
	server, err := s.db.Server(ctx, policy.Limits.QueryTimeout)
	return scope{policy: policy.On(dialect(server))}, err
}

func dialect(server mariadb.Server) config.Server {
	return config.Server{
		MySQL: !server.MariaDB, Version: server.Release(), FoldsCase: server.FoldsCase,
		ANSIQuotes: server.HasMode("ANSI_QUOTES"),
	}
}

func readView(server mariadb.Server, database, definition string) (tables []domain.Name, inert bool) {
	view := validators.ReadView(dialect(server), database, definition)
	return view.Tables, view.Inert
}

// scope starts a call in a database that the policy must allow. Empty means DB_NAME.
func (s *Service) scope(ctx context.Context, database string) (scope, error) {
	in, err := s.queryScope(ctx, database)
	if err != nil {
		return in, err
	}
	return in, in.policy.CheckDatabase(in.database)
}

// queryScope leaves a database that the caller names to the guard, which also opens information_schema.
func (s *Service) queryScope(ctx context.Context, database string) (scope, error) {
	in, err := s.serverScope(ctx)
	in.database = cmp.Or(database, s.settings.Name)
	if s.settings.LogName != "" { // Such a log may be shared with servers whose default database is another.
		mcplog.Note(ctx, "database", in.database)
	}
	if err == nil && database == "" && !in.policy.AllowsDatabase(in.database) {
		err = contracts.Errorf(contracts.Denied,
			"%w. The call names no database, so DB_NAME applied: pass an allowed one as the parameter database",
			in.policy.CheckDatabase(in.database))
	}
	return in, err
}

// call runs in the scope's database, under the query timeout.
func (in scope) call() mariadb.Call {
	return mariadb.Call{Database: in.database, Timeout: in.policy.Limits.QueryTimeout}
}

// reach lists what checked SQL names, for the connection that will run it.
func reach(tables, functions []domain.Name) mariadb.Reach {
	return mariadb.Reach{Tables: tables, Functions: functions}
}
