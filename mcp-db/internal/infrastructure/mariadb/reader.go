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

// reader reads one query's result.
type reader struct {
	Query
	Paging
	result  Result
	columns []values.Column
	// computed lists the columns that may outgrow the server's packet, which makes them NULL with only a warning.
	computed []int
	sawNull  bool // in one of those

	prepared bool // use the binary protocol, as the text one prints a FLOAT to six digits
	wrapped  bool // see wrap
	again    bool // prepared or wrapped has just been turned on, so the query must run again
	bits     ambiguousBits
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
	if err != nil || r.again || r.result.MoreRows {
		return err
	}
	// Asking for warnings costs a round trip, so it is done only where the server may have cut something.
	if s.retired || s.mayBeCut || r.sawNull || mayBeCutSilently(r.SQL) {
		r.result.Warning, err = s.cutWarning(ctx)
	}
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
	if r.RunsNoCode {
		statement = query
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
		r.sawNull = r.sawNull || slices.ContainsFunc(r.computed, func(column int) bool { return row[column] == nil })
		if r.result.MoreRows = !r.result.Add(r.unwrap(row)); r.result.MoreRows {
			return nil
		}
	}
}

func (r *reader) readColumns(rows driver.Rows) {
	types := rows.(driver.RowsColumnTypeDatabaseTypeName)
	r.columns, r.computed = make([]values.Column, len(rows.Columns())), nil
	for i, name := range rows.Columns() {
		typeName := types.ColumnTypeDatabaseTypeName(i)
		r.columns[i] = values.Column{Name: r.withoutHints(name), Kind: domain.KindOf(typeName)}
		if strings.HasPrefix(typeName, "LONG") { // a stored column of any size comes as TEXT or BLOB
			r.computed = append(r.computed, i)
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
			r.wrapped, r.again, r.bits = true, true, ambiguousBits{i, values.BitReadings(row[i])}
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
