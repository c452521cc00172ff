package mariadb

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// Query is a caller's read that the guard has passed.
type Query struct {
	Call
	Reach
	SQL string // one statement, with no placeholders and no semicolon at its end
	// Report marks SHOW, DESCRIBE and EXPLAIN, which are always taken as they come.
	Report bool
	// RunsNoCode says that it reads only base tables and calls no function, so that it has no way to write.
	RunsNoCode bool
	// Hints are texts in SQL that the caller did not write. They are left out of column names and errors.
	Hints []string
}

func (q Query) withoutHints(text string) string {
	for _, hint := range q.Hints {
		text = strings.ReplaceAll(text, hint, "")
	}
	return text
}

func (q Query) errorWithoutHints(err error) error {
	return Reword(err, func(_ uint16, message string) string {
		message = q.withoutHints(message)
		for _, hint := range q.Hints { // a syntax error quotes only so much, which can end within a hint
			for n := len(hint); n > 1; n-- {
				message = strings.NewReplacer(hint[:n]+"' at", "' at", hint[:n]+"...' at", "...' at").Replace(message)
			}
		}
		return message
	})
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
func (db *DB) Read(
	ctx context.Context, q Query, work func(ctx context.Context, s *Session, statement string) error,
) error {
	return db.lend(ctx, db.reads, q.Call, true, func(ctx context.Context, s *Session) error {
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
		err := db.lendUntilDone(ctx, db.reads, q.Call, true, r.read)
		if err != nil || !r.again {
			return r.result, q.errorWithoutHints(err)
		}
	}
}

// SelectWithin is Select for a query that must see the session's transaction and variables.
func (s *Session) SelectWithin(ctx context.Context, q Query, paging Paging) (Result, error) {
	r := reader{Query: q, Paging: paging, keepsSession: true, again: true}
	for r.again {
		r.again = false
		if err := r.read(ctx, s); err != nil {
			return Result{}, q.errorWithoutHints(err)
		}
		if assignsVariables(q.SQL) && (r.again || r.result.MoreRows) { // they would get other values
			return Result{}, contracts.Errorf(contracts.Invalid, "a query that sets variables must be read whole "+
				"and once, and this one has too many rows, or a FLOAT or BIT; write SET @name = (SELECT ...)")
		}
	}
	return r.result, s.conn.limit(ctx, limits{})
}

func (db *DB) rememberFloats(r *reader) {
	if slices.ContainsFunc(r.columns, func(c values.Column) bool { return c.Kind == domain.Float }) {
		db.floats.Store(r.Tables[0], nil)
	} else if r.prepared {
		db.floats.Delete(r.Tables[0])
	}
}
