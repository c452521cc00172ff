package repository

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// foldSQL does to %s what domain.Fold does. The comparison that follows is of
// bytes, because collations equate letters with and without accents, and all emoji.
const foldSQL = "CONVERT(LOWER(UPPER(CONVERT(%s USING utf8mb4) COLLATE utf8mb4_unicode_520_ci)) " +
	"USING utf8mb4) COLLATE utf8mb4_bin"

func mysqlDialect() *dialect {
	return &dialect{
		match:    matchInMySQL,
		hasTitle: "t.title = ?",
		equals:   foldSQL + " = ?",
		hasLabel: "(JSON_VALID(t.labels) AND JSON_CONTAINS(" +
			fmt.Sprintf(foldSQL, "t.labels") + ", JSON_QUOTE(?)))",

		// MySQL would answer from a cache that is a day old. MariaDB skips the comment.
		freshCounters: "/*!80000 SET information_schema_stats_expiry = 0 */ /*M! DO 0 */",
		highestID: `SELECT COALESCE(auto_increment, 1) - 1 FROM information_schema.tables
			WHERE table_schema = DATABASE() AND table_name = ?`,
		watchedButGone: "SELECT waits_on FROM (SELECT DISTINCT waits_on" + watchingTasks + ") watched " +
			"WHERE waits_on NOT IN (" + awaitedIDs + ")",
		// An adopted table may allow any. Grouped like this, the query skips from one to the next.
		statuses:     "SELECT status FROM tasks INDEXED BY mcp_queue WHERE project = ? GROUP BY project, status",
		namesItsType: "LOWER(a.assignee) = CONVERT(a.assignee_type USING utf8mb4) COLLATE utf8mb4_bin",
		catalogue:    foreign.MySQL,
	}
}

const (
	// migrationTimeout allows for copying a large adopted table.
	migrationTimeout = 10 * time.Minute
	migrationPause   = 100 * time.Millisecond
)

type mysqlEngine struct {
	settings dbpool.Settings
	config   *mysql.Config
	db       *sqlx.DB
	clauses  *dialect
	// clustered is set on a node of a Galera cluster.
	clustered bool
	// translated holds the server's spelling of each query.
	translated sync.Map
}

// OpenServer gives a project's store in MariaDB or MySQL. No wait for the server exceeds timeout.
func OpenServer(settings dbpool.Settings, project string, timeout time.Duration) (*Store, error) {
	config, err := settings.DriverConfig()
	if err != nil {
		return nil, err
	}
	config.MultiStatements, config.ClientFoundRows = true, true
	config.ReadTimeout, config.WriteTimeout = timeout, timeout
	// A process that is frozen or cut off in a transaction holds its project's lock until
	// the server drops the connection, which must happen before the others give up.
	silence := max(timeout/2, 5*time.Second)
	config.Params["wait_timeout"] = seconds(silence)
	config.Params["innodb_lock_wait_timeout"] = seconds(timeout / 4)
	// A server-wide cap on rows would silently cut a backup short.
	config.Params["sql_select_limit"], config.Params["sql_big_selects"] = "18446744073709551615", "1"
	config.Params["sql_quote_show_create"], config.Params["group_concat_max_len"] = "1", "1073741824"
	db, err := dbpool.Open(config, dbpool.KeepOne)
	if err != nil {
		return nil, err
	}
	db.SetConnMaxIdleTime(silence - 2*time.Second)
	engine := &mysqlEngine{settings: settings, config: config, db: db, clauses: mysqlDialect()}
	description := fmt.Sprintf("MariaDB/MySQL database %s at %s", settings.Name, settings.Address())
	return newStore(engine, &clock{server: db}, project, description, timeout), nil
}

func seconds(d time.Duration) string { return fmt.Sprint(max(1, int(d.Seconds()))) }

func (e *mysqlEngine) dialect() *dialect { return e.clauses }

func (e *mysqlEngine) close() error { return e.db.Close() }

func (e *mysqlEngine) contended(err error) bool {
	number := dbpool.Number(err)
	return number == dbpool.ErrDeadlock || number == dbpool.ErrLockWaitTimeout
}

func (e *mysqlEngine) explain(err error) error {
	const needsRowLogging, nodeNotReady = 1665, 1047
	switch dbpool.Number(err) {
	case needsRowLogging:
		return contracts.Errorf(contracts.Unavailable, "the database at %s has binlog_format=STATEMENT, which cannot "+
			"log the READ COMMITTED transactions of mcp-tasks, so nothing was changed; set it to MIXED or ROW",
			e.settings.Address())
	case nodeNotReady:
		return contracts.Errorf(contracts.Unavailable, "the database at %s is not part of a working cluster now (%w), "+
			"so nothing was changed; try again shortly, or use another node", e.settings.Address(), err)
	}
	return e.settings.Explain(err)
}

// awaitCluster makes each transaction of a Galera node wait until the node has applied all that the others committed.
const awaitCluster = "SET SESSION wsrep_sync_wait = 1"

