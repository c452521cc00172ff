package ddl

import (
	"cmp"
	"context"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// refill moves kept rows into a table that exists, beside those that it has got since. The rows leave the kept table
// in the transaction that brings them back, which makes it safe to run again.
func (u *undo) refill(ctx context.Context, k *keptTable) error {
	kept, before := u.copyName(k.Copy), k.table()
	now, err := u.exact(ctx, k.Name)
	if err != nil {
		return err
	}
	if err := u.checkRoom(ctx, k, now); err != nil {
		return err
	}
	if len(k.Triggers) == 0 {
		if k.Triggers, err = u.triggersToPause(ctx, k.Name, onInsert); err != nil {
			return err
		}
	}
	if u.options.DryRun {
		return nil
	}
	move, err := u.zoneFor(ctx, kept, stored(before))
	if err = cmp.Or(err, u.begin(ctx)); err != nil {
		return err
	}
	move = append(append(move, insertKept(k, kept, now)...), "DELETE FROM "+kept.Quoted(), "COMMIT")
	if len(k.Triggers) == 0 {
		err = u.emptyInto(ctx, k.Name, kept, nil, move)
	} else {
		err = u.locked(ctx, append([]domain.Name{k.Name, kept}, now.Sequences()...), nil, func() error {
			return u.emptyInto(ctx, k.Name, kept, k.Triggers, move)
		})
	}
	switch dbpool.Number(err) {
	case errSeveralRows:
		return refusal("a generated column of table %q would get other values than it had, as it does under another "+
			"time zone; if the table has got rows or been altered since, take that back first", k.Name.Name)
	case dbpool.ErrDuplicateKey:
		return refusal("table %q has changed since: another row now has a restored row's unique value (%w); "+
			"change that row first", k.Name.Name, contracts.Private(err))
	}
	if err == nil {
		_ = u.restoreCounter(ctx, k.Name, before) // the rows matter more than a failure
	}
	return err
}

const errSeveralRows = 1242

// insertKept returns statements that fail with errSeveralRows if a stored generated column gets other values.
func insertKept(k *keptTable, kept domain.Name, now *definition.Table) []string {
	var written, computed []definition.Column
	for _, c := range stored(k.table()) {
		if present, _ := now.Column(c.Name); !c.Generated {
			written = append(written, c)
		} else if present == c {
			computed = append(computed, c)
		}
	}
	insert := copyRows(kept, k.Name, written)
	if _, numbersDocuments := now.Column("FTS_DOC_ID"); numbersDocuments {
		insert += " ORDER BY FTS_DOC_ID" // InnoDB takes these only in rising order
	}
	if len(computed) == 0 {
		return []string{insert}
	}
	return []string{
		"SET @mcp_sum=(" + sumOf(k.Name, computed) + ")+(" + sumOf(kept, computed) + ")",
		insert,
		"SET @mcp_sum=(SELECT 1 UNION ALL SELECT 2 FROM DUAL WHERE @mcp_sum<>(" + sumOf(k.Name, computed) + "))",
	}
}

// checkRoom refuses if the table as it is now would not take the kept rows, or not as they are.
func (u *undo) checkRoom(ctx context.Context, k *keptTable, now *definition.Table) error {
	kept, before := u.copyName(k.Copy), k.table()
	if u.step.Format == 1 { // its definition is only as printed, but its copy has the same columns
		copied, err := u.exact(ctx, kept)
		if err != nil {
			return err
		}
		before.Columns = copied.Columns
	}
	var conversions []conversion
	for _, old := range before.Columns {
		present, found := now.Column(old.Name)
		c := conversion{from: old, to: present}
		switch {
		case old.Generated:
		case !found || present.Generated:
			return refusal("column %q of table %q is gone, so its values have no place to go", old.Name, k.Name.Name)
		case c.retypes() && !present.DataType().Keeps(old.DataType()):
			return refusal("column %q of table %q was %.60s and is now %.60s, which could round the restored values; "+
				"change it back first", old.Name, k.Name.Name, old.Type, present.Type)
		default:
			conversions = append(conversions, c)
		}
	}
	lossy, err := (&lossTest{table: kept, conversions: conversions}).runUnlocked(ctx, u.session)
	if err != nil {
		return err
	}
	if len(lossy) > 0 {
		return refusal("column %q of table %q has been changed since, and as %.80s it would not hold all of its "+
			"values; change it back first", lossy[0].from.Name, k.Name.Name, lossy[0].to.Type)
	}
	if err := u.checkNoCollision(ctx, k, now); err != nil {
		return err
	}
	rules := constraints{keys: now.ForeignKeys, checks: definition.Missing(now.Checks, before.Checks),
		parents: u.parentsOutside}
	return u.checkConstraints(ctx, k.Name, rowsOf(kept), rules, k.Dangling)
}

// checkNoCollision finds a collision before anything is moved, so that a dry run finds it too.
func (u *undo) checkNoCollision(ctx context.Context, k *keptTable, now *definition.Table) error {
	kept := u.copyName(k.Copy)
	both, err := u.any(ctx, "SELECT 1 FROM "+k.Quoted()+" WHERE EXISTS (SELECT 1 FROM "+kept.Quoted()+")")
	if err != nil || !both {
		return err
	}
	// Without a transaction, or a key after an interruption, nothing keeps the old rows from coming in twice.
	if now.Option("ENGINE") != "InnoDB" || u.resumed && !slices.ContainsFunc(now.Indexes, definition.Index.Unique) {
		return refusal("table %q has changed since: it has rows again; empty it first", k.Name.Name)
	}
	for _, index := range now.Indexes {
		if !index.Unique() {
			continue
		}
		columns := domain.QuoteAll(index.Columns)
		taken, err := u.any(ctx, "SELECT 1 FROM "+k.Quoted()+" JOIN "+kept.Quoted()+" USING ("+columns+")")
		if taken {
			return refusal("table %q has changed since: another row now has a restored row's unique value of %s; "+
				"change that row first", k.Name.Name, columns)
		}
		if err != nil && !rejected(err) { // a key on columns that have changed is left to the server
			return err
		}
	}
	return nil
}
