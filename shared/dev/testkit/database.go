package testkit

import (
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
)

// Database is one database on a private server.
type Database struct {
	Name   string
	DB     *sqlx.DB // as AdminUser; takes several statements at once
	Server *Server
}

// CreateDatabase creates an empty utf8mb4 database.
func (s *Server) CreateDatabase(name string) (*Database, error) {
	if _, err := s.Admin.Exec("CREATE DATABASE " + dbpool.QuoteName(name) + " CHARACTER SET utf8mb4"); err != nil {
		return nil, err
	}
	db, err := OpenScripts(s.Settings(name))
	return &Database{Name: name, DB: db, Server: s}, err
}

var databaseCount atomic.Int64

// NewDatabase gives the test a database of its own on the server that the package's tests share.
func NewDatabase(t testing.TB) *Database {
	t.Helper()
	return SharedServer(t).NewDatabase(t)
}

// NewDatabase gives the test a database of its own on this server.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	database, err := s.CreateDatabase(fmt.Sprintf("test%d", databaseCount.Add(1)))
	Must(t, err)
	t.Cleanup(func() { _ = database.DB.Close() })
	return database
}

// NewServer gives the test a server of its own, which it may kill or configure with flags.
func NewServer(t testing.TB, flags ...string) *Server {
	t.Helper()
	server, err := StartServer(flags...)
	Must(t, err)
	t.Cleanup(server.Close)
	return server
}

// Settings reach the database over TCP as AdminUser.
func (d *Database) Settings() dbpool.Settings { return d.Server.Settings(d.Name) }

// Env returns the DB_* variables for a binary, then extra. Where a name repeats, the later value wins.
func (d *Database) Env(extra ...string) []string {
	return slices.Concat([]string{
		"DB_HOST=127.0.0.1", "DB_PORT=" + strconv.Itoa(int(d.Server.Port)),
		"DB_USER=" + AdminUser, "DB_PASSWORD=" + d.Server.Password, "DB_NAME=" + d.Name,
	}, extra)
}

// Own names one of mcp-db's own tables, such as mcp_log, in the database beside this one.
func (d *Database) Own(table string) string {
	return dbpool.QuoteName(dbpool.OwnDatabase(d.Name)) + "." + table
}

// Exec runs one or more statements.
func (d *Database) Exec(t testing.TB, statements string, args ...any) {
	t.Helper()
	if _, err := d.DB.Exec(statements, args...); err != nil {
		t.Fatalf("%v\nin: %.500s", err, statements)
	}
}

// Value returns the one value that a query selects.
func Value[T any](t testing.TB, db *sqlx.DB, query string, args ...any) T {
	t.Helper()
	var value T
	if err := db.Get(&value, query, args...); err != nil {
		t.Fatalf("%v\nin: %.500s", err, query)
	}
	return value
}
