package journal

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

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
	// A journal that cannot be written should show before the statement uses up AUTO_INCREMENT values.
	if err == nil && !r.journal.writable.Load() {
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
	set := &rowSet{
		Name: g.ID(), Operation: g.Operation, Key: g.Key, Fields: g.Fields, Others: g.Others.Names(),
		Orphans: marked[string]{}, BrokenChecks: marked[string]{}, Adopted: marked[string]{},
	}
	if g.Operation == changes.Update {
		set.Changed, set.Concealed = g.Changed, rec.plan.Conceal
	}
	for rows := range g.Batches() {
		set.Batches, rec.rows = append(set.Batches, rowBatch{First: rec.rows, Rows: len(rows)}), rec.rows+len(rows)
	}
	rec.step.Sets = append(rec.step.Sets, set)
	rec.step.Tables = domain.Union(rec.step.Tables, set.Name)
	return set
}

// rowsOf returns those of a group's rows that are in one of its set's batches.
func rowsOf(g *changes.Group, set *rowSet, batch rowBatch) []*changes.Row {
	return g.Rows[batch.First-set.Batches[0].First:][:batch.Rows]
}

func (rec *Recording) before(ctx context.Context, g *changes.Group) error {
	set := rec.addSet(g)
	for i := range set.Batches {
		batch := &set.Batches[i]
		states, err := g.Before(ctx, rec.tx, rowsOf(g, set, *batch))
		keys := keysOf(states)
		if err == nil {
			err = g.EachOrphan(ctx, rec.tx, keys, set.Orphans.in(*batch))
		}
		if err == nil {
			err = g.EachBrokenCheck(ctx, rec.tx, g.Key, keys, set.BrokenChecks.in(*batch))
		}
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
			if err := r.begin(ctx, rec.tx); err != nil {
				return 0, err
			}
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
				err = g.EachReferredTo(ctx, rec.tx, keysOf(states), set.Adopted.in(set.Batches[i]))
			}
			if err != nil {
				return err
			}
		}
		if set.Concealed {
			rec.step.Rows += int64(len(g.Rows))
		} else {
			rec.step.Rows += g.Differing
		}
		if g.Part == rec.plan.Target() && g.Operation != changes.Insert {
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
