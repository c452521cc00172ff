package mariadb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/domain"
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
	wire     *wire
	id       uint64 // the server's, for KILL
	server   Server
	database string // the current one
	limits   limits // MySQL only: what the session's variables hold
	uses     int
	era      int64 // see storedCode.era
}

// Server says what is at the other end of a connection.
type Server struct {
	Version string
	MariaDB bool // else MySQL
	// FoldsCase is true when database and table names are not case-sensitive.
	FoldsCase bool
}

// connector opens connections with the session settings that the rest of the package relies on.
type connector struct {
	config   *mysql.Config
	readOnly bool
	latest   *atomic.Pointer[Server] // told what each new connection finds
}

func (c connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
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
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		socket.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return socket, err
	}
	inner, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := inner.Connect(ctx)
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
	rows, err := c.QueryContext(ctx, "SELECT CONNECTION_ID(), VERSION(), @@lower_case_table_names LIMIT 1", nil)
	if err != nil {
		return err
	}
	row := make([]driver.Value, 3)
	if err = rows.Next(row); err == nil {
		c.id, err = strconv.ParseUint(fmt.Sprint(row[0]), 10, 64)
		c.server.Version = fmt.Sprintf("%s", row[1])
		c.server.MariaDB = strings.Contains(c.server.Version, "MariaDB")
		c.server.FoldsCase = row[2] != int64(0)
	}
	if err = errors.Join(err, rows.Close()); err != nil {
		return err
	}
	own := ", cte_max_recursion_depth = 100000, information_schema_stats_expiry = 0"
	if c.server.MariaDB {
		own = ", max_recursive_iterations = 100000"
	}
	if err := c.exec(ctx, sessionSettings+own); err != nil || !readOnly {
		return err
	}
	return c.exec(ctx, "SET SESSION TRANSACTION READ ONLY")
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

// limits are what the server itself enforces on a caller's query.
type limits struct {
	rows    int // 0 is no limit
	timeout time.Duration
}

// confine returns the statement that runs a query read-only and within limits.
// MariaDB takes them with the query. MySQL keeps them in the session, so they are sent when they change.
func (c *connection) confine(ctx context.Context, query string, l limits) (string, error) {
	rows := everyRow
	if l.rows > 0 {
		rows = strconv.Itoa(l.rows)
	}
	if c.server.MariaDB {
		seconds := strconv.FormatFloat(l.timeout.Seconds(), 'f', -1, 64)
		return "SET STATEMENT tx_read_only=1,sql_select_limit=" + rows + ",max_statement_time=" + seconds + " FOR " + query, nil
	}
	if l != c.limits {
		if err := c.exec(ctx, fmt.Sprintf("SET SESSION sql_select_limit = %s, max_execution_time = %d", rows, l.timeout.Milliseconds())); err != nil {
			return "", err
		}
		c.limits = l
	}
	return query, nil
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
