package repository

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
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
const foldSQL = "CONVERT(LOWER(UPPER(CONVERT(%s USING utf8mb4) COLLATE utf8mb4_unicode_520_ci)) USING utf8mb4) COLLATE utf8mb4_bin"

func mysqlDialect() *dialect {
	return &dialect{
		contains: "INSTR(CAST(" + foldSQL + " AS BINARY), CAST(? AS BINARY)) > 0",
		hasTitle: "t.title = ?",
		equals:   foldSQL + " = ?",
		hasLabel: "(JSON_VALID(t.labels) AND JSON_CONTAINS(" + fmt.Sprintf(foldSQL, "t.labels") + ", JSON_QUOTE(?)))",

		fromUnixTime: "FROM_UNIXTIME(?)",
		// MySQL would answer from a cache that is a day old. MariaDB skips the comment.
		highestID: `/*!80000 SET information_schema_stats_expiry = 0 */ /*M! DO 0 */;
			SELECT COALESCE(auto_increment, 1) - 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?`,
		namesItsType: "LOWER(a.assignee) = CONVERT(a.assignee_type USING utf8mb4) COLLATE utf8mb4_bin",
		catalogue:    foreign.MySQL,
	}
}

// migrationTimeout allows for copying a large adopted table.
const migrationTimeout = 10 * time.Minute

type mysqlEngine struct {
	settings dbpool.Settings
	config   *mysql.Config
	db       *sqlx.DB
	clauses  *dialect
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
	config.Params["sql_quote_show_create"] = "1"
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
	const needsRowLogging = 1665
	if dbpool.Number(err) == needsRowLogging {
		return contracts.Errorf(contracts.Unavailable, "the database at %s has binlog_format=STATEMENT, which cannot log the READ COMMITTED transactions "+
			"of mcp-tasks, so nothing was changed; set it to MIXED or ROW", e.settings.Address())
	}
	return e.settings.Explain(err)
}

