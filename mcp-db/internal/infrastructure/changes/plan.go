package changes

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// MaxRows is the most rows that one call changes, and that one record of the journal holds.
const MaxRows = 10_000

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

// Plan is a change to a table, and all that it will reach.
type Plan struct {
	Operation Operation
	Parts     []*Part // the first is the table that the caller named
	Matched   int64
	Taken     int64    // how many of the matched rows it changes
	Obstacle  Obstacle // the first one found
	// Unfollowed are tables that a cascade may reach, where its rows could not be followed.
	Unfollowed []domain.Name
	// Blockers are tables with rows whose foreign keys forbid the change. Only a dry run looks for them.
	Blockers []domain.Name

	where       string
	assignments []Assignment
	pinned      bool // each row's new values were computed beforehand
	inserts     []NewRow
	sent        int // how many statements have changed rows
	references  map[domain.Name][]Reference
}

// Part is the rows of one table in a plan.
type Part struct {
	*Table
	Rows    []*Row
	Changed []string // the columns that an update may change
	// Moved are the columns that the table's triggers may set. The caller fills it in.
	Moved []string
	byKey map[Image]*Row
}

// Row is one row of a plan.
type Row struct {
	Operation Operation
	Key       Image  // before the change; empty for an insert
	NewKey    Image  // after it; empty if the row is gone
	Digest    string // after it
	set       map[string]values.Literal
}

// NewPlan starts a plan for a table.
func NewPlan(operation Operation, table *Table) *Plan {
	return &Plan{Operation: operation, Parts: []*Part{{Table: table}}, Obstacle: table.Obstacle()}
}

// Target is the table that the caller named.
func (p *Plan) Target() *Part { return p.Parts[0] }

// Obstruct notes an obstacle.
func (p *Plan) Obstruct(o Obstacle) { p.Obstacle = cmp.Or(p.Obstacle, o) }

// Undoable reports whether no obstacle has been found.
func (p *Plan) Undoable() bool { return p.Obstacle == "" }

// FiresUnchecked reports whether the plan fires triggers that may write, even to a table without transactions.
func (p *Plan) FiresUnchecked() bool {
	return !p.Undoable() && len(p.Target().TriggersOn(p.Operation)) > 0
}

// Size counts the rows that the plan knows of, cascades included.
func (p *Plan) Size() (rows int) {
	for _, part := range p.Parts {
		rows += len(part.Rows)
	}
	return rows
}

// Cascaded returns the rows of a part that the caller did not name.
func (p *Plan) Cascaded(part *Part) []*Row {
	if part == p.Target() {
		return part.Rows[len(p.named()):]
	}
	return part.Rows
}

// named returns the rows that the caller named. It is empty if the table has no key.
func (p *Plan) named() []*Row {
	rows := p.Target().Rows
	return rows[:min(int(p.Taken), len(rows))]
}

// Has reports whether the operation is applied to any row of the part.
func (p *Part) Has(operation Operation) bool {
	return slices.ContainsFunc(p.Rows, func(r *Row) bool { return r.Operation == operation })
}

// Before is the condition that finds a row before the change.
func (p *Part) Before(r *Row) string { return p.Key.Equal(r.Key) }

// row returns the part's row with a key, adding it if it is new.
func (p *Part) row(key Image) *Row {
	if p.byKey == nil {
		p.byKey = map[Image]*Row{}
	}
	if p.byKey[key] == nil {
		p.byKey[key] = &Row{Operation: Update, Key: key}
		p.Rows = append(p.Rows, p.byKey[key])
	}
	return p.byKey[key]
}

// Match locks the first rows that satisfy every condition, in key order, and counts them all.
func (p *Plan) Match(ctx context.Context, tx *Tx, conditions []string, limit int) error {
	target := p.Target()
	p.where = strings.Join(conditions, " AND ")
	key := "1"
	if len(target.Key) > 0 {
		key = target.Key.Image()
	}
	err := tx.Each(ctx, p.first(key, int64(limit)+1)+tx.ForUpdate(), func(row []sql.RawBytes) error {
		if p.Matched++; len(target.Key) > 0 && len(target.Rows) < limit {
			target.row(Image(row[0])).Operation = p.Operation
		}
		return nil
	})
	if p.Taken = min(p.Matched, int64(limit)); err != nil || p.Matched == p.Taken {
		return explainWhere(err)
	}
	err = tx.GetContext(ctx, &p.Matched, "SELECT COUNT(*) FROM "+target.Quoted()+" WHERE "+p.where)
	p.Matched = max(p.Matched, p.Taken)
	return err
}

// first selects from the first matching rows.
func (p *Plan) first(columns string, limit int64) string {
	return "SELECT " + columns + " FROM " + p.Target().Quoted() + " WHERE " + p.where + p.order() + " LIMIT " + strconv.FormatInt(limit, 10)
}

func (p *Plan) order() string {
	if key := p.Target().Key; len(key) > 0 {
		// With the table's name, they cannot be taken for a result column of the same name.
		return " ORDER BY " + strings.Join(BatchOf(key, func(f Field) string { return p.Target().Quoted() + "." + f.Quoted() }), ",")
	}
	return ""
}
