package changes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// MaxRows is the most rows that one statement changes, and that it can undo with its cascades.
const MaxRows = 100_000

// Operation is a kind of change.
type Operation string

// The operations on rows.
const (
	Insert Operation = "insert"
	Update Operation = "update"
	Delete Operation = "delete"
)

// Inverse is the operation that takes this one back.
func (o Operation) Inverse() Operation {
	switch o {
	case Insert:
		return Delete
	case Delete:
		return Insert
	}
	return Update
}

// Request asks for a statement to be planned.
type Request struct {
	*domain.RowStatement
	MaxRows int
	// Exact marks a statement that a tool built from a caller's values. Every expression sees the row as it was,
	// a value that the server would round without a warning is refused, and the first new row's id is wanted.
	Exact bool
	// PinSource reads the rows of an INSERT ... SELECT first, and inserts those. See ErrSourceChanged.
	PinSource bool
	// NoForeignKeys says that foreign_key_checks is off, so nothing cascades.
	NoForeignKeys bool
	// Conceal counts and stamps every matched row as changed, so that nothing tells which had the values already.
	Conceal bool
	// Admit may refuse a table that the statement writes. It returns the columns that the table's triggers may set.
	Admit func(table *Table, operations []Operation) (setByTriggers []string, err error)
}

// Plan is a statement, and all the rows that it will reach.
type Plan struct {
	Request
	Parts []*Part // those that the statement names come first
	// Matched counts the rows that the statement finds, or those that it offers to insert.
	Matched  int64
	Obstacle Obstacle // the first one found
	// Unfollowed are tables that a cascade may reach, where its rows could not be followed.
	Unfollowed []domain.Name
	// Blockers are tables with rows whose foreign keys forbid the change. Only a dry run looks for them.
	Blockers []domain.Name

	targets []*target
	// asWritten says that the rows cannot be named by their keys, so the statement runs with its own conditions.
	asWritten bool
	insertion
	found       int64 // by the search, before the rows were checked again
	cachedBytes int
}

// Part is the rows of one table in a plan.
type Part struct {
	*Table
	Rows []*Row
	// Operations are those that the statement itself applies to the table, and whose triggers it fires.
	Operations    []Operation
	Changed       []string // the columns that an update may change
	setByTriggers []string
	// keyUnknown says that an update may give rows keys that were not foreseen, so whole rows are recorded.
	keyUnknown bool
	byKey      map[Image]*Row
	span       Span
	cached     Fields // what the rows' images hold
}

// Row is one row of a plan.
type Row struct {
	Operation Operation
	Key       Image // before the change; of an inserted row, after it
	Named     bool  // by the statement itself, not reached by a cascade

	image   Image                     // read along with its lock or its insert, to save a round trip
	set     map[string]values.Literal // the new values that are known beforehand; rows may share a map
	parent  *Row                      // whose update it follows
	skipped bool                      // by IGNORE
	gone    bool                      // for certain, so that whatever has its key is another row
	hash    uint64                    // of the image before the change
}

// unknown stands in Row.set for a value that only the server will know.
const unknown values.Literal = ""

// TooManyError means that a statement would change more rows than it may.
type TooManyError struct {
	Rows    int64
	AtLeast bool // counting stopped there
}

func (e *TooManyError) Error() string {
	if e.AtLeast {
		return fmt.Sprintf("at least %d rows", e.Rows)
	}
	return fmt.Sprintf("%d rows", e.Rows)
}

// Prepare finds and locks every row that a statement reaches, and changes none.
func Prepare(ctx context.Context, tx *Tx, request Request) (*Plan, error) {
	p := &Plan{Request: request}
	err := p.Resolve(ctx, tx.Open)
	if err == nil && p.Conceal {
		p.stampEveryRow()
	}
	switch {
	case err != nil:
	case p.inserts():
		err = p.prepareInsert(ctx, tx)
	default:
		err = p.find(ctx, tx)
	}
	if err == nil && !p.NoForeignKeys {
		err = p.cascade(ctx, tx)
	}
	if err == nil {
		err = p.checkOvertaken(ctx, tx)
	}
	if err == nil && p.Undoable() {
		err = p.findObstacles(ctx, tx)
	}
	return p, err
}

