package ddl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

func (r *Rehearsal) alter(ctx context.Context, plan *Plan) error {
	statement := plan.statement
	t, err := r.find(ctx, statement.Targets[0])
	switch {
	case err != nil || t.kind == nothing && statement.IfExists && statement.Verb == domain.Alter:
		return err
	case t.kind == nothing:
		return unknownTable(t.name)
	case t.kind == aView && len(statement.Renamings) > 0:
		return r.rename(ctx, plan)
	case t.kind == aView:
		return contracts.Errorf(contracts.Invalid, "%q is a view; use ALTER VIEW", t.name.Name)
	case t.kind == sequence:
		return changes.Obstaclef("a sequence's position is not kept")
	case len(statement.Partners) > 0:
		t.obstacle = changes.Obstaclef("rows move between table %q and another", t.name.Name)
	}
	aliased, err := r.alterCopy(ctx, plan, t)
	t.changed, t.fresh = true, false
	if errors.As(err, new(changes.Obstacle)) {
		_, _ = plan.absorb(err), t.unrehearsed(plan, err)
		return cmp.Or(r.assessUnrehearsed(ctx, plan, t), r.rename(ctx, plan))
	} else if err != nil {
		return err
	}
	risks := risksOf(statement, *plan.change)
	values := planValues(*plan.change, risks)
	if err := r.assess(ctx, plan, t, risks, values); err != nil {
		return err
	}
	if slices.ContainsFunc(risks, func(r risk) bool { return r.loss != "" && r.where == "" }) {
		r.noteWritten(plan, t)
	}
	if err := r.testRows(ctx, plan, t); err != nil {
		return err
	}
	if newReversal(t.name, *plan.change, plan.change.After).removes() {
		r.noteUnlocked(ctx, plan, t)
	}
	if plan.Obstacle == "" {
		if err := plan.absorb(r.tryUndo(ctx, t, aliased, values)); err != nil {
			return err
		}
	}
	return r.rename(ctx, plan)
}

// alterCopy runs the statement on the table's copy, fills in the plan's change, and returns it under the aliases.
func (r *Rehearsal) alterCopy(ctx context.Context, plan *Plan, t *standIn) (aliased definition.Change, err error) {
	statement := plan.statement
	if err := r.copyWhole(ctx, t); err != nil {
		return aliased, err
	}
	if err := r.copyChildren(ctx, t, statement.Alteration); err != nil {
		return aliased, err
	}
	before, err := r.s.exact(ctx, t.scratch)
	if err != nil {
		return aliased, err
	}
	if err := r.runOnCopies(ctx, statement, t); err != nil {
		return aliased, err
	}
	after, err := r.s.exact(ctx, t.scratch)
	if err != nil {
		return aliased, err
	}
	aliased = definition.NewChange(before, after, statement.Alteration)
	plan.change = &definition.Change{Before: r.realTable(before), After: r.realTable(after),
		Sources: aliased.Sources}
	return aliased, nil
}

// copyChildren copies the tables that refer to a column that changes, since the server has rules for such columns.
func (r *Rehearsal) copyChildren(ctx context.Context, parent *standIn, alteration domain.Alteration) error {
	columns := slices.Clone(alteration.DroppedColumns)
	for _, changed := range alteration.ChangedColumns {
		columns = append(columns, changed.Name)
	}
	if len(columns) == 0 || !parent.hasOrigin() {
		return nil
	}
	children, err := r.s.children(ctx, parent.origin, columns)
	for i := 0; i < len(children) && err == nil; i++ {
		var child *standIn
		if child, err = r.findOriginal(ctx, children[i]); err == nil {
			err = new(Impact).absorb(r.copyWhole(ctx, child))
		}
	}
	return err
}

func (t *standIn) hasRows() bool { return t.hasOrigin() && !t.emptied }

func (r *Rehearsal) assess(ctx context.Context, plan *Plan, t *standIn, risks []risk, values *keptValues) (err error) {
	change := plan.change
	if len(risks) > 0 && t.hasRows() {
		plan.Impact, _, err = r.s.assessRisks(ctx, t.name, t.data(), risks, values)
		if dbpool.LacksPrivilege(err) {
			return plan.absorb(changes.Obstaclef("the account may not read table %q; grant it SELECT", t.name.Name))
		}
	}
	if err == nil && t.hasRows() && mayRewriteRows(*change) {
		err = plan.absorb(r.s.checkComputed(ctx, t.data().rows, change.Before))
	}
	if err == nil && len(risks) > 0 {
		err = plan.absorb(r.s.mayLock(ctx, t.name.Database))
	}
	if err == nil {
		err = plan.absorb(r.s.mayRefer(ctx, t.name,
			definition.Missing(change.Before.ForeignKeys, change.After.ForeignKeys)))
	}
	if err != nil || values == nil || !t.hasOrigin() {
		return err
	}
	triggers, err := r.s.triggers(ctx, t.origin, onUpdate)
	plan.Caveat = r.s.triggerCaveat(ctx, t.name, triggers)
	return plan.absorb(cmp.Or(err, r.s.mayKeep(ctx, t.origin)))
}

// mayRewriteRows is false for a change to indexes alone.
func mayRewriteRows(change definition.Change) bool {
	after := change.After.Clone()
	after.Indexes = change.Before.Indexes
	return !after.Equal(change.Before)
}

// assessUnrehearsed takes the worst for granted.
func (r *Rehearsal) assessUnrehearsed(ctx context.Context, plan *Plan, t *standIn) (err error) {
	var losses []string
	for _, name := range plan.statement.DroppedColumns {
		losses = append(losses, fmt.Sprintf("drops the column %q", name))
	}
	plan.Losses = []string{fmt.Sprintf("%s (%q)", cmp.Or(strings.Join(losses, ", and "), "alters the table"),
		t.name.Name)}
	if t.hasRows() {
		plan.Rows, err = r.s.count(ctx, t.origin, nil)
	}
	if dbpool.LacksPrivilege(err) {
		return nil
	}
	return err
}

