package dbpool

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

const (
	// MaxConnections bounds one pool. Further calls wait for a connection of it.
	MaxConnections = 16
	// idleTime is how long an unused connection stays open, and keptTime how long the one of KeepOne does.
	// keptTime is below the default timeouts, so that a process that waits for that connection gets it in time.
	idleTime = time.Second
	keptTime = 15 * time.Second
)

// Option adjusts a pool.
type Option func(*pool)

// KeepOne keeps one idle connection between calls, which saves the next call a login.
// Give it to one pool of a process: the one that most calls use.
func KeepOne(p *pool) { p.keepsOne = true }

// WithConnector has the pool open its connections with connect, which must refuse old servers as CheckVersion does.
func WithConnector(connect func(context.Context) (driver.Conn, error)) Option {
	return func(p *pool) { p.connect = connect }
}

// pool is the driver.Connector of one sql.DB.
type pool struct {
	db       *sql.DB
	account  *account
	connect  func(context.Context) (driver.Conn, error)
	keepsOne bool
	trimming atomic.Bool
}

// Open returns a pool that connects on first use, so a database that is down does not stop the start.
// Its idle connections close within two seconds. When the server has no room for another, callers queue.
func Open(config *mysql.Config, options ...Option) (*sqlx.DB, error) {
	if _, err := mysql.NewConnector(config); err != nil {
		return nil, err
	}
	p := &pool{account: accountOf(config), connect: connectToSupported(config)}
	for _, option := range options {
		option(p)
	}
	p.db = sql.OpenDB(p)
	p.db.SetMaxOpenConns(MaxConnections)
	p.db.SetConnMaxIdleTime(idleTime)
	if p.keepsOne {
		p.db.SetConnMaxIdleTime(keptTime)
	}
	p.account.add(p)
	return sqlx.NewDb(p.db, "mysql"), nil
}

func (p *pool) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (p *pool) Connect(ctx context.Context) (driver.Conn, error) {
	if p.keepsOne && p.trimming.CompareAndSwap(false, true) {
		time.AfterFunc(idleTime, p.trim)
	}
	return p.account.connect(ctx, p.connect)
}

// Close is called by sql.DB.Close.
func (p *pool) Close() error {
	p.account.remove(p)
	return nil
}

// trim closes the idle connections beyond the kept one, and comes again while there may be more.
func (p *pool) trim() {
	p.trimming.Store(false)
	p.account.closeIdle(p, 1)
	if p.db.Stats().OpenConnections > 1 && p.trimming.CompareAndSwap(false, true) {
		time.AfterFunc(idleTime, p.trim)
	}
}

// CloseIdle closes the idle connections of every pool that uses the account of config.
func CloseIdle(config *mysql.Config) {
	accountOf(config).crowd()()
}

// Connect opens one connection outside any pool and queue.
func Connect(ctx context.Context, config *mysql.Config) (driver.Conn, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	conn, err := connector.Connect(ctx)
	if err != nil && failedInTLS(err) {
		return nil, handshakeError{err}
	}
	return conn, err
}

// connectToSupported returns a function that connects, and asks for the server's version until that has passed once.
func connectToSupported(config *mysql.Config) func(context.Context) (driver.Conn, error) {
	var supported atomic.Bool
	return func(ctx context.Context) (driver.Conn, error) {
		conn, err := Connect(ctx, config)
		if err != nil || supported.Load() {
			return conn, err
		}
		row, err := QueryRow(ctx, conn.(driver.QueryerContext), "SELECT VERSION() LIMIT 1")
		if err == nil {
			err = CheckVersion(row[0])
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		supported.Store(true)
		return conn, nil
	}
}

// QueryRow returns the first row of a query as text, on a connection that no pool has yet.
func QueryRow(ctx context.Context, conn driver.QueryerContext, query string) ([]string, error) {
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	row := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(row); err != nil {
		return nil, err
	}
	texts := make([]string, len(row))
	for i, value := range row {
		if text, isText := value.([]byte); isText {
			value = string(text)
		}
		texts[i] = fmt.Sprint(value)
	}
	return texts, nil
}

// QuoteName quotes any identifier for MariaDB, MySQL and SQLite.
func QuoteName(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}
