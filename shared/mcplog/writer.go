// Package mcplog keeps the mcp_log table: one row for every tool call, written off the call's path.
package mcplog

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"mcp-servers/shared/dbpool"
	"mcp-servers/shared/reply"
)

// MaxTextChars is where a row's request and error message are cut.
const MaxTextChars = 2000

const (
	// flushDelay leaves half of the promised 100 ms for the write itself.
	flushDelay   = 50 * time.Millisecond
	flushTimeout = 3 * time.Second
	rowsPerWrite = 500
	// maxPending bounds memory while the database is stalled; the excess goes to the local file.
	maxPending = 10_000
)

// Status is how a call ended.
type Status string

// The values of mcp_log.status.
const (
	Success Status = "success"
	Error   Status = "error"
	Denied  Status = "denied"
)

// Enum lists the statuses for tool schemas.
func (Status) Enum() []string { return []string{string(Success), string(Error), string(Denied)} }

// Entry is one finished call.
type Entry struct {
	Request  string // the tool's name, then the SQL or the ids
	Status   Status
	Duration time.Duration
	Error    string

	fields []field // what a Draft has noted
}

var passwordClause = regexp.MustCompile(
	`(?i)\b(IDENTIFIED\s+(BY|VIA|WITH)|SET\s+PASSWORD|(MASTER|SOURCE)_PASSWORD)\b`)

// withholdPassword cuts a statement on an account, which no tool runs, before its password.
func (e *Entry) withholdPassword() {
	if at := passwordClause.FindStringIndex(e.Request); at != nil {
		e.Request, e.Error = e.Request[:at[1]]+" ?", "withheld, since it may quote a password"
	}
}

// Writer batches entries into mcp_log. What it cannot write there goes to stderr and to a local file.
type Writer struct {
	redact atomic.Pointer[func(name, value string) string]

	client   string
	database func(context.Context) (*sqlx.DB, error)
	explain  func(error) error
	release  func() error
	locator  locator
	file     *localFile

	flushing sync.Mutex // held for a whole flush, so that rows keep their order
	mu       sync.Mutex
	pending  []Entry
	timer    *time.Timer
}

// New returns a writer on a SQLite pool that the caller owns.
// It asks for the pool only when it has rows to write or read.
func New(client string, database func(context.Context) (*sqlx.DB, error)) *Writer {
	return &Writer{
		client:   client,
		database: database,
		explain:  func(err error) error { return err },
		release:  func() error { return nil },
		file:     &localFile{client: client},
	}
}

// Share is New for a MariaDB or MySQL pool, which must have been opened with settings.ForLog().
func Share(
	client string, settings dbpool.Settings, placement Placement, database func(context.Context) (*sqlx.DB, error),
) *Writer {
	w := New(client, database)
	w.locator.home = dbpool.Home{Application: settings.Name, Chosen: settings.LogName, Inside: placement == Inside}
	w.locator.creates = placement != Nowhere || hasLogSettings(settings)
	w.explain = settings.ForLog().Explain
	w.file.source = settings.Address() + "/" + settings.Name
	return w
}

// Open returns a writer with its own pool, on the server that the LOG_DB_* settings name.
func Open(client string, settings dbpool.Settings, placement Placement) (*Writer, error) {
	config, err := settings.ForLog().DriverConfig()
	if err != nil {
		return nil, err
	}
	if hasLogSettings(settings) {
		config.DBName = "" // The log's database may be yet to create, and its account need not know the application's.
	}
	db, err := dbpool.Open(config)
	if err != nil {
		return nil, err
	}
	w := Share(client, settings, placement, func(context.Context) (*sqlx.DB, error) { return db, nil })
	w.release = db.Close
	return w, nil
}

func hasLogSettings(s dbpool.Settings) bool {
	return cmp.Or(s.LogHost, s.LogName, s.LogUser, s.LogPassword) != ""
}

// Record queues an entry. It never waits for the database and never fails.
func (w *Writer) Record(entry Entry) {
	entry.Request, entry.Error = storable(entry.Request), storable(entry.Error)
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) >= maxPending {
		excess := w.pending
		go func() { w.file.keep(w.compose(excess), errors.New("the database is not keeping up")) }()
		w.pending = nil
	}
	w.pending = append(w.pending, entry)
	if w.timer == nil {
		w.timer = time.AfterFunc(flushDelay, w.Flush)
	}
}

// Flush returns once every entry recorded so far is in mcp_log or in the local file.
func (w *Writer) Flush() {
	w.flushing.Lock()
	defer w.flushing.Unlock()

	w.mu.Lock()
	entries := w.pending
	w.pending = nil
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	w.mu.Unlock()

	written := 0
	for batch := range slices.Chunk(w.compose(entries), rowsPerWrite) {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		err := w.withTable(ctx, func(t table) error { return t.add(ctx, w.client, batch) })
		cancel()
		if err != nil {
			w.file.keep(entries[written:], err)
			return
		}
		written += len(batch)
		w.file.warned.Store(false)
	}
}

// Close flushes, and closes the pool that Open made.
func (w *Writer) Close() error {
	w.Flush()
	return w.release()
}

// storable cuts text to length. It copies what it cut, so that a queued entry does not keep a huge argument alive.
func storable(text string) string {
	if cut := reply.CutChars(text, MaxTextChars); len(cut) < len(text) {
		text = strings.Clone(cut)
	}
	return strings.ToValidUTF8(text, "?")
}