func (e *mysqlEngine) prepare(ctx context.Context) error {
	config := e.config.Clone()
	config.ReadTimeout = migrationTimeout
	config.Params = maps.Clone(config.Params)
	config.Params["wait_timeout"], config.Params["lock_wait_timeout"] = seconds(migrationTimeout), seconds(e.config.ReadTimeout)
	patient, err := dbpool.Open(config)
	if err != nil {
		return err
	}
	defer func() { _ = patient.Close() }()
	return migrate(ctx, e.db, migration{
		dialect: goose.DialectMySQL, folder: "mysql", patient: patient,
		countTables: "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?",
		lock:        func(ctx context.Context) (func(), error) { return e.lock(ctx, patient) },
		first:       func(ctx context.Context) error { return foreign.Recognize(ctx, patient) },
		code: []*goose.Migration{
			goose.NewGoMigration(2, &goose.GoFunc{RunDB: foreign.Adopt}, nil),
			goose.NewGoMigration(4, &goose.GoFunc{RunDB: foreign.Extend}, nil),
			upgradeMigration(e.dialect()),
		},
	})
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
		err = contracts.Errorf(contracts.Unavailable, "another process is still updating the task tables of %s; try again shortly", e.settings.Name)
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

func (e *mysqlEngine) begin(ctx context.Context, project string, write bool) (session, error) {
	conn, err := e.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	session := &mysqlSession{ctx: ctx, engine: e, conn: conn, write: write}
	if !write {
		return session, session.send("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION READ ONLY", nil)
	}
	// The project's lock gives the isolation. Gap locks would only make projects deadlock each other.
	return session, session.send(`SET TRANSACTION ISOLATION LEVEL READ COMMITTED; START TRANSACTION;
		INSERT INTO mcp_task_projects (project) VALUES (?) ON DUPLICATE KEY UPDATE project = project`, []any{project})
}

func (e *mysqlEngine) translate(query string) string {
	if known, ok := e.translated.Load(query); ok {
		return known.(string)
	}
	translated := regexp.MustCompile(`INDEXED BY (\w+)`).ReplaceAllString(query, "FORCE INDEX ($1)")
	translated = regexp.MustCompile(`(\S+) COLLATE BINARY`).
		ReplaceAllString(translated, "CONVERT($1 USING utf8mb4) COLLATE utf8mb4_bin")
	translated = strings.NewReplacer(
		"CROSS JOIN", "STRAIGHT_JOIN", "NOT INDEXED", "FORCE INDEX (PRIMARY)", "AS INTEGER)", "AS SIGNED)",
	).Replace(translated)
	e.translated.Store(query, translated)
	return translated
}

// batchBytes is how much is put off before it is sent anyway.
const batchBytes = 256 << 10

// mysqlSession saves round trips: statements whose effect nobody waits for travel
// with the next one that somebody does, BEGIN and the writes before COMMIT included.
// The server stops at the first statement that fails.
type mysqlSession struct {
	ctx    context.Context
	engine *mysqlEngine
	conn   *sqlx.Conn
	write  bool

	statements []string
	args       []any
	size       int
	started    bool
	ended      bool
}

func (s *mysqlSession) add(query string, args []any) (err error) {
	query = s.engine.translate(query)
	if strings.Contains(query, "IN (?)") {
		if query, args, err = sqlx.In(query, args...); err != nil {
			return err
		}
	}
	s.statements, s.args, s.size = append(s.statements, query), append(s.args, args...), s.size+len(query)
	for _, arg := range args {
		s.size += sizeOf(arg)
	}
	return nil
}

func sizeOf(arg any) int {
	switch arg := arg.(type) {
	case string:
		return len(arg)
	case []byte:
		return len(arg)
	case *string:
		if arg != nil {
			return len(*arg)
		}
	}
	return len("9223372036854775807")
}

// take empties the batch.
func (s *mysqlSession) take() (string, []any) {
	batch, args := strings.Join(s.statements, ";\n"), s.args
	s.statements, s.args, s.size, s.started = s.statements[:0], nil, 0, true
	return batch, args
}

func (s *mysqlSession) query(query string, args []any) (*sqlx.Rows, error) {
	if err := s.add(query, args); err != nil {
		return nil, err
	}
	batch, args := s.take()
	return s.conn.QueryxContext(s.ctx, batch, args...)
}

func (s *mysqlSession) run(query string, args []any) (id int64, err error) {
	if err := s.add(query, args); err != nil {
		return 0, err
	}
	batch, args := s.take()
	return generatedID(s.conn.ExecContext(s.ctx, batch, args...))
}

func (s *mysqlSession) send(query string, args []any) error {
	if err := s.add(query, args); err != nil || s.size < batchBytes {
		return err
	}
	return s.flush()
}

func (s *mysqlSession) flush() error {
	if len(s.statements) == 0 {
		return nil
	}
	batch, args := s.take()
	_, err := s.conn.ExecContext(s.ctx, batch, args...)
	return err
}

// Errors with which the server may answer a COMMIT that took effect.
const errDuringCommit, errInterrupted = 1180, 1317

func (s *mysqlSession) commit() error {
	if !s.write {
		return nil
	}
	s.statements = append(s.statements, "COMMIT")
	batch, args := s.take()
	// Abandoning a commit on its way would make its outcome unknown for no gain.
	_, err := s.conn.ExecContext(context.WithoutCancel(s.ctx), batch, args...)
	if s.ended = err == nil; s.ended {
		return nil
	}
	number := dbpool.Number(err)
	neverSent := errors.Is(err, driver.ErrBadConn)
	refused := number != 0 && !dbpool.IsConnectionLost(err) && !slices.Contains([]uint16{errDuringCommit, errInterrupted}, number)
	if neverSent || refused {
		return err
	}
	return outcomeUnknown(err)
}

// rollback lets the caller of a read go on, since nothing depends on how that ends.
func (s *mysqlSession) rollback() {
	if s.write {
		s.end()
	} else {
		go s.end()
	}
}

func (s *mysqlSession) end() {
	if s.started && !s.ended {
		if _, err := s.conn.ExecContext(context.WithoutCancel(s.ctx), "ROLLBACK"); err != nil {
			discard(s.conn)
		}
	}
	_ = s.conn.Close()
}
