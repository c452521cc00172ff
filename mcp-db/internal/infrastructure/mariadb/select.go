package mariadb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

const (
	// maxRowBytes is the largest row that the driver may buffer. Of a larger one, the server is asked for less.
	maxRowBytes = 2 << 20
	// The rows beyond a page are skipped if that is quicker than connecting again.
	maxDrainBytes = 256 << 10
	maxDrainTime  = 20 * time.Millisecond
)

// Query is a caller's read that the guard has passed.
type Query struct {
	Call
	Reach
	SQL string // one statement, with no placeholders and no semicolon at its end
	// Report marks SHOW, DESCRIBE and EXPLAIN, which are always taken as they come.
	Report bool
}

// Paging says how much of a result to return, and in which form.
type Paging struct {
	MaxRows int
	Budget  int  // bytes for the rows and the column names
	Objects bool // rows are objects, not arrays
	// Visible, if set, picks the rows of a SHOW listing.
	Visible func(cell func(column int) string) bool
	// Hide, if set, is given the names of the result's columns. It returns, for each that is masked, the function
	// that turns a value's JSON into the text to show in its place.
	Hide func(columns []string) ([]func(value []byte) string, error)
}

// Result is the part of a result that fits a reply.
type Result struct {
	*values.Page
	MoreRows bool   // the page ended before the result did
	Warning  string // the server's own word that it cut the result
}

// Read runs work on a read-only session, under the same rules as Inspect. It gives work the
// statement to send for q: the query, with the limits that the server itself enforces.
func (db *DB) Read(ctx context.Context, q Query, work func(ctx context.Context, s *Session, statement string) error) error {
	return db.lend(ctx, db.guest, q.Call, true, func(ctx context.Context, s *Session) error {
		s.admit(ctx, q)
		statement, err := s.conn.confine(ctx, q.SQL, limits{timeout: q.Timeout})
		if err != nil {
			return err
		}
		return work(ctx, s, statement)
	})
}

// admit retires the session if a caller's query may leave something in it, such as a user variable.
func (s *Session) admit(ctx context.Context, q Query) {
	s.RetireIfCode(ctx, q.Reach)
	if assignsVariables(q.SQL) {
		s.Retire()
	}
}

// Select runs a query and encodes its rows as they arrive. That takes one round trip, unless the
// result shows that it must be asked for in another way.
func (db *DB) Select(ctx context.Context, q Query, paging Paging) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, q.Timeout)
	defer cancel()
	r := reader{Query: q, Paging: paging}
	if len(q.Tables) > 0 && !q.Report {
		_, r.prepared = db.floats.Load(q.Tables[0])
		defer db.rememberFloats(&r)
	}
	for {
		r.again = false
		err := db.lendUntilDone(ctx, db.guest, q.Call, true, r.read)
		if err != nil || !r.again {
			return r.result, err
		}
	}
}

// SelectWithin is Select for a query that must see the session's transaction and variables.
func (s *Session) SelectWithin(ctx context.Context, q Query, paging Paging) (Result, error) {
	r := reader{Query: q, Paging: paging, keepsSession: true, again: true}
	for r.again {
		r.again = false
		if err := r.read(ctx, s); err != nil {
			return Result{}, err
		}
	}
	_, err := s.conn.confine(ctx, "", limits{}) // MySQL would keep them for the statements that follow
	return r.result, err
}

func (db *DB) rememberFloats(r *reader) {
	if slices.ContainsFunc(r.columns, func(c values.Column) bool { return c.Kind == domain.Float }) {
		db.floats.Store(r.Tables[0], nil)
	} else if r.prepared {
		db.floats.Delete(r.Tables[0])
	}
}

// reader reads one query's result.
type reader struct {
	Query
	Paging
	result  Result
	columns []values.Column
	// long lists the computed columns that may outgrow the server's packet, which makes them NULL with only a warning.
	long     []int
	doubtful bool // one of them held a NULL

	prepared bool // use the binary protocol, as the text one prints a FLOAT to six digits
	wrapped  bool // see wrap
	again    bool // one of the two was just turned on
	bits     unsureBits
	// keepsSession says that the session has a transaction, so a result is read to its end however large it is.
	keepsSession bool
}

func (r *reader) read(ctx context.Context, s *Session) error {
	s.admit(ctx, r.Query)
	var err error
	if r.wrapped {
		if err = r.readWrapped(ctx, s); err == nil && !r.result.MoreRows {
			err = cmp.Or(r.checkTotals(s), r.bits.check(r.columns))
		}
	} else {
		err = r.fetch(ctx, s, r.SQL)
	}
	if err != nil || r.again || r.result.MoreRows || !s.retired && !s.mayBeCut && !r.doubtful && !mayBeCutSilently(r.SQL) {
		return err
	}
	r.result.Warning, err = s.cutWarning(ctx)
	return err
}

