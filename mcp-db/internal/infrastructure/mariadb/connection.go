package mariadb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// driverConn is all that database/sql and this package ask of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.SessionResetter
	driver.Validator
}

// connection is the driver's connection and what we know of its session.
type connection struct {
	driverConn
	wire       *wire
	id         uint64 // the server's, for KILL
	instance   string // see serverInstance
	server     Server
	database   string // the current one
	limits     limits // what the session's variables hold
	settings   string // the last that Session.Set sent
	uses       int
	generation int64 // see tableCache.generation
}

// Server says what is at the other end of a connection.
type Server struct {
	Version string
	MariaDB bool // else MySQL
	// FoldsCase is true when database and table names are not case-sensitive.
	FoldsCase bool
	// SQLMode is the server's own sql_mode, which applications get. Sessions here take only some of its flags.
	SQLMode string
}

// Release is the version as executable comments give it: 101106 for 10.11.6.
func (s Server) Release() (release int) {
	number, _, _ := strings.Cut(strings.TrimPrefix(s.Version, "5.5.5-"), "-")
	for part := range strings.SplitSeq(number, ".") {
		n, _ := strconv.Atoi(part)
		release = 100*release + n
	}
	return release
}

// HasMode reports whether the server's own sql_mode has a flag.
func (s Server) HasMode(flag string) bool {
	return slices.Contains(strings.Split(s.SQLMode, ","), flag)
}

// connector opens connections with the session settings that the rest of the package relies on.
type connector struct {
	config   *mysql.Config
	readOnly bool
	latest   *atomic.Pointer[Server] // told what each new connection finds
}

func (c connector) connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := conn.prepareSession(ctx, c.readOnly); err != nil {
		_ = conn.Close()
		return nil, err
	}
	server := conn.server
	c.latest.Store(&server)
	return conn, nil
}

func (c connector) dial(ctx context.Context) (*connection, error) {
	socket := &wire{allowance: math.MaxInt}
	config := c.config.Clone()
	dial := config.DialFunc
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket.Conn, err = dial(ctx, network, address)
		return socket, err
	}
	conn, err := dbpool.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return &connection{driverConn: conn.(driverConn), wire: socket}, nil
}

// sessionSettings are pinned because the server's defaults may differ, and replies, the parsing
// of definitions and errors, or the application's own queries would suffer: DDL that waits for a
// lock blocks everyone behind it.
const sessionSettings = "SET SESSION completion_type = 'NO_CHAIN', lock_wait_timeout = 5," +
	" sql_quote_show_create = 1, lc_messages = 'en_US', sql_select_limit = " + everyRow +
	", group_concat_max_len = 16777216"

// everyRow is the LIMIT that limits nothing.
const everyRow = "18446744073709551615"

func (c *connection) prepareSession(ctx context.Context, readOnly bool) error {
	row, err := dbpool.QueryRow(ctx, c,
		"SELECT VERSION(), @@lower_case_table_names, @@GLOBAL.sql_mode, "+serverInstance+" LIMIT 1")
	if err != nil {
		return err
	}
	if err := dbpool.CheckVersion(row[0]); err != nil {
		return err
	}
	c.server = Server{Version: row[0], MariaDB: dbpool.IsMariaDB(row[0]), FoldsCase: row[1] != "0", SQLMode: row[2]}
	c.instance = row[3]

	settings := sessionSettings + ", sql_mode = '" + c.server.sessionMode(readOnly) + "'"
	if c.server.MariaDB {
		settings += ", max_recursive_iterations = 100000"
	} else {
		settings += ", cte_max_recursion_depth = 100000, information_schema_stats_expiry = 0"
	}
	if err := c.exec(ctx, settings); err != nil {
		return err
	}
	if c.id, err = c.ownID(ctx); err != nil || !readOnly {
		return err
	}
	return c.exec(ctx, "SET SESSION TRANSACTION READ ONLY")
}

// sessionMode is the sql_mode that a session starts with. Writes keep the server's rules against zero dates.
// Reads do without them, so that they can look for such dates.
func (s Server) sessionMode(readOnly bool) string {
	mode := dbpool.SQLMode
	if s.HasMode("PIPES_AS_CONCAT") { // ANSI_QUOTES is followed by the guard, which sends such names in backticks
		mode += ",PIPES_AS_CONCAT"
	}
	for _, flag := range []string{"NO_ZERO_DATE", "NO_ZERO_IN_DATE"} {
		if s.HasMode(flag) && !readOnly {
			mode += "," + flag
		}
	}
	return mode
}

func (c *connection) exec(ctx context.Context, statement string) error {
	_, err := c.ExecContext(ctx, statement, nil)
	return err
}

func (c *connection) use(ctx context.Context, database string) error {
	if database == "" || database == c.database {
		return nil
	}
	if err := c.exec(ctx, "USE "+domain.QuoteName(database)); err != nil {
		return err
	}
	c.database = database
	return nil
}

// limits are what the server itself enforces on a caller's query. The zero value limits nothing.
type limits struct {
	rows    int
	timeout time.Duration
}

// limit puts limits into the session, where they stay. A run of like queries so pays for them once.
func (c *connection) limit(ctx context.Context, l limits) error {
	if l == c.limits {
		return nil
	}
	rows, timeout := everyRow, fmt.Sprint("max_execution_time = ", l.timeout.Milliseconds())
	if l.rows > 0 {
		rows = strconv.Itoa(l.rows)
	}
	if c.server.MariaDB {
		timeout = fmt.Sprintf("max_statement_time = %.3f", l.timeout.Seconds())
	}
	err := c.exec(ctx, "SET SESSION sql_select_limit = "+rows+", "+timeout)
	if err == nil {
		c.limits = l
	}
	return err
}

// confine sets the limits, and returns the statement that runs a query read-only. On MariaDB that holds even in a
// session that is writable, or that stored code has made so.
func (c *connection) confine(ctx context.Context, query string, l limits) (string, error) {
	if c.server.MariaDB {
		query = "SET STATEMENT tx_read_only=1 FOR " + query
	}
	return query, c.limit(ctx, l)
}

// wire is a connection's socket. It can refuse to read past an allowance, which is the only way to
// keep the driver from buffering a whole row, however large.
type wire struct {
	net.Conn
	allowance int
}

var errAllowanceSpent = errors.New("a row is larger than its allowance")

func (w *wire) Read(p []byte) (int, error) {
	if w.spent() {
		return 0, errAllowanceSpent
	}
	n, err := w.Conn.Read(p[:min(len(p), w.allowance)])
	w.allowance -= n
	return n, err
}

func (w *wire) spent() bool { return w.allowance <= 0 }

// SyscallConn lets the driver notice, without a round trip, that an idle connection was closed.
func (w *wire) SyscallConn() (syscall.RawConn, error) {
	return w.Conn.(syscall.Conn).SyscallConn()
}
