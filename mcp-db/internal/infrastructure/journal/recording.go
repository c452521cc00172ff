package journal

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

// rowSet is the rows of one table to which a step did the same thing.
type rowSet struct {
	domain.Name
	Operation changes.Operation `json:"operation"`
	Key       changes.Fields    `json:"key"`
	Fields    changes.Fields    `json:"fields"` // all for an insert or delete; for an update, those that it may change
	Batches   []rowBatch        `json:"batches"`
	// Dangling are the foreign keys that some of the rows broke already, which the undo therefore does not enforce.
	Dangling []string `json:"dangling,omitempty"`
	// Adopted has, for each foreign key, the rows whose new values orphans referred to beforehand. Those are orphans
	// again after the undo.
	Adopted map[string]rowMarks `json:"adopted,omitempty"`
	// BrokeCheck says that some of the rows broke a CHECK constraint already, so the undo enforces none.
	BrokeCheck bool `json:"broke_check,omitempty"`

	format1 *format1Part
}

func (set *rowSet) adopt(foreignKey string, row int) {
	if set.Adopted == nil {
		set.Adopted = map[string]rowMarks{}
	}
	marks := set.Adopted[foreignKey]
	marks.add(row)
	set.Adopted[foreignKey] = marks
}

// rowBatch is as many rows as are held in memory at once. Before and After list the same rows in the same order.
type rowBatch struct {
	First  int     `json:"first"` // the number of its first row within the step
	Rows   int     `json:"rows"`
	Before seqSpan `json:"before,omitzero"`
	After  seqSpan `json:"after"`
	// Large is the seq of the first large value from before the change. They follow field by field, then row by row.
	Large int `json:"large,omitempty"`
}

// seqSpan is the rows of the journal that hold the pieces of packed states.
type seqSpan struct {
	From  int `json:"from"`
	Count int `json:"count"`
}

func packStates(states []changes.State) (packed []byte) {
	for _, state := range states {
		packed = append(binary.AppendUvarint(packed, uint64(len(state.Key))), state.Key...)
		packed = append(binary.AppendUvarint(packed, uint64(len(state.Image))), state.Image...)
	}
	return packed
}

func unpackStates(packed []byte, count int) ([]changes.State, error) {
	text := changes.Image(packed) // one copy, which all the images share
	var images []changes.Image
	for at := 0; at < len(packed); {
		length, size := binary.Uvarint(packed[at:])
		if size <= 0 || length > uint64(len(packed[at+size:])) {
			return nil, changes.ErrDamaged
		}
		end := at + size + int(length) //nolint:gosec // checked above
		images, at = append(images, text[at+size:end]), end
	}
	if len(images) != 2*count {
		return nil, changes.ErrDamaged
	}
	states := make([]changes.State, count)
	for i := range states {
		states[i] = changes.State{Key: images[2*i], Image: images[2*i+1]}
	}
	return states, nil
}

// Recording is the step of a statement that is being applied.
type Recording struct {
	record *Record
	tx     *changes.Tx
	plan   *changes.Plan
	step   *Step
	groups []*changes.Group // one for each of the step's sets
	rows   int
}

// Before records the rows of a plan as they are. It may return ErrMissing or an Obstacle, and so may After.
func (r *Record) Before(ctx context.Context, tx *changes.Tx, plan *changes.Plan) (*Recording, error) {
	target := plan.Target()
	rec := &Recording{record: r, tx: tx, plan: plan, groups: plan.Groups(changes.Update, changes.Delete), step: &Step{
		Format: r.Version, Statement: r.Statement, State: StepDone, Operation: strings.ToLower(string(plan.Verb)),
		Table: target.ID(), Columns: plan.Assigned(), Sources: plan.ValueSources(tx),
	}}
	err := r.locate(ctx, tx.Session)
	// The commonest write saves a round trip: its whole record goes with the COMMIT. Until the
	// journal has proved writable it does not, as a rollback would waste an AUTO_INCREMENT value.
	if err == nil && (len(rec.groups) > 0 || plan.Matched > 1 || !r.journal.writable.Load()) {
		err = r.begin(ctx, tx)
	}
	for _, g := range rec.groups {
		if err == nil {
			err = rec.before(ctx, g)
		}
	}
	return rec, err
}

func (rec *Recording) addSet(g *changes.Group) *rowSet {
	set := &rowSet{Name: g.ID(), Operation: g.Operation, Key: g.Key, Fields: g.Fields}
	for rows := range g.Batches() {
		set.Batches, rec.rows = append(set.Batches, rowBatch{First: rec.rows, Rows: len(rows)}), rec.rows+len(rows)
	}
	rec.step.Sets = append(rec.step.Sets, set)
	if !slices.Contains(rec.step.Tables, set.Name) {
		rec.step.Tables = append(rec.step.Tables, set.Name)
	}
	return set
}

// rowsOf returns those of a group's rows that are in one of its set's batches.
func rowsOf(g *changes.Group, set *rowSet, batch rowBatch) []*changes.Row {
	return g.Rows[batch.First-set.Batches[0].First:][:batch.Rows]
}