func (p *Plan) inserts() bool { return p.Verb == domain.Insert || p.Verb == domain.Replace }

// Target is the first table that the statement writes.
func (p *Plan) Target() *Part { return p.Parts[0] }

// Assigned names the columns of the Target that the statement updates.
func (p *Plan) Assigned() []string {
	return slices.Compact(BatchOf(p.targets[0].set, func(a *assignment) string { return a.column.Name }))
}

// Obstruct notes an obstacle.
func (p *Plan) Obstruct(o Obstacle) { p.Obstacle = cmp.Or(p.Obstacle, o) }

// Undoable reports whether no obstacle has been found.
func (p *Plan) Undoable() bool { return p.Obstacle == "" }

// Fires lists the triggers that the statement fires. A cascade fires none.
func (p *Plan) Fires() (triggers []Trigger) {
	for _, part := range p.Parts {
		triggers = append(triggers, part.TriggersOn(part.Operations...)...)
	}
	return triggers
}

// MayFire lists the triggers that the statement or its undo fires in its own tables, if it finds any row.
func (p *Plan) MayFire() (triggers []Trigger) {
	for _, part := range p.Parts {
		for _, operation := range part.Operations {
			triggers = append(triggers, part.TriggersOn(operation, operation.Inverse())...)
		}
	}
	return triggers
}

// UndoFires lists the triggers that the undo would fire.
func (p *Plan) UndoFires() (triggers []Trigger) {
	for _, part := range p.Parts {
		triggers = append(triggers, part.TriggersOn(part.undoOperations()...)...)
	}
	return triggers
}

func (p *Part) undoOperations() (operations []Operation) {
	for _, operation := range []Operation{Insert, Update, Delete} {
		if p.Has(operation) || operation == Insert && slices.Contains(p.Operations, Insert) {
			operations = append(operations, operation.Inverse())
		}
	}
	return operations
}

// Transactional reports whether every table that the statement names can be rolled back.
func (p *Plan) Transactional() bool {
	return !slices.ContainsFunc(p.targets, func(t *target) bool { return !t.Transactional() })
}

func (p *Plan) size() (rows int) {
	for _, part := range p.Parts {
		rows += len(part.Rows)
	}
	return rows
}

// Has reports whether the operation is applied to any row of the part.
func (p *Part) Has(operation Operation) bool {
	return slices.ContainsFunc(p.Rows, func(r *Row) bool { return r.Operation == operation })
}

// row returns the part's row with a key, adding it as an updated one if it is new.
func (p *Part) row(key Image) *Row {
	row := p.byKey[key]
	if row == nil {
		row = &Row{Operation: Update, Key: key}
		p.byKey[key], p.Rows = row, append(p.Rows, row)
	}
	return row
}

func (p *Part) change(column string) {
	if !domain.HasName(p.Changed, column) {
		p.Changed = append(p.Changed, column)
	}
}

func keysOf(rows []*Row) []Image { return ImagesOf(rows, func(r *Row) Image { return r.Key }) }

// Any is the condition that a row is one of these.
func (p *Part) Any(rows []*Row) string { return p.span.Any(p.Key, keysOf(rows)) }

// batches cuts rows into as many as one statement names, if it reads some fields of them.
func (p *Part) batches(rows []*Row, read Fields) func(func([]*Row) bool) {
	return Chunks(rows, p.Key.batchLimit(read), func(r *Row) int { return len(r.Key) + len(p.Key)*len("_utf8mb4") })
}

func (p *Part) lostTrack() Obstacle {
	return Obstaclef("the server itself sets the key of table %q, so the changed rows cannot be found again", p.Name)
}
