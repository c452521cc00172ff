package ddl

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/dbpool"
)

// reversal is the undo of an ALTER TABLE on the table as it is now.
type reversal struct {
	definition.Reversal
	table  domain.Name
	change definition.Change
	now    *definition.Table
	values *keptValues // nil if none are left to put back
	// doomed are the columns that go, and conversions those that get their old types.
	doomed      []definition.Column
	conversions []conversion
}

func newReversal(table domain.Name, change definition.Change, now *definition.Table) *reversal {
	r := &reversal{Reversal: change.Reverse(now), table: table, change: change, now: now}
	r.doomed = slices.Clone(now.Columns)
	for _, wanted := range r.Want.Columns {
		if source, found := r.Sources.Of(wanted, now); found {
			r.doomed = slices.DeleteFunc(r.doomed, func(c definition.Column) bool { return c == source })
			if c := (conversion{from: source, to: wanted}); !source.Generated && c.narrows() && r.Sources != nil {
				r.conversions = append(r.conversions, c)
			}
		}
	}
	return r
}

// removes reports whether the reversal takes away a column, or some of the values that one can hold.
func (r *reversal) removes() bool { return len(r.doomed)+len(r.conversions) > 0 }

// first is the clauses that give the table its old columns, and all else that need not wait for their values.
func (r *reversal) first() string {
	var empty []string
	if r.values != nil {
		empty = r.values.Lost
	}
	return definition.Alter(r.now, r.Interim(r.now, empty), r.Sources)
}

// rows shows the table's rows under the columns' old names.
func (r *reversal) rows() rows {
	var terms []string
	for _, wanted := range r.Want.Columns {
		source, found := r.Sources.Of(wanted, r.now)
		if found && (r.values == nil || !slices.Contains(r.values.Lost, wanted.Name)) {
			terms = append(terms, inCollationOf(wanted, source, quoted(source))+" AS "+quoted(wanted))
		}
	}
	return rowsOf(r.table).renamed(terms)
}

// inCollationOf makes a value of a column compare as it would in another.
func inCollationOf(wanted, source definition.Column, value string) string {
	if wanted.Collation == "" || wanted.Collation == source.Collation || wanted.Charset == "binary" {
		return value
	}
	return "CONVERT(" + value + " USING " + wanted.Charset + ") COLLATE " + wanted.Collation
}

// planReversal checks all that needs no lock. The table may still have the name that the statement gave it.
func (u *undo) planReversal(ctx context.Context, table domain.Name) (*reversal, error) {
	altered := u.Altered
	if present, err := u.kindOf(ctx, table); err != nil || !present.isTable() {
		return nil, cmp.Or(err, tableGone(table))
	}
	now, err := u.exact(ctx, table)
	if err != nil {
		return nil, err
	}
	change := altered.change()
	r := newReversal(table, change, now.Renamed(table, altered.Table))
	if r.Conflict != "" && !u.resumed {
		return nil, refusal("%s of table %q has been added or changed since; take that back first",
			r.Conflict, table.Name)
	}
	if altered.SetsCounter || altered.Values != nil && slices.ContainsFunc(change.Before.Columns,
		func(c definition.Column) bool { return c.AutoIncrement && change.Changed(c) }) {
		r.Want.Counter = cmp.Or(change.Before.Counter, "1")
	}
	if err := u.findValues(ctx, r); err != nil {
		return nil, err
	}
	returning := newConstraints(r.Want, r.now)
	return r, cmp.Or(u.checkNamesFree(ctx, table, returning),
		u.checkConstraints(ctx, table, r.rows(), returning, altered.Broken))
}