// tryUndo takes the change back on the copy, and returns an Obstacle unless that gives the old definition.
func (r *Rehearsal) tryUndo(ctx context.Context, t *standIn, change definition.Change, values *keptValues) error {
	back := newReversal(t.scratch, change, change.After)
	back.values = values
	forth := definition.Sources{}
	for old, now := range change.Sources {
		forth[strings.ToLower(now)] = old
	}
	if err := r.s.checkPrintable(definition.Alter(change.After, back.Want, back.Sources)); err != nil {
		return err
	}
	if err := r.s.checking(ctx, r.s.checksKeys, alterTable(t.scratch, back.first())...); err != nil {
		return undoFails(r.realError(err))
	}
	r.redo = func(ctx context.Context) error {
		return t.unrehearsed(new(Plan), r.asObstacle(t, r.reshapeCopy(ctx, t, change.After, forth)))
	}
	if err := r.reshapeCopy(ctx, t, back.Want, nil); err != nil {
		return undoFails(r.realError(err))
	}
	now, err := r.s.exact(ctx, t.scratch)
	if err == nil && !now.Equal(change.Before) {
		return changes.Obstaclef("on an empty copy, its undo did not bring back the same definition")
	}
	if err != nil || values == nil {
		return err
	}
	kept, err := r.s.newScratch(ctx)
	if err != nil {
		return err
	}
	if err = r.s.do(ctx, values.create(kept)); err == nil {
		err = values.prepare(ctx, r.s, kept)
	}
	return undoFails(err)
}

func (r *Rehearsal) reshapeCopy(
	ctx context.Context, t *standIn, want *definition.Table, sources definition.Sources,
) error {
	now, err := r.s.exact(ctx, t.scratch)
	if err != nil {
		return err
	}
	return r.s.reshape(ctx, t.scratch, now, want, sources)
}

func undoFails(err error) error {
	if dbpool.IsVerdict(err) {
		return changes.Obstaclef("on an empty copy, the server refused its undo (%v)", err)
	}
	return err
}

// testRows looks for real rows that would make the statement fail, and notes where the columns' values are afterwards.
func (r *Rehearsal) testRows(ctx context.Context, plan *Plan, t *standIn) error {
	change, before := *plan.change, t.data().rows
	t.follow(change)
	added := newConstraints(change.After, change.Before)
	var conversions []conversion
	for _, old := range change.Before.Columns {
		now, stays := change.Successor(old)
		if c := (conversion{old, now}); stays && !now.Generated && c.narrows() {
			conversions = append(conversions, c)
		}
	}
	for _, index := range change.After.Indexes { // under another collation, other values are equal
		recollated := slices.ContainsFunc(index.Columns, func(name string) bool {
			old, existed := change.Predecessor(name)
			now, _ := change.After.Column(name)
			return existed && old.Collation != now.Collation
		})
		if index.Unique() && recollated {
			added.unique = append(added.unique, index)
		}
	}
	if !r.s.checksKeys {
		added.keys = nil
	}
	switch matters := len(added.unique)+len(added.keys)+len(added.checks)+len(conversions) > 0; {
	case !r.dryRun || !matters || plan.statement.Ignore:
		return nil
	case r.written[r.key(t.name)]:
		plan.Unchecked = append(plan.Unchecked,
			fmt.Sprintf("whether the rows of %q fit, since earlier statements change them", t.name.Name))
		return nil
	case !t.hasRows():
		return nil
	}
	if err := r.testConversions(ctx, plan, before, conversions); err != nil {
		return err
	}
	added.parents = func(name domain.Name) rows {
		if parent := r.current[r.key(name)]; parent != nil && parent.hasRows() && !r.written[r.key(name)] {
			return parent.data().rows
		}
		return ""
	}
	found, untested, err := r.s.breaches(ctx, t.data().rows, added)
	if len(found) > 0 {
		return contracts.Errorf(contracts.Failed, "the statement would fail: a row of table %q %s", t.name.Name,
			strings.Replace(found[0].words, "is gone", "does not exist", 1))
	}
	for _, name := range untested {
		plan.Unchecked = append(plan.Unchecked, fmt.Sprintf("whether the rows keep the constraint %q", name))
	}
	return err
}

func (r *Rehearsal) testConversions(ctx context.Context, plan *Plan, from rows, conversions []conversion) error {
	for _, c := range conversions {
		value := quoted(c.from)
		if c.from.Charset != "" && c.to.Charset != "" {
			value = "RTRIM(" + value + ")" // the server cuts spaces rather than fail
		}
		condition, known := c.misfit(value)
		// The server rounds where the new type does not keep the old one's values, and that is asked about.
		if known = known && c.to.DataType().Keeps(c.from.DataType()) || !c.retypes(); !known {
			condition = "FALSE"
		}
		if c.to.NotNull && !c.to.AutoIncrement && c.to.DataType().Name != "timestamp" {
			condition = "(" + condition + ") OR " + value + " IS NULL"
		}
		switch found, err := r.s.any(ctx, from.find(condition)); {
		case found:
			return contracts.Errorf(contracts.Failed, "the statement would fail: column %q holds a value, or NULL, "+
				"that does not fit its new definition (%.60s)", c.from.Name, c.to.Type)
		case err != nil && !dbpool.IsVerdict(err):
			return err
		case err != nil || !known:
			plan.Unchecked = append(plan.Unchecked,
				fmt.Sprintf("whether each value of column %q converts to %.60s", c.from.Name, c.to.Type))
		}
	}
	return nil
}
