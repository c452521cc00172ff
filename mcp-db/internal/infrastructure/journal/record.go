package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// State says how far a record's change, or its undo, has come.
type State string

// The states of a record.
const (
	Running   State = "running" // its script has not ended, or was interrupted
	Done      State = "done"
	Restoring State = "restoring" // the undo of a schema change has begun, and can be resumed
	Partial   State = "partial"   // some of it is undone
	Undone    State = "undone"
	copying   State = "copying" // format 1: the copy of a table is incomplete, and the table untouched
)

// Record is one change, with one undo_id.
type Record struct {
	ID        int64  `db:"id"`
	Version   int    `db:"format_version"`
	CreatedAt string `db:"created_at"`
	Expired   bool   `db:"expired"`
	State     State  `db:"state"`
	Operation string `db:"operation"`
	Database  string `db:"database_name"`
	Table     string `db:"table_name"`
	Rows      int64  `db:"row_count"`
	Manifest  []byte `db:"manifest"`

	Head  `db:"-"`
	Steps []*Step `db:"-"`
	// Statement is the number that the next step gets.
	Statement int `db:"-"`

	journal      *Journal
	table        domain.Name // the journal's
	lastSeq      int
	pending      []pendingRow
	pendingBytes int
}

// Head is the manifest of a record's head.
type Head struct {
	By    string `json:"by,omitempty"`
	Where string `json:"where,omitempty"`
	// Journal and Application are the databases of the journal and of DB_NAME. In a copy made elsewhere, both differ.
	Journal     string `json:"journal,omitempty"`
	Application string `json:"application,omitempty"`
	// Written are the tables that the statements name, with the columns that they update.
	Written    []Written `json:"written,omitempty"`
	Statements int       `json:"statements,omitempty"`
	StepCount  int       `json:"steps,omitempty"`
}

// Written is a table that a record's statements name.
type Written struct {
	domain.Name
	Columns []string `json:"columns,omitempty"`
}

// NewRecord starts a record. It writes nothing yet.
func (j *Journal) NewRecord(operation, database string, head Head) *Record {
	head.Application = j.Home.Application
	return &Record{
		journal: j, Version: formatVersion, State: Running, Operation: operation, Database: database, Head: head,
	}
}

// Tables lists the tables that undoing the record changes.
func (r *Record) Tables() (names []domain.Name) {
	for _, step := range r.Steps {
		names = domain.Union(names, step.Tables...)
	}
	return names
}

// ChangesSchema reports whether any step is a schema change.
func (r *Record) ChangesSchema() bool {
	return slices.ContainsFunc(r.Steps, func(step *Step) bool { return step.Schema != nil })
}

func (r *Record) locate(ctx context.Context, s *mariadb.Session) (err error) {
	if r.table.Name == "" {
		r.table, err = r.journal.Locate(ctx, s)
		r.Journal = r.table.Database
	}
	return err
}

func (r *Record) explain(err error) error { return r.journal.explain(err, r.table) }

// quoteJSON is for this package's own manifests, whose encoding cannot fail.
func quoteJSON(manifest any) values.Literal {
	text, _ := json.Marshal(manifest)
	return values.Quote(string(text))
}

func (r *Record) insertHead() string {
	return fmt.Sprintf("INSERT INTO %s (seq,format_version,created_at,state,operation,database_name,table_name,"+
		"row_count,manifest) VALUES (0,%d,UTC_TIMESTAMP(),'%s',%s,%s,%s,%d,%s);",
		r.table.Quoted(), r.Version, r.State, values.Quote(r.Operation), values.Quote(r.Database),
		values.Quote(r.Table),
		r.Rows, quoteJSON(r.Head))
}

func (r *Record) updateHead() string {
	manifest := ""
	if r.Version == formatVersion {
		manifest = fmt.Sprintf(",table_name=%s,row_count=%d,manifest=%s", values.Quote(r.Table), r.Rows,
			quoteJSON(r.Head))
	}
	return fmt.Sprintf("UPDATE %s SET state='%s'%s WHERE id=%d AND seq=0;", r.table.Quoted(), r.State, manifest, r.ID)
}

// begin writes the head within a transaction, and leaves LAST_INSERT_ID() as a script expects it.
func (r *Record) begin(ctx context.Context, tx *changes.Tx) (err error) {
	if err := r.locate(ctx, tx.Session); err != nil || r.ID != 0 {
		return err
	}
	_, r.ID, err = tx.Exec(ctx, "SET @mcp_id=LAST_INSERT_ID();"+r.insertHead()+"DO LAST_INSERT_ID(@mcp_id)")
	r.journal.writable.Store(err == nil)
	return r.explain(err)
}

// Start writes the head at once, outside any transaction, for a script that cannot be rolled back.
// It creates the journal if need be, and claims the record for the session.
func (r *Record) Start(ctx context.Context, s *mariadb.Session) error {
	insert := func() error {
		if _, err := r.journal.Prepare(ctx, s); err != nil {
			return err
		}
		r.table = domain.Name{}
		if err := r.locate(ctx, s); err != nil {
			return err
		}
		result, err := s.ExecContext(ctx, strings.TrimSuffix(r.insertHead(), ";"))
		if err == nil {
			r.ID, err = result.LastInsertId()
		}
		return r.explain(err)
	}
	err := insert()
	if errors.Is(err, ErrMissing) { // it was dropped after it was found
		err = insert()
	}
	if err != nil {
		return err
	}
	return r.claim(ctx, s)
}

// lockName is SQL for the name of the lock that is held while a record's script, or its undo, runs.
func (r *Record) lockName() string {
	return "LEFT(SHA2(" + string(values.Quote(r.table.Quoted()+strconv.FormatInt(r.ID, 10))) + ",256),60)"
}

// claim waits a while, as the server may still be running the statement of a process that was killed.
func (r *Record) claim(ctx context.Context, s *mariadb.Session) error {
	const seconds = 20
	s.Retire()
	var claimed bool
	if err := s.GetContext(ctx, &claimed, "SELECT GET_LOCK("+r.lockName()+",?) <=> 1", seconds); err != nil {
		return err
	}
	if !claimed {
		return refusal("another call is still working on it; wait for that one to end")
	}
	return nil
}

// sumUp fills in the head from the steps.
func (r *Record) sumUp() {
	r.Rows, r.Written, r.StepCount = 0, nil, len(r.Steps)
	for _, step := range r.Steps {
		r.Rows += step.Rows
		r.Table = cmp.Or(r.Table, step.Table.Name)
		at := slices.IndexFunc(r.Written, func(w Written) bool { return w.Name == step.Table })
		if at < 0 {
			at, r.Written = len(r.Written), append(r.Written, Written{Name: step.Table})
		}
		r.Written[at].Columns = domain.Union(r.Written[at].Columns, step.Columns...)
	}
}

// Progress is the state that the steps give a record whose undo has been at work.
func (r *Record) Progress() State {
	switch has := func(test func(*Step) bool) bool { return slices.ContainsFunc(r.Steps, test) }; {
	case !has(func(s *Step) bool { return s.State != StepUndone }):
		return Undone
	case has(func(s *Step) bool { return s.State == StepUndoing || s.State == StepStarted }):
		return Restoring
	case has(func(s *Step) bool { return s.State == StepUndone || len(s.Restored) > 0 }):
		return Partial
	}
	return r.State
}