func (e *mysqlEngine) prepare(ctx context.Context, upgrade *goose.Migration) error {
	var wsrep []struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	if err := e.db.SelectContext(ctx, &wsrep, "SHOW GLOBAL VARIABLES LIKE 'wsrep_on'"); err != nil {
		return err
	}
	e.clustered = len(wsrep) > 0 && wsrep[0].Value == "ON"
	var version string
	if err := e.db.GetContext(ctx, &version, "SELECT VERSION()"); err != nil {
		return err
	}
	if dbpool.IsMariaDB(version) {
		e.clauses.match = matchInMariaDB
		// This takes a third less time, but MySQL has EXCEPT only from 8.0.31.
		e.clauses.watchedButGone = "SELECT waits_on" + watchingTasks + " EXCEPT " + awaitedIDs

	}

	config := e.config.Clone()
	config.ReadTimeout = migrationTimeout
	config.Params = maps.Clone(config.Params)
	config.Params["wait_timeout"] = seconds(migrationTimeout)
	config.Params["lock_wait_timeout"] = seconds(e.config.ReadTimeout)
	if e.clustered {
		config.Params["wsrep_sync_wait"] = "15" // for SHOW and INSERT too
	}
	patient, err := dbpool.Open(config)
	if err != nil {
		return err
	}
	defer func() { _ = patient.Close() }()
	steps := migration{
		dialect: goose.DialectMySQL, folder: "mysql", patient: patient,
		countTables: "SELECT COUNT(*) FROM information_schema.tables " +
			"WHERE table_schema = DATABASE() AND table_name = ?",
		lock:  func(ctx context.Context) (func(), error) { return e.lock(ctx, patient) },
		first: func(ctx context.Context) error { return foreign.Recognize(ctx, patient) },
		code: []*goose.Migration{
			goose.NewGoMigration(2, &goose.GoFunc{RunDB: foreign.Adopt}, nil),
			// A store of the first schema has had step 2, when it added less.
			goose.NewGoMigration(4, &goose.GoFunc{RunDB: foreign.Adopt}, nil),
			upgrade,
		},
	}
	if !e.clustered {
		return migrate(ctx, e.db, steps)
	}
	// The lock holds on one node only. Every step can be repeated, so one that met another node's is tried again.
	for deadline := time.Now().Add(e.config.ReadTimeout); ; time.Sleep(migrationPause) {
		err := migrate(ctx, patient, steps)
		if !mayHaveMetOtherMigration(err) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// mayHaveMetOtherMigration reports whether trying again can help. Meeting another node's steps shows in many ways, from
// a column that exists to a version table that is still empty, so only errors with a known other cause are final.
func mayHaveMetOtherMigration(err error) bool {
	_, refused := errors.AsType[*contracts.Error](err)
	return err != nil && !refused && !dbpool.LacksPrivilege(err) && !dbpool.IsConnectionLost(err)
}

// lock takes a named lock, which the server releases if the process dies.
func (e *mysqlEngine) lock(ctx context.Context, db *sqlx.DB) (unlock func(), err error) {
	conn, err := db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	var granted bool
	err = conn.GetContext(ctx, &granted,
		"SELECT COALESCE(GET_LOCK(LEFT(CONCAT('mcp-tasks:', DATABASE()), 64), ?), 0)", e.config.ReadTimeout.Seconds())
	if err == nil && !granted {
		err = contracts.Errorf(contracts.Unavailable,
			"another process is still updating the task tables of %s; try again shortly", e.settings.Name)
	}
	if err != nil {
		discard(conn)
		return nil, err
	}
	return func() { discard(conn) }, nil
}

// discard closes a connection instead of returning it to its pool. The server then ends its transaction and its locks.
func discard(conn *sqlx.Conn) {
	_ = conn.Raw(func(any) error { return driver.ErrBadConn })
}

func (e *mysqlEngine) begin(ctx context.Context, project string, mode access) (session, error) {
	conn, err := e.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	session := &mysqlSession{ctx: ctx, engine: e, conn: conn, mode: mode}
	if e.clustered {
		session.put(awaitCluster)
	}
	switch mode {
	case glancing:
		return session, nil
	case reading:
		return session, session.send(
			"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION READ ONLY", nil)
	}
	// The lock on the project's row gives the isolation. Gap locks would only make projects deadlock each other.
	err = session.send(readCommitted+"; START TRANSACTION", nil)
	if err == nil {
		// The row must really change: a cluster's locks are local to a node, and it finds a conflict only between
		// transactions that changed the same row. The loser gets a deadlock error, and is run again.
		err = session.send("INSERT INTO mcp_task_projects (project) VALUES (?) "+
			"ON DUPLICATE KEY UPDATE writes = writes + 1", []any{project})
	}
	if err != nil {
		session.end()
		return nil, err
	}
	return session, nil
}

func (e *mysqlEngine) translate(query string) string {
	if known, ok := e.translated.Load(query); ok {
		return known.(string)
	}
	translated := regexp.MustCompile(`INDEXED BY (\w+)`).ReplaceAllString(query, "FORCE INDEX ($1)")
	translated = regexp.MustCompile(`([\w.]+) COLLATE BINARY`).
		ReplaceAllString(translated, "CONVERT($1 USING utf8mb4) COLLATE utf8mb4_bin")
	translated = strings.NewReplacer(
		"CROSS JOIN", "STRAIGHT_JOIN", "NOT INDEXED", "FORCE INDEX (PRIMARY)", "AS INTEGER)", "AS SIGNED)",
	).Replace(translated)
	e.translated.Store(query, translated)
	return translated
}