func (r *reader) fetch(ctx context.Context, s *Session, query string) error {
	l := limits{rows: r.MaxRows + 1, timeout: r.Timeout}
	if r.Visible != nil {
		l.rows = 0
	}
	statement, err := s.conn.confine(ctx, query, l)
	if err != nil {
		return err
	}
	var rows driver.Rows
	if r.prepared && !r.wrapped {
		var prepared driver.Stmt
		if prepared, err = s.conn.PrepareContext(ctx, statement); err != nil {
			return err
		}
		defer func() { _ = prepared.Close() }()
		rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, nil)
	} else {
		rows, err = s.conn.QueryContext(ctx, statement, nil)
	}
	if err != nil {
		return err
	}
	err = r.encode(rows, s.conn.wire)
	if err == nil && !r.keepsSession && (r.again || r.result.MoreRows) {
		s.abandon(rows)
	} else {
		err = cmp.Or(err, rows.Close())
	}
	s.conn.wire.allowance = math.MaxInt
	return err
}

func (r *reader) encode(rows driver.Rows, socket *wire) error {
	row := make([]driver.Value, len(rows.Columns()))
	if !r.wrapped {
		r.readColumns(rows)
		if r.prepared && r.differsInBinary(rows) {
			r.wrapped, r.again = true, true
			return nil
		}
	}
	r.result = Result{Page: values.NewPage(r.columns, r.Objects, r.Budget)}
	if r.Hide != nil {
		if err := r.result.Hide(r.Hide); err != nil {
			return err
		}
	}
	for {
		if !r.wrapped && !r.Report && !r.keepsSession {
			socket.allowance = maxRowBytes + r.Budget
		}
		switch err := rows.Next(row); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && socket.spent() && r.result.Len() == r.MaxRows:
			r.result.MoreRows = true
			return nil
		case err != nil && socket.spent():
			r.wrapped, r.again = true, true
			return nil
		case err != nil:
			return err
		}
		if r.Visible != nil && !r.Visible(func(column int) string { return fmt.Sprintf("%s", row[column]) }) {
			continue
		}
		if r.result.MoreRows = r.result.Len() == r.MaxRows; r.result.MoreRows || r.needsAnotherWay(row) {
			return nil
		}
		r.doubtful = r.doubtful || slices.ContainsFunc(r.long, func(column int) bool { return row[column] == nil })
		if r.result.MoreRows = !r.result.Add(r.unwrap(row)); r.result.MoreRows {
			return nil
		}
	}
}

func (r *reader) readColumns(rows driver.Rows) {
	types := rows.(driver.RowsColumnTypeDatabaseTypeName)
	r.columns, r.long = make([]values.Column, len(rows.Columns())), nil
	for i, name := range rows.Columns() {
		typeName := types.ColumnTypeDatabaseTypeName(i)
		r.columns[i] = values.Column{Name: name, Kind: domain.KindOf(typeName)}
		if strings.HasPrefix(typeName, "LONG") { // a stored column of any size comes as TEXT or BLOB
			r.long = append(r.long, i)
		}
	}
}

// differsInBinary reports whether the binary protocol would not give some column as the text one does:
// a time whose digits are not fixed, which the driver cannot print, or a DOUBLE whose digits are, such as PI().
func (r *reader) differsInBinary(rows driver.Rows) bool {
	const maxTimeDigits, notFixed = 6, 31
	for i, column := range r.columns {
		_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		isTime := column.Kind == domain.DateTime || column.Kind == domain.Time
		if isTime && scale > maxTimeDigits || column.Kind == domain.Double && scale < notFixed {
			return true
		}
	}
	return false
}

// needsAnotherWay looks for a value that did not arrive exactly, and picks the way that it will.
func (r *reader) needsAnotherWay(row []driver.Value) bool {
	if r.wrapped || r.Report {
		return false
	}
	for i, column := range r.columns {
		switch {
		case column.Kind == domain.Float && row[i] != nil && !r.prepared:
			r.prepared, r.again = true, true
		case column.Kind == domain.Bit && values.BitReadings(row[i]) != nil:
			r.wrapped, r.again, r.bits = true, true, unsureBits{i, values.BitReadings(row[i])}
		}
	}
	return r.again
}

// abandon leaves a result unfinished. The driver would read all the rest, so that gets a small
// allowance; past it the driver closes the connection, and the query is killed.
func (s *Session) abandon(rows driver.Rows) {
	socket := s.conn.wire
	socket.allowance = maxDrainBytes
	_ = socket.SetReadDeadline(time.Now().Add(maxDrainTime))
	_ = rows.Close()
	_ = socket.SetReadDeadline(time.Time{})
	if !s.conn.IsValid() {
		s.Retire()
		s.kill()
	}
}

// cutWarning returns the server's warning, if any, that the last result is incomplete.
func (s *Session) cutWarning(ctx context.Context) (string, error) {
	const groupConcatCut, packetOverflow = 1260, 1301
	warnings, err := s.warnings(ctx)
	if err != nil {
		return "", err
	}
	for _, w := range warnings {
		if w.Code == groupConcatCut || w.Code == packetOverflow || strings.Contains(w.Message, "may be incomplete") {
			s.Retire() // MariaDB keeps a warning until a statement reads a table
			return w.Message, nil
		}
	}
	return "", nil
}

type warning struct {
	Code    int    `db:"Code"`
	Message string `db:"Message"`
}

// warnings are those of the session's last statement.
func (s *Session) warnings(ctx context.Context) (warnings []warning, err error) {
	err = s.SelectContext(ctx, &warnings, "SHOW WARNINGS")
	return warnings, err
}