// findValues decides whether kept values are still to be put back.
func (u *undo) findValues(ctx context.Context, r *reversal) error {
	values := u.Altered.Values
	if values == nil {
		return nil
	}
	held, err := u.any(ctx, "SELECT 1 FROM "+u.copyName(1).Quoted())
	switch missing := dbpool.Number(err) == dbpool.ErrUnknownTable; {
	case missing && !u.resumed:
		return copyRemoved(r.table)
	case err != nil && !missing:
		return err
	}
	values.change = r.change
	neverRan := u.step.State == journal.StepStarted && r.Sources == nil
	if held && !neverRan {
		for _, c := range values.columns(values.Key) {
			if _, found := r.Sources.Of(c, r.now); !found {
				return refusal("column %q of table %q, by which the old values find their rows, has been dropped or "+
					"renamed since; take that back first", c.Name, r.table.Name)
			}
		}
		r.values = values
	} else if u.resumed && r.change.Before.SameColumns(r.change.After) {
		// A column that is dropped and added alike holds its old values unless the kept table does.
		r.Sources, r.doomed = nil, nil
	}
	if neverRan && !u.options.DryRun {
		return u.dropCopies(ctx)
	}
	return nil
}

// checkAlterBack is the dry run of alterBack.
func (u *undo) checkAlterBack(ctx context.Context, table domain.Name) error {
	r, err := u.planReversal(ctx, table)
	if err != nil {
		return err
	}
	if u.options.DryRun && u.record.Steps[len(u.record.Steps)-1] != u.step {
		// A probe would not see the later steps undone. The undo itself runs it.
		r.conversions = slices.DeleteFunc(r.conversions, u.lossTest(r).needsProbe)
	}
	lossy, err := u.lossTest(r).runUnlocked(ctx, u.session)
	if err != nil {
		return err
	}
	return u.approveLosses(ctx, r, lossy)
}

func (u *undo) lossTest(r *reversal) *lossTest {
	return &lossTest{table: r.table, conversions: r.conversions, values: r.values, kept: u.copyName(1)}
}

// approveLosses asks if the table holds something newer than the change that its old definition has no place for.
func (u *undo) approveLosses(ctx context.Context, r *reversal, lossy []conversion, losses ...string) error {
	for _, c := range r.doomed {
		written, err := u.written(ctx, r.table, c)
		if err != nil {
			return err
		}
		if _, noted := u.Altered.Fingerprints[c.Name]; written && u.resumed && !noted && !c.ConstantDefault() {
			losses = append(losses, fmt.Sprintf("drops column %q of table %q, %s", c.Name, r.table.Name, unnoted))
		} else if written {
			losses = append(losses, columnLoss(r.table, c))
		}
	}
	for _, c := range lossy {
		losses = append(losses, conversionLoss(r.table, c))
	}
	if r.values != nil {
		loss, err := u.strandedLoss(ctx, r)
		if err != nil {
			return err
		}
		if loss != "" {
			losses = append(losses, loss)
		}
	}
	if r.removes() {
		return u.approveRemoval(r.table, losses...)
	}
	if len(losses) == 0 {
		return nil
	}
	return u.options.Approve(losses...)
}

// strandedLoss says why kept values would not find their rows, or gives "".
func (u *undo) strandedLoss(ctx context.Context, r *reversal) (loss string, err error) {
	var stranded bool
	if r.values.Keyless {
		stranded, err = u.any(ctx, r.values.stranded(r, u.copyName(1)))
		loss = "discards the old values of rows that have been changed or deleted since, " +
			"as table %q has no key to find them by"
	} else {
		stranded, err = u.rekeyed(ctx, r)
		loss = "discards the old values of rows of table %q whose key seems to have changed since, " +
			"or gives them to other rows; to keep them, change those keys back first"
	}
	if !stranded {
		return "", err
	}
	return fmt.Sprintf(loss, r.table.Name), err
}

// written reports whether an added column holds anything but what the server filled it with.
func (u *undo) written(ctx context.Context, table domain.Name, c definition.Column) (bool, error) {
	switch {
	case c.Generated:
		return false, nil
	case c.ConstantDefault():
		return u.any(ctx, rowsOf(table).find(c.DiffersFromDefault()))
	}
	sum, err := u.fingerprint(ctx, table, []definition.Column{c})
	return sum != "0" && sum != u.Altered.Fingerprints[c.Name], err
}
