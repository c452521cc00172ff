package journal

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// Undo takes back a change to rows, within a transaction that holds them all locked.
type Undo struct {
	*Record
	tx    *changes.Tx
	parts []*undoPart
}

type undoPart struct {
	recordedPart
	table *changes.Table // as it is now
	// The rows, by what the undo does to them. It leaves out those that the change left as they were.
	inserts, updates, deletes []*entry
}

// entry is a row of the journal, without its image.
type entry struct {
	seq                       int
	beforeKey, afterKey       changes.Image
	beforeDigest, afterDigest string
}

func (p *undoPart) before(e *entry) string { return p.Key.Equal(e.beforeKey) }
func (p *undoPart) after(e *entry) string  { return p.Key.Equal(e.afterKey) }

// Open locks the record and its rows, and refuses if any is not as the change left it.
func (r *Record) Open(ctx context.Context, tx *changes.Tx) (*Undo, error) {
	if err := tx.Do(ctx, "DO 0"); err != nil { // begins the transaction
		return nil, err
	}
	if err := r.reload(ctx, tx.Session, " FOR UPDATE"); err != nil {
		return nil, err
	}
	return r.open(ctx, tx)
}

func (r *Record) open(ctx context.Context, tx *changes.Tx) (*Undo, error) {
	u := &Undo{Record: r, tx: tx}
	for _, recorded := range r.Parts {
		table, err := openTable(ctx, tx, recorded.tableName, slices.Concat(recorded.Key, recorded.Fields))
		if err != nil {
			return nil, err
		}
		if !table.Transactional() {
			return nil, refusal("%q is no longer a table with transactions; convert it back to InnoDB first", table.Name)
		}
		u.parts = append(u.parts, &undoPart{recordedPart: recorded, table: table})
	}
	if err := u.load(ctx); err != nil {
		return nil, err
	}
	for _, part := range u.parts {
		if err := u.checkUnchanged(ctx, part); err != nil {
			return nil, err
		}
	}
	return u, nil
}

// openTable opens a table that must still have some columns.
func openTable(ctx context.Context, tx *changes.Tx, name tableName, fields changes.Fields) (*changes.Table, error) {
	table, err := tx.Open(ctx, name)
	if dbpool.Number(err) == dbpool.ErrUnknownTable || err == nil && table.View {
		return nil, refusal("table %q is gone; undo its drop, or give it its name back, first", name.Name)
	}
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		if c := table.Column(f.Name); c == nil || c.Generated() && !f.Computed {
			return nil, refusal("column %q of table %q is gone, so its values have no place to go", f.Name, name.Name)
		}
	}
	return table, nil
}

func (u *Undo) load(ctx context.Context) error {
	var rows int64
	query := fmt.Sprintf("SELECT seq,part,before_key,after_key,%s,after_digest FROM %s WHERE id=%d AND part IS NOT NULL ORDER BY seq DESC",
		changes.Digest("before_image"), u.journal.table.Quoted(), u.ID)
	err := u.tx.Each(ctx, query, func(row []sql.RawBytes) error {
		e := &entry{beforeKey: changes.Image(row[2]), afterKey: changes.Image(row[3]), beforeDigest: string(row[4]), afterDigest: string(row[5])}
		e.seq, _ = strconv.Atoi(string(row[0])) // an INT NOT NULL
		at, err := strconv.Atoi(string(row[1]))
		if err != nil || at < 0 || at >= len(u.parts) || (e.beforeKey == "") != (e.beforeDigest == "") {
			return changes.ErrDamaged
		}
		switch part := u.parts[at]; {
		case e.afterKey == "":
			part.inserts = append(part.inserts, e)
		case e.beforeKey == "":
			part.deletes = append(part.deletes, e)
		case e.beforeDigest != e.afterDigest:
			part.updates = append(part.updates, e)
		}
		rows++
		return nil
	})
	if err == nil && rows != u.Rows {
		return contracts.Errorf(contracts.Failed, "the record of change %d is damaged: it has %d of its %d rows", u.ID, rows, u.Rows)
	}
	return err
}

func (u *Undo) checkUnchanged(ctx context.Context, p *undoPart) error {
	const next = "; undo the later change first, or put the row right with a new write"
	differing, found, err := u.compare(ctx, p, slices.Concat(p.deletes, p.updates), p.after, func(e *entry) string { return e.afterDigest })
	switch {
	case err != nil:
		return err
	case differing != nil && found:
		return refusal("row %s of table %q has changed since%s%s", contracts.Private(p.Key.Show(differing.afterKey)), p.Name, p.retyped(), next)
	case differing != nil:
		return refusal("row %s of table %q has changed since: it was deleted%s", contracts.Private(p.Key.Show(differing.afterKey)), p.Name, next)
	}
	return changes.Lookup(ctx, u.tx, p.tableName, p.inserts, p.before, "1", func(e *entry, _ []sql.RawBytes) error {
		return refusal("row %s of table %q has changed since: another row has taken its key%s", contracts.Private(p.Key.Show(e.beforeKey)), p.Name, next)
	})
}

// compare returns the first entry that has not exactly one row with the wanted digest, and whether it has any row.
func (u *Undo) compare(ctx context.Context, p *undoPart, entries []*entry, condition, wanted func(*entry) string) (_ *entry, found bool, err error) {
	digests := make(map[*entry]string, len(entries))
	err = changes.Lookup(ctx, u.tx, p.tableName, entries, condition, changes.Digest(p.Fields.Image()), func(e *entry, row []sql.RawBytes) error {
		digests[e] += string(row[0])
		return nil
	})
	for _, e := range slices.Backward(entries) {
		if digest, found := digests[e]; err == nil && digest != wanted(e) {
			return e, found, nil
		}
	}
	return nil, false, err
}

// retyped names the columns whose type has changed, as likely causes of a difference.
func (p *undoPart) retyped() (causes string) {
	for _, f := range p.Fields {
		if now := p.table.Column(f.Name).Type.Declared; now != f.Type {
			causes += fmt.Sprintf(" (column %q was %.60s, and is now %.60s)", f.Name, f.Type, now)
		}
	}
	return causes
}

// Size is the number of rows that the undo changes.
func (u *Undo) Size() (rows int64) {
	for _, p := range u.parts {
		rows += int64(len(p.inserts) + len(p.updates) + len(p.deletes))
	}
	return rows
}

// Triggers lists the triggers that the undo fires.
func (u *Undo) Triggers() (triggers []changes.Trigger) {
	for _, p := range u.parts {
		triggers = append(triggers, p.triggers()...)
	}
	return triggers
}

func (p *undoPart) triggers() []changes.Trigger {
	rows := map[changes.Operation][]*entry{changes.Insert: p.inserts, changes.Update: p.updates, changes.Delete: p.deletes}
	return slices.DeleteFunc(slices.Clone(p.table.Triggers), func(t changes.Trigger) bool { return len(rows[t.Event]) == 0 })
}

// Restore puts the rows back and marks the record, without committing.
func (u *Undo) Restore(ctx context.Context) error {
	if err := u.restore(ctx); err != nil {
		return err
	}
	return u.save(ctx, u.tx.Session, stateUndone)
}
