package repository

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/datadir"
	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
)

var sqliteDialect = dialect{
	match:    matchInSQLite,
	hasTitle: "t.title = ? COLLATE NOCASE",
	equals:   "fold(%s) = ?",
	hasLabel: "EXISTS (SELECT 1 FROM json_each(CASE WHEN json_valid(t.labels) THEN t.labels END) " +
		"WHERE fold(value) = ?)",
	statuses:     `SELECT value FROM json_each('["pending", "in_progress", "failed", "cancelled"]') WHERE ? <> ''`,
	highestID:    "SELECT seq FROM sqlite_sequence WHERE name = ?",
	namesItsType: "fold(a.assignee) = a.assignee_type",
	catalogue:    foreign.SQLite,
}

var configureDriver = sync.OnceFunc(func() {
	// It is as durable as fsync and faster. The error says that this system has no choice.
	_, _ = sqlite.Fdatasync(true)
	// SQLite's own lower() knows only ASCII.
	sqlite.MustRegisterDeterministicScalarFunction("fold", 1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			text, _ := args[0].(string)
			return domain.Fold(text), nil
		})
	// contains_folded(part, text...) reads every text in a search, so it copies none in or out.
	sqlite.MustRegisterFunction("contains_folded", &sqlite.FunctionImpl{
		NArgs: -1, Deterministic: true, VolatileArgs: true,
		Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			part, _ := args[0].(string)
			return slices.ContainsFunc(args[1:], func(value driver.Value) bool {
				text, _ := value.(string)
				return text != "" && domain.ContainsFolded(text, part)
			}), nil
		},
	})
})

type sqliteEngine struct {
	dir     datadir.Dir
	timeout time.Duration
	db, log *sqlx.DB
	// file is the database that was opened, to notice its removal.
	file fs.FileInfo
	// statements holds a *sqlx.Stmt by query, since preparing costs more than running.
	statements sync.Map
}

