package changes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
)

// A search without locks reads the transaction's snapshot, and so misses a row that the application commits later.
// That is harmless as long as the whole script misses it: the row then simply came afterwards. But cascades, and
// the queries inside a write, see the latest rows. This file keeps a script from acting on both views of a table.

// errOvertaken makes Transact start again, with searches that lock.
var errOvertaken = contracts.Errorf(contracts.Conflict,
	"it would remove rows that others have written since an earlier statement searched their table; "+
		"run the script again")

// NoteCopied says that a statement has taken values from the latest rows of tables, and holds their locks.
func (tx *Tx) NoteCopied(tables []domain.Name) { tx.copied = domain.Union(tx.copied, tables...) }

// NoteQueried says that a statement may have put values of tables into variables.
func (tx *Tx) NoteQueried(tables []domain.Name) { tx.queried = domain.Union(tx.queried, tables...) }

// written are the parts of the statement that give the values which it writes.
func (p *Plan) written() []domain.Fragment {
	values := slices.Concat(append([][]domain.Fragment{{p.Select}}, p.Values...)...)
	for _, a := range slices.Concat(p.Set, p.OnDuplicate) {
		values = append(values, a.Value)
	}
	return values
}

// ValueSources lists the tables that the written values may come from, through a variable too.
// A row that an update computes from itself does not count.
func (p *Plan) ValueSources(tx *Tx) (tables []domain.Name) {
	if p.Verb == domain.Update {
		tables = slices.Clone(p.From.Tables)
		if at := slices.Index(tables, p.Target().ID()); at >= 0 {
			tables = slices.Delete(tables, at, at+1)
		}
	}
	readsVariable := false
	for _, value := range p.written() {
		tables, readsVariable = append(tables, value.Tables...), readsVariable || len(value.Reads) > 0
	}
	if readsVariable {
		tables = slices.Concat(tables, tx.copied, tx.queried)
	}
	return domain.Union(nil, tables...)
}

// noteViews tells the transaction's later statements how this one has seen its tables.
func (p *Plan) noteViews(tx *Tx) {
	for _, value := range p.written() {
		tx.NoteCopied(value.Tables)
	}
	if p.inserts() {
		return
	}
	targets := make([]domain.Name, len(p.targets))
	for i, t := range p.targets {
		targets[i] = t.ID()
	}
	tx.searched = domain.Union(tx.searched, targets...)
	if p.Verb == domain.Update {
		tx.NoteCopied(slices.DeleteFunc(slices.Clone(p.From.Tables), func(table domain.Name) bool {
			return slices.Contains(targets, table)
		}))
	}
}

// searchLock has the search see the latest rows after errOvertaken, and in a table that the script has copied from,
// so that INSERT ... SELECT and then DELETE agree on them.
func (p *Plan) searchLock(tx *Tx) string {
	isCopied := func(t *target) bool { return slices.Contains(tx.copied, t.ID()) }
	if tx.dry || !tx.overtaken && !slices.ContainsFunc(p.targets, isCopied) {
		return ""
	}
	return " LOCK IN SHARE MODE"
}

// checkOvertaken fails if a row that will be deleted, or that a cascade reaches, is not as an earlier search saw it.
// A script that moves a customer's orders and then deletes the customer would otherwise delete a new order.
func (p *Plan) checkOvertaken(ctx context.Context, tx *Tx) error {
	for _, part := range p.Parts {
		if tx.dry || tx.overtaken || !slices.Contains(tx.searched, part.ID()) {
			continue
		}
		removed := slices.DeleteFunc(slices.Clone(part.Rows), func(r *Row) bool {
			return r.Named && r.Operation != Delete
		})
		for rows := range part.batches(removed, part.Fields) {
			latest, err := part.Images(ctx, tx, part.Key, part.Fields, part.Any(rows), keysOf(rows))
			if err != nil {
				return err
			}
			tx.dry = true
			seen, err := part.Images(ctx, tx, part.Key, part.Fields, part.Any(rows), keysOf(rows))
			if tx.dry = false; err != nil || !slices.Equal(seen, latest) {
				return cmp.Or(err, errOvertaken)
			}
		}
	}
	return nil
}

// sourceChanged reports whether the SELECT of an insert gives other rows in the snapshot than it does now.
func (p *Plan) sourceChanged(ctx context.Context, tx *Tx) (changed bool, err error) {
	columns := make([]string, len(p.columns))
	for i := range columns {
		columns[i] = "CRC32(" + sourceColumn(i) + ")"
	}
	checksum := "(" + p.fromSource("SUM(CRC32(CONCAT_WS(',',"+strings.Join(columns, ",")+")))") + ")"
	if err = tx.Do(ctx, "SET @mcp_source="+checksum); err == nil { // outside a SELECT, a subquery sees the latest rows
		err = tx.GetContext(ctx, &changed, "SELECT NOT (@mcp_source<=>"+checksum+")")
	}
	return changed, err
}
