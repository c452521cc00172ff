package mcplog

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
)

// dialect is the SQL in which MariaDB and SQLite differ.
type dialect struct {
	create, insert, dayAgo, timestampText string
}

var mariadb = dialect{
	create: `CREATE TABLE IF NOT EXISTS mcp_log (
		id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
		timestamp DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP,
		client_name VARCHAR(50) NOT NULL,
		request TEXT NOT NULL,
		status ENUM('success', 'error', 'denied') NOT NULL,
		duration_ms INT NOT NULL DEFAULT 0,
		error_message TEXT,
		KEY mcp_log_timestamp (timestamp),
		KEY mcp_log_status (status)
	) DEFAULT CHARSET = utf8mb4`,
	// IGNORE keeps a row whose text an existing table's character set cannot hold.
	insert:        "INSERT IGNORE",
	dayAgo:        "NOW() - INTERVAL 1 DAY",
	timestampText: "timestamp",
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
}

func dialectOf(db *sqlx.DB) dialect {
	if db.DriverName() == "mysql" {
		return mariadb
	}
	return sqlite
}

// withTable runs use, and creates the table only if use finds it missing, so an existing table needs no CREATE right.
func (w *Writer) withTable(ctx context.Context, use func(*sqlx.DB) error) error {
	db, err := w.database(ctx)
	if err != nil {
		return err
	}
	err = use(db)
	if err != nil && (dbpool.Number(err) == dbpool.ErrUnknownTable || strings.Contains(err.Error(), "no such table")) {
		if _, err = db.ExecContext(ctx, dialectOf(db).create); err == nil {
			err = use(db)
		}
	}
	return w.explain(err)
}

const insertColumns = " INTO mcp_log (timestamp, client_name, request, status, duration_ms, error_message) "

func insert(ctx context.Context, db *sqlx.DB, client string, entries []Entry) error {
	args := make([]any, 0, 5*len(entries))
	for _, e := range entries {
		args = append(args, client, e.Request, string(e.Status), e.Duration.Milliseconds(), sql.NullString{String: e.Error, Valid: e.Error != ""})
	}
	rows := strings.Repeat(",(CURRENT_TIMESTAMP,?,?,?,?,?)", len(entries))[1:]
	_, err := db.ExecContext(ctx, dialectOf(db).insert+insertColumns+"VALUES "+rows, args...)
	return err
}

// Check reports whether rows can be written, without writing one.
func (w *Writer) Check(ctx context.Context) error {
	return w.withTable(ctx, func(db *sqlx.DB) error {
		_, err := db.ExecContext(ctx, "INSERT"+insertColumns+"SELECT CURRENT_TIMESTAMP, '', '', 'success', 0, NULL FROM (SELECT 1) AS one WHERE 1 = 0")
		return err
	})
}
