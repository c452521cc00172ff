package mcplog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

const tableName = "mcp_log"

// dialect is the SQL in which MariaDB and SQLite differ.
type dialect struct {
	create, insert, dayAgo, timestampText, unixTime string
}

// mariadb has no ENUM, on which some schema tools fail.
var mariadb = dialect{
	create: `CREATE TABLE IF NOT EXISTS %s (
		id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
		timestamp DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
		client_name VARCHAR(50) NOT NULL,
		request TEXT NOT NULL,
		status VARCHAR(10) NOT NULL,
		duration_ms INT NOT NULL DEFAULT 0,
		error_message TEXT,
		KEY mcp_log_timestamp (timestamp),
		KEY mcp_log_status (status)
	) DEFAULT CHARSET = utf8mb4`,
	// IGNORE keeps a row whose text an existing table's character set cannot hold.
	insert:        "INSERT IGNORE",
	dayAgo:        "NOW() - INTERVAL 1 DAY",
	timestampText: "timestamp",
	unixTime:      "FLOOR(UNIX_TIMESTAMP(timestamp))",
}

var sqlite = dialect{
	create: `CREATE TABLE IF NOT EXISTS mcp_log (
		id INTEGER PRIMARY KEY,
		timestamp DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
		client_name VARCHAR(50) NOT NULL,
		request TEXT NOT NULL,
		status TEXT NOT NULL,
		duration_ms INT NOT NULL DEFAULT 0,
		error_message TEXT
	);
	CREATE INDEX IF NOT EXISTS mcp_log_timestamp ON mcp_log (timestamp)`,
	insert:        "INSERT",
	dayAgo:        "datetime('now', '-1 day')",
	timestampText: "CAST(timestamp AS TEXT)",
	unixTime:      "unixepoch(timestamp)",
}

// Placement says where a missing mcp_log is created. An existing one is used wherever dbpool.Home finds it.
type Placement int

// The placements.
const (
	Apart   Placement = iota // in the database beside the application's
	Inside                   // in DB_NAME
	Nowhere                  // not at all, unless a LOG_DB_* variable is set
)

var (
	// errNoTable means that there is no table, so the local file is the log.
	errNoTable = errors.New("there is no mcp_log table")
	// errUnwanted is the errNoTable of the placement Nowhere, which is no fault.
	errUnwanted = fmt.Errorf("%w, and a read-only server creates none", errNoTable)
)

// table is mcp_log on a pool.
type table struct {
	dialect
	db *sqlx.DB
	// name is the table's name in SQL.
	name string
}

// locator finds or creates the table, and remembers where it is.
type locator struct {
	home    dbpool.Home
	creates bool

	mu       sync.Mutex
	database string
	// absentUntil spares a server that creates no table a look-up for each batch of rows.
	absentUntil time.Time
}

func (l *locator) locate(ctx context.Context, db *sqlx.DB, again bool) (table, error) {
	if db.DriverName() != "mysql" {
		var err error
		if again {
			_, err = db.ExecContext(ctx, sqlite.create)
		}
		return table{sqlite, db, tableName}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.database == "" || again {
		database, err := l.findOrCreate(ctx, db)
		if err != nil {
			return table{}, err
		}
		l.database = database
	}
	return table{mariadb, db, qualified(l.database)}, nil
}

func (l *locator) findOrCreate(ctx context.Context, db *sqlx.DB) (string, error) {
	if time.Now().Before(l.absentUntil) {
		return "", errUnwanted
	}
	database, err := l.home.Find(ctx, db, tableName)
	if err != nil || database != "" {
		return database, err
	}
	if !l.creates {
		l.absentUntil = time.Now().Add(time.Minute)
		return "", errUnwanted
	}
	database, err = l.home.Create(ctx, db, func(database string) string {
		return fmt.Sprintf(mariadb.create, qualified(database))
	})
	if dbpool.LacksPrivilege(err) {
		err = contracts.Errorf(contracts.Failed, "%w, and the account may not create one: %w", errNoTable, err)
	}
	return database, err
}

func qualified(database string) string { return dbpool.QuoteName(database) + "." + tableName }

// withTable runs use on the table. It looks for the table again if use finds it gone.
func (w *Writer) withTable(ctx context.Context, use func(table) error) error {
	db, err := w.database(ctx)
	if err != nil {
		return w.explain(err)
	}
	for _, again := range []bool{false, true} {
		var t table
		if t, err = w.locator.locate(ctx, db, again); err == nil {
			err = use(t)
		}
		if err == nil || dbpool.Number(err) != dbpool.ErrUnknownTable &&
			!strings.Contains(err.Error(), "no such table") {
			break
		}
	}
	return w.explain(err)
}

const insertColumns = " (timestamp, client_name, request, status, duration_ms, error_message) "

func (t table) add(ctx context.Context, client string, entries []Entry) error {
	args := make([]any, 0, 5*len(entries))
	for _, e := range entries {
		message := sql.NullString{String: e.Error, Valid: e.Error != ""}
		args = append(args, client, e.Request, string(e.Status), e.Duration.Milliseconds(), message)
	}
	rows := strings.Repeat(",(CURRENT_TIMESTAMP,?,?,?,?,?)", len(entries))[1:]
	_, err := t.db.ExecContext(ctx, t.insert+" INTO "+t.name+insertColumns+"VALUES "+rows, args...)
	return err
}

// Check says where rows go, and fails if that is the local file against the settings. It writes no row.
func (w *Writer) Check(ctx context.Context) (where string, err error) {
	err = w.withTable(ctx, func(t table) error {
		where = "writable, in " + strings.ReplaceAll(t.name, "`", "")
		_, err := t.db.ExecContext(ctx, "INSERT INTO "+t.name+insertColumns+
			"SELECT CURRENT_TIMESTAMP, '', '', 'success', 0, NULL FROM (SELECT 1) AS one WHERE 1 = 0")
		return err
	})
	if errors.Is(err, errUnwanted) {
		path, err := w.file.path()
		return "in " + path + ", since a read-only server creates no table unless a LOG_DB_* variable is set", err
	}
	return where, err
}