func (rec *Recording) before(ctx context.Context, g *changes.Group) (err error) {
	set := rec.addSet(g)
	if set.Dangling, err = g.DanglingKeys(ctx, rec.tx); err != nil {
		return err
	}
	if set.BrokeCheck, err = g.BreaksCheck(ctx, rec.tx); err != nil {
		return err
	}
	for i := range set.Batches {
		batch := &set.Batches[i]
		states, err := g.Before(ctx, rec.tx, rowsOf(g, set, *batch))
		if err == nil {
			batch.Before, err = rec.write(ctx, states)
		}
		if err == nil {
			batch.Large, err = rec.copyLarge(ctx, g, states)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (rec *Recording) write(ctx context.Context, states []changes.State) (seqSpan, error) {
	span := seqSpan{From: rec.record.lastSeq + 1}
	for piece := range slices.Chunk(packStates(states), pieceBytes) {
		if err := rec.record.add(ctx, rec.tx, pendingRow{images: piece}); err != nil {
			return span, err
		}
		span.Count++
	}
	return span, nil
}

// copyLarge has the server copy each large value into a row of the journal, and returns the seq of the first.
func (rec *Recording) copyLarge(ctx context.Context, g *changes.Group, states []changes.State) (int, error) {
	keys := make([][]changes.Image, len(g.Fields))
	for _, state := range states {
		if !state.Image.HasLarge() {
			continue
		}
		cells, err := g.Fields.Cells(state.Image)
		if err != nil {
			return 0, err
		}
		for i, cell := range cells {
			if !cell.Whole() {
				keys[i] = append(keys[i], state.Key)
			}
		}
	}
	r := rec.record
	first := r.lastSeq + 1
	for i, f := range g.Fields {
		for some := range slices.Chunk(keys[i], g.Key.ChooseLimit(keys[i])) {
			seqs := changes.BatchOf(some, func(changes.Image) string {
				r.lastSeq++
				return strconv.Itoa(r.lastSeq)
			})
			err := rec.tx.Do(ctx, fmt.Sprintf("INSERT INTO %s (id,seq,before_image) SELECT %d,%s,%s FROM %s WHERE %s",
				r.table.Quoted(), r.ID, g.Key.Choose(some, seqs), f.Content(), g.By(g.Key), g.Key.Any(some)))
			if err != nil {
				return 0, r.explain(err)
			}
		}
	}
	if r.lastSeq < first {
		return 0, nil
	}
	return first, nil
}

// After records what the rows have become, and adds the step to the record.
//
// With rehearse it then undoes the step, and takes that back. Only so can it tell whether triggers will let
// the rows be restored as they were.
func (rec *Recording) After(ctx context.Context, rehearse bool) error {
	for _, g := range rec.plan.Groups(changes.Insert) {
		rec.addSet(g)
		rec.groups = append(rec.groups, g)
	}
	var overwritten int64
	for i, set := range rec.step.Sets {
		g := rec.groups[i]
		for i := range set.Batches {
			states, err := g.After(ctx, rec.tx, rowsOf(g, set, set.Batches[i]))
			if err == nil {
				set.Batches[i].After, err = rec.write(ctx, states)
			}
			if err == nil && rec.plan.MayAdopt(g) {
				first := set.Batches[i].First
				err = g.EachReferredTo(ctx, rec.tx, states, func(id string, at int) { set.adopt(id, first+at) })
			}
			if err != nil {
				return err
			}
		}
		if rec.step.Rows += g.Differing; g.Part == rec.plan.Target() && g.Operation != changes.Insert {
			overwritten += g.Differing
		}
	}
	if err := rec.plan.CheckCount(ctx, rec.tx, overwritten); err != nil || len(rec.groups) == 0 {
		return err
	}
	if rehearse {
		if err := rec.rehearse(ctx); err != nil {
			return err
		}
	}
	return rec.record.AddRowStep(ctx, rec.tx, rec.step)
}

// AddRowStep adds a step that will be committed with the transaction.
func (r *Record) AddRowStep(ctx context.Context, tx *changes.Tx, step *Step) error {
	step.Seq, r.Steps = r.lastSeq+1, append(r.Steps, step)
	return r.add(ctx, tx, pendingRow{step: step})
}

func (rec *Recording) rehearse(ctx context.Context) error {
	tx := rec.tx
	err := rec.record.flush(ctx, tx)
	if err == nil {
		err = tx.Do(ctx, "SAVEPOINT rehearsal")
	}
	if err != nil {
		return err
	}
	// The real undo comes later, when NOW() differs in every part. A server may forbid moving the clock.
	moved := tx.Do(ctx, "SET timestamp = UNIX_TIMESTAMP() + 34567891") == nil
	outcome, err := rec.record.UndoRows(ctx, tx, []*Step{rec.step}, UndoOptions{})
	if err == nil && moved {
		err = tx.Do(ctx, "SET timestamp = DEFAULT")
	}
	if err == nil {
		err = tx.Do(ctx, "ROLLBACK TO SAVEPOINT rehearsal")
	}
	if err == nil && len(outcome.Conflicts) > 0 {
		return changes.Obstacle("a row " + outcome.Conflicts[0].Reason)
	}
	return err
}
