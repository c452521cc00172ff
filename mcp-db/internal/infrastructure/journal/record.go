package journal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// recordedPart is one table of a change to rows, as it was then.
type recordedPart struct {
	tableName
	Key    changes.Fields `json:"key"`
	Fields changes.Fields `json:"fields"`
	// Changed are the columns that may differ in an updated row.
	Changed []string `json:"changed,omitempty"`
	// Dangling are the foreign keys that some of the rows already broke, which the undo therefore does not enforce.
	Dangling []string `json:"dangling,omitempty"`
}

// Recording is the record of a change whose transaction is still open.
type Recording struct {
	Record
	tx        *changes.Tx
	parts     []*changes.Part
	rehearses bool
}

// Begin records the rows of a plan as they are. Like Commit, it may return ErrMissing or an Obstacle.
//
// With rehearse, Commit first undoes the change and takes that back. Only so can it tell whether
// triggers will let the rows be restored as they were.
func (j *Journal) Begin(ctx context.Context, tx *changes.Tx, plan *changes.Plan, rehearse bool) (*Recording, error) {
	target := plan.Target()
	r := &Recording{tx: tx, rehearses: rehearse, Record: Record{
		journal: j, State: stateDone, Operation: plan.Operation, Database: target.Database, Table: target.Name, Rows: int64(plan.Size()),
	}}
	for _, part := range plan.Parts {
		if len(part.Rows) == 0 {
			continue
		}
		recorded, err := describePart(ctx, tx, part)
		if err != nil {
			return nil, err
		}
		r.parts, r.Parts = append(r.parts, part), append(r.Parts, recorded)
	}
	// The commonest write saves a round trip: its whole record goes with the COMMIT. Until the
	// journal has proved writable it does not, as a rollback would waste an AUTO_INCREMENT value.
	if plan.Operation == changes.Insert && r.Rows == 1 && !rehearse && j.writable.Load() {
		return r, nil
	}
	if err := r.insert(ctx, tx.Session); err != nil || plan.Operation == changes.Insert {
		return r, err
	}
	return r, r.writeImages(ctx)
}

func describePart(ctx context.Context, tx *changes.Tx, part *changes.Part) (recordedPart, error) {
	recorded := recordedPart{tableName: part.ID(), Key: part.Key, Fields: part.Fields}
	if part.Has(changes.Update) {
		for _, f := range part.Fields {
			if domain.HasName(part.Changed, f.Name) || domain.HasName(part.Moved, f.Name) || part.Column(f.Name).OnUpdate() {
				recorded.Changed = append(recorded.Changed, f.Name)
			}
		}
	}
	for _, key := range part.ForeignKeys {
		if !part.Has(changes.Delete) && !overlap(key.Columns, recorded.Changed) {
			continue
		}
		orphan, err := changes.OrphanAmong(ctx, tx, changes.Reference{ForeignKey: key, Child: part.ID()}, part.Table.Table, part.Rows, part.Before)
		switch {
		case dbpool.LacksPrivilege(err):
			return recorded, changes.Obstaclef("the account may not read the table that foreign key %q refers to", key.Name)
		case err != nil:
			return recorded, err
		case orphan != "":
			recorded.Dangling = append(recorded.Dangling, key.Name)
		}
	}
	return recorded, nil
}

func overlap(columns, others []string) bool {
	return slices.ContainsFunc(columns, func(column string) bool { return domain.HasName(others, column) })
}

// writeImages has the server copy the rows into the journal.
func (r *Recording) writeImages(ctx context.Context) error {
	const packetOverflow = 1301
	seq := 1
	for i, part := range r.parts {
		images := part.Key.Image() + "," + part.Fields.Image()
		for rows := range slices.Chunk(part.Rows, changes.BatchSize) {
			batch := changes.BatchOf(rows, part.Before)
			written, _, err := r.tx.Exec(ctx, fmt.Sprintf("INSERT INTO %s (id,seq,part,before_key,before_image) SELECT %d,%d+%s,%d,%s FROM %s WHERE %s",
				r.journal.table.Quoted(), r.ID, seq, batch.Place(), i, images, part.Quoted(), batch.Any()))
			switch {
			case dbpool.Number(err) == packetOverflow:
				return changes.TooLarge(part.Name)
			case dbpool.Number(err) == dbpool.ErrDuplicateKey, err == nil && written != int64(len(rows)):
				return changes.Obstaclef("the key of table %q does not tell its rows apart", part.Name)
			case err != nil:
				return r.journal.explain(err)
			}
			seq += len(rows)
		}
	}
	return nil
}

// Commit records what the rows have become, and commits the change with its record.
func (r *Recording) Commit(ctx context.Context) error {
	if r.ID == 0 {
		row := r.parts[0].Rows[0]
		head, err := r.insertStatement(fmt.Sprintf("0,x'%x',x'%x'", string(row.NewKey), row.Digest))
		if err == nil {
			r.ID, err = r.tx.Commit(ctx, head)
		}
		return r.journal.explain(err)
	}
	var last string
	for _, statement := range r.outcomes() {
		if last != "" {
			if err := r.tx.Do(ctx, last); err != nil {
				return r.journal.explain(err)
			}
		}
		last = statement
	}
	if r.rehearses {
		if err := r.rehearse(ctx, last); err != nil {
			return err
		}
		last = ""
	}
	_, err := r.tx.Commit(ctx, last)
	return r.journal.explain(err)
}

// outcomes are the statements that write the key and digest of each row that exists after the change.
func (r *Recording) outcomes() (statements []string) {
	const rowsPerStatement = 1000
	var tuples []string
	seq := 0
	for i, part := range r.parts {
		for _, row := range part.Rows {
			if seq++; row.NewKey != "" {
				tuples = append(tuples, fmt.Sprintf("(%d,%d,%d,x'%x',x'%x')", r.ID, seq, i, string(row.NewKey), row.Digest))
			}
		}
	}
	for some := range slices.Chunk(tuples, rowsPerStatement) {
		statements = append(statements, "INSERT INTO "+r.journal.table.Quoted()+" (id,seq,part,after_key,after_digest) VALUES "+
			strings.Join(some, ",")+" ON DUPLICATE KEY UPDATE after_key=VALUES(after_key),after_digest=VALUES(after_digest);")
	}
	return statements
}

func (r *Recording) rehearse(ctx context.Context, first string) error {
	if err := r.tx.Do(ctx, first+"SAVEPOINT rehearsal"); err != nil {
		return r.journal.explain(err)
	}
	// The real undo comes later, when NOW() differs in every part. A server may forbid moving the clock.
	if err := r.tx.Do(ctx, "SET timestamp = UNIX_TIMESTAMP() + 34567891"); err != nil && dbpool.IsConnectionLost(err) {
		return err
	}
	undo, err := r.open(ctx, r.tx)
	if err == nil {
		err = undo.restore(ctx)
	}
	if contracts.CodeOf(err) == contracts.Conflict {
		return changes.Obstacle(strings.ReplaceAll(contracts.Redacted(err), " (?)", "")) // an obstacle is logged, so it holds no values
	}
	if err != nil {
		return err
	}
	return r.tx.Do(ctx, "ROLLBACK TO SAVEPOINT rehearsal")
}