// OpenEmbedded gives a project's store in the SQLite file of a data folder. Both are made at first use.
func OpenEmbedded(dir datadir.Dir, project string, timeout time.Duration) (*Store, error) {
	configureDriver()
	// SQLite's pauses for a lock grow to 100 ms, which starves a process that has waited long.
	// So it gives up early, and the store starts over with short pauses.
	// Without temp_store, every statement of a long transaction writes its undo pages to a temporary file.
	db, err := openSQLite(dir.Database(), 8*time.Millisecond,
		"_synchronous=FULL&_foreign_keys=1&_txlock=immediate&_pragma=temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(maxReaders + 2)
	// The log's commits do not wait for the disk, so they hold the write lock only briefly.
	log, err := openSQLite(dir.Database(), timeout, "mode=rw&_synchronous=NORMAL&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	engine := &sqliteEngine{dir: dir, timeout: timeout, db: db, log: log}
	return newStore(engine, &clock{}, project, "embedded SQLite file "+dir.Database(), timeout), nil
}

func openSQLite(path string, patience time.Duration, options string) (*sqlx.DB, error) {
	location := url.URL{Path: filepath.ToSlash(path)}
	return sqlx.Open("sqlite",
		fmt.Sprintf("file:%s?_busy_timeout=%d&%s", location.EscapedPath(), patience.Milliseconds(), options))
}

func (e *sqliteEngine) dialect() *dialect { return &sqliteDialect }

func (e *sqliteEngine) close() error { return errors.Join(e.log.Close(), e.db.Close()) }

func (e *sqliteEngine) prepare(ctx context.Context, upgrade *goose.Migration) error {
	// SQLite would create the file readable by all. Its journal files copy this one's mode.
	if err := e.dir.Touch(e.dir.Database()); err != nil {
		return err
	}
	var err error
	if e.file, err = os.Stat(e.dir.Database()); err != nil {
		return err
	}
	db, err := openSQLite(e.dir.Database(), e.timeout, "_synchronous=FULL&_txlock=immediate")
	if err != nil {
		return err
	}
	// The pool connects before this one closes: the last connection to close rewrites the file.
	defer func() { _ = db.Close() }()
	err = migrate(ctx, db, migration{
		dialect: goose.DialectSQLite3, folder: "sqlite", lock: e.lock,
		code:        []*goose.Migration{upgrade},
		countTables: "SELECT COUNT(*) FROM sqlite_schema WHERE name = ?",
		first:       func(ctx context.Context) error { return e.initialize(ctx, db) },
	})
	if err != nil {
		return err
	}
	if err := e.db.PingContext(ctx); err != nil && !e.contended(err) {
		return err
	}
	return nil
}

// initialize checks that a file without our version table is empty of tasks, and lets readers work beside a writer.
func (e *sqliteEngine) initialize(ctx context.Context, db *sqlx.DB) error {
	var tables int
	if err := db.GetContext(ctx, &tables,
		"SELECT COUNT(*) FROM sqlite_schema WHERE lower(name) = 'tasks'"); err != nil {
		return err
	}
	if tables > 0 {
		return contracts.Errorf(contracts.Unavailable,
			"%s has an unrelated table named tasks, and was left untouched; "+
				"point MCP_TASKS_DATA_DIR at another folder", e.dir.Database())
	}
	_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return err
}

// lock takes an exclusive transaction on an empty database beside the store. That is a
// file lock which works wherever SQLite does, and which ends with its process.
func (e *sqliteEngine) lock(ctx context.Context) (unlock func(), err error) {
	path := e.dir.Database() + "-lock"
	if err := e.dir.Touch(path); err != nil {
		return nil, err
	}
	db, err := openSQLite(path, e.timeout, "_txlock=exclusive&_journal_mode=OFF")
	if err != nil {
		return nil, err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return func() { _, _ = tx.Rollback(), db.Close() }, nil
}

func (e *sqliteEngine) begin(ctx context.Context, _ string, mode access) (session, error) {
	if mode == writing {
		// Writes to a deleted file would succeed and then vanish.
		if current, err := os.Stat(e.dir.Database()); err != nil || !os.SameFile(current, e.file) {
			return nil, contracts.Errorf(contracts.Unavailable,
				"%s was deleted or replaced, or has moved, so nothing was changed; restart the server",
				e.dir.Database())
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Tx looks at ctx between statements. Watching it during each would cost a goroutine apiece.
	ctx = context.WithoutCancel(ctx)
	tx, err := e.db.BeginTxx(ctx, &sql.TxOptions{ReadOnly: mode != writing})
	if err != nil {
		return nil, err
	}
	return &sqliteSession{ctx: ctx, engine: e, tx: tx}, nil
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return sqlite3.SQLITE_OK
}

// primaryCode masks SQLite's extended result codes.
const primaryCode = 0xff

func (e *sqliteEngine) contended(err error) bool {
	return sqliteCode(err)&primaryCode == sqlite3.SQLITE_BUSY
}

func (e *sqliteEngine) explain(err error) error {
	if _, explained := errors.AsType[*contracts.Error](err); explained || err == nil {
		return err
	}
	path := e.dir.Database()
	switch sqliteCode(err) & primaryCode {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return contracts.Errorf(contracts.Unavailable,
			"cannot write to %s (%w), so nothing was changed; check that its disk has room", path, err)
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM:
		return contracts.Errorf(contracts.Unavailable,
			"cannot open %s for writing (%w); check its permissions, or set MCP_TASKS_DATA_DIR", path, err)
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		return contracts.Errorf(contracts.Unavailable,
			"%s is damaged or is not a database (%w); "+
				"move it away, then bring tasks back from a backup with mcp-tasks import", path, err)
	case sqlite3.SQLITE_BUSY:
		return contracts.Errorf(contracts.Unavailable,
			"another program kept %s busy for %s; try again", path, e.timeout)
	}
	return contracts.Errorf(contracts.Failed, "the task store %s failed: %w", path, err)
}
