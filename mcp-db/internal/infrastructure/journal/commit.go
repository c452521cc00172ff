package journal

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/values"
)

// pendingRow is a row of the journal that has yet to be sent: a step, or a piece of packed images.
type pendingRow struct {
	seq    int
	step   *Step
	images []byte
}

// pieceBytes is the size of a piece, and that at which pending rows are sent.
const pieceBytes = changes.MaxStatementBytes / 2

func (r *Record) add(ctx context.Context, tx *changes.Tx, row pendingRow) error {
	const stepBytes = 4 << 10 // a guess that suits all but the widest tables
	r.lastSeq++
	if row.seq = r.lastSeq; row.step != nil {
		r.pendingBytes += stepBytes
	}
	r.pending, r.pendingBytes = append(r.pending, row), r.pendingBytes+len(row.images)
	if r.pendingBytes < pieceBytes {
		return nil
	}
	return r.flush(ctx, tx)
}

func (r *Record) flush(ctx context.Context, tx *changes.Tx) error {
	if err := r.begin(ctx, tx); err != nil || len(r.pending) == 0 {
		return err
	}
	return r.explain(tx.Do(ctx, r.takePending(strconv.FormatInt(r.ID, 10))))
}

// takePending returns the statement that writes the pending rows under an id, given as SQL.
func (r *Record) takePending(id string) string {
	if len(r.pending) == 0 {
		return ""
	}
	tuples := changes.BatchOf(r.pending, func(row pendingRow) string {
		if row.step != nil {
			return fmt.Sprintf("(%s,%d,%s,NULL)", id, row.seq, quoteJSON(row.step))
		}
		return fmt.Sprintf("(%s,%d,NULL,_binary%s)", id, row.seq, values.Quote(string(row.images)))
	})
	r.pending, r.pendingBytes = nil, 0
	return "INSERT INTO " + r.table.Quoted() + " (id,seq,manifest,before_image) VALUES " + strings.Join(tuples, ",") +
		";"
}

// Commit commits the transaction together with what is left to write of the record, whose state it sets.
// Like every write to the journal, it may return ErrMissing or an Obstacle; the transaction is then still open.
func (r *Record) Commit(ctx context.Context, tx *changes.Tx, state State) (err error) {
	r.State = state
	r.sumUp()
	if r.ID != 0 {
		_, err = tx.Commit(ctx, r.takePending(strconv.FormatInt(r.ID, 10))+r.updateHead())
		return r.explain(err)
	}
	whole := r.insertHead() + r.takePending("LAST_INSERT_ID()")
	if r.Operation == string(changes.Insert) && r.Rows == 1 { // the commonest write saves a round trip
		r.ID, err = tx.Commit(ctx, whole)
		return r.explain(err)
	}
	// Any other learns its id first, by which the caller can look it up if COMMIT gets no answer.
	if _, r.ID, err = tx.Exec(ctx, strings.TrimSuffix(whole, ";")); err == nil {
		_, err = tx.Commit(ctx, "")
	}
	return r.explain(err)
}

// Discard erases, within the open transaction, a record that has kept no tables.
func (r *Record) Discard(ctx context.Context, tx *changes.Tx) error {
	id := r.ID
	if r.ID, r.Steps, r.pending = 0, nil, nil; id == 0 {
		return nil
	}
	return tx.Do(ctx, fmt.Sprintf("DELETE FROM %s WHERE id=%d", r.table.Quoted(), id))
}
