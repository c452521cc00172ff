// Package mariadb runs mcp-db's statements on MariaDB or MySQL, and reads their catalogues.
package mariadb

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
)

// DB is the database server. It connects on first use.
type DB struct {
	settings dbpool.Settings
	config   *mysql.Config
	own      *sqlx.DB // for the statements that we write
	reads    *sqlx.DB // read-only, for callers' queries
	batch    *sqlx.DB // like own, but takes several statements at once
	server   atomic.Pointer[Server]
	tables   tableCache
	// floats holds the first table of each query whose latest result had a FLOAT. It is only a hint:
	// the next query of that table starts in the binary protocol, and so need not run twice.
	floats   sync.Map
	builtIn  sync.Map // of domain.Name: the functions that are known to be the server's own
	readView ViewReader
}

// Open prepares the pools without connecting.
func Open(settings dbpool.Settings, readView ViewReader) (*DB, error) {
	config, err := settings.DriverConfig()
	if err != nil {
		return nil, err
	}
	// Each call names its database, so a missing default one does not hide the others.
	config.DBName = ""
	db := &DB{settings: settings, config: config, readView: readView}
	batching := config.Clone()
	batching.MultiStatements = true
	var failures [3]error
	db.own, failures[0] = openPool(connector{config: config, latest: &db.server})
	db.reads, failures[1] = openPool(connector{config: config, latest: &db.server, readOnly: true}, dbpool.KeepOne)
	db.batch, failures[2] = openPool(connector{config: batching, latest: &db.server})
	return db, errors.Join(failures[:]...)
}

// Server says what the latest connection found. Only the first use connects.
func (db *DB) Server(ctx context.Context, timeout time.Duration) (Server, error) {
	if db.server.Load() == nil {
		// The connection stays in the pool for the read that is likely to follow.
		err := db.lend(ctx, db.reads, Call{Timeout: timeout}, true, func(context.Context, *Session) error {
			return nil
		})
		if err != nil {
			return Server{}, err
		}
	}
	return *db.server.Load(), nil
}

func openPool(c connector, options ...dbpool.Option) (*sqlx.DB, error) {
	pool, err := dbpool.Open(c.config, append(options, dbpool.WithConnector(c.connect))...)
	if err != nil {
		return nil, err
	}
	return pool.Unsafe(), nil // SHOW has more columns on some servers than on others
}

// Forget is called when a schema may have changed, so that no description from before is given out.
func (db *DB) Forget() { db.tables.distrust() }

// CloseIdle closes the connections that no call is using, with any locks that they hold.
func (db *DB) CloseIdle() { dbpool.CloseIdle(db.config) }

// Close closes the pools.
func (db *DB) Close() error {
	return errors.Join(db.own.Close(), db.reads.Close(), db.batch.Close())
}
