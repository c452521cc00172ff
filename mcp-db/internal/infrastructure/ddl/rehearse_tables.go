package ddl

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

func (r *Rehearsal) create(ctx context.Context, plan *Plan) error {
	statement := plan.statement
	t, err := r.find(ctx, statement.Targets[0])
	if err != nil {
		return err
	}
	isView := statement.Object == domain.ViewObject
	replaces := statement.OrReplace || statement.Verb == domain.Alter
	switch {
	case t.kind != nothing && statement.IfNotExists:
		return nil
	case t.kind != nothing && (!replaces || isView != (t.kind == aView)):
		return tableExists(t.name)
	case t.kind == nothing && statement.Verb == domain.Alter:
		return unknownTable(t.name)
	case t.kind != nothing:
		if err := plan.absorb(r.discard(ctx, plan, t)); err != nil {
			return err
		}
	}
	if statement.Verb == domain.Alter {
		t.kind, t.obstacle = aView, "the view is altered"
		plan.Unchecked = append(plan.Unchecked, "the view's new query was not tried")
		return nil
	}
	t.obstacle = ""
	err = r.runOnCopies(ctx, statement, t)
	if dbpool.IsVerdict(err) && statement.HasQuery && !r.dryRun { // the real statement has the last word on a query
		err = changes.Obstaclef("its query failed on the copies (%v)", err)
	}
	t.made, t.attached, t.changed, t.origin = err == nil, true, true, domain.Name{}
	t.kind = map[domain.Object]kind{
		domain.TableObject: "BASE TABLE", domain.ViewObject: aView, domain.SequenceObject: sequence,
	}[statement.Object]
	r.written[r.key(t.name)] = statement.HasQuery
	if t.made && t.kind.isTable() {
		made, err := r.s.printed(ctx, t.scratch)
		if err != nil {
			return err
		}
		t.fresh = len(made.ForeignKeys) == 0
		r.noteUnlocked(ctx, plan, t)
	}
	return cmp.Or(t.unrehearsed(plan, err), r.s.mayDrop(ctx, t.name.Database))
}

func (r *Rehearsal) remove(ctx context.Context, plan *Plan) error {
	statement := plan.statement
	for _, name := range statement.Targets {
		t, err := r.find(ctx, name)
		switch isView := statement.Object == domain.ViewObject; {
		case err != nil:
			return err
		case t.kind == nothing && statement.IfExists:
			continue
		case t.kind == nothing:
			return unknownTable(name)
		case t.kind == aView && !isView:
			return contracts.Errorf(contracts.Invalid, "%q is a view; use DROP VIEW", name.Name)
		case t.kind != aView && isView || statement.Object == domain.SequenceObject && t.kind != sequence:
			return contracts.Errorf(contracts.Invalid, "%q is a table; use DROP TABLE", name.Name)
		}
		if err := plan.absorb(r.discard(ctx, plan, t)); err != nil {
			return err
		}
	}
	return nil
}

// discard drops or empties a table, or drops a view. An Obstacle does not stop it.
func (r *Rehearsal) discard(ctx context.Context, plan *Plan, t *standIn) (err error) {
	verb, object := plan.statement.Verb, " TABLE "
	if t.kind == aView {
		if object = " VIEW "; t.hasOrigin() {
			err = r.s.checkViewReturns(ctx, t.origin)
		}
	} else {
		if err := r.checkChildless(ctx, t, plan.statement.Targets); err != nil {
			return err
		}
		if t.hasOrigin() {
			err = r.assessRemoval(ctx, plan, t)
		}
		r.noteWritten(plan, t)
	}
	if verb == domain.Truncate {
		t.emptied, t.changed, t.fresh, r.written[r.key(t.name)] = true, true, false, false
		return err
	}
	if t.made {
		err = cmp.Or(r.s.do(ctx, "DROP"+object+t.scratch.Quoted()), err)
	}
	*t = standIn{name: t.name, scratch: t.scratch, changed: true}
	return err
}

func (r *Rehearsal) assessRemoval(ctx context.Context, plan *Plan, t *standIn) error {
	rows := plan.Rows
	_, err := r.s.assessRemoval(ctx, plan.statement.Verb, t.origin, &plan.Impact)
	if t.emptied || t.kind == sequence {
		plan.Rows = rows
	}
	if err != nil {
		return err
	}
	// A server that insists on primary keys alters no table without one, not even to drop a foreign key.
	real, err := r.lent.Table(ctx, t.origin.Database, t.origin.Name)
	if err == nil && real.Key() == nil && len(real.ForeignKeys) > 0 && plan.statement.Verb != domain.Truncate {
		return r.copyWhole(ctx, t)
	}
	return err
}

// checkChildless fails as the server would if another table refers to one that is dropped or emptied.
func (r *Rehearsal) checkChildless(ctx context.Context, parent *standIn, going []domain.Name) error {
	if !r.s.checksKeys {
		return nil
	}
	remains := func(t *standIn) bool { return t != parent && t.kind.isTable() && !slices.Contains(going, t.name) }
	if parent.hasOrigin() {
		children, err := r.s.children(ctx, parent.origin, nil)
		if err != nil {
			return err
		}
		for _, name := range children {
			child, err := r.findOriginal(ctx, name)
			if err != nil {
				return err
			}
			if remains(child) && !child.attached && child.obstacle == "" {
				return &ReferencedError{Parent: parent.name, Child: child.name}
			}
		}
	}
	for _, child := range r.all {
		if !remains(child) || !child.attached || !child.made {
			continue
		}
		t, err := r.s.printed(ctx, child.scratch)
		if err != nil {
			return err
		}
		refers := func(key definition.ForeignKey) bool { return key.Parent == parent.scratch }
		if slices.ContainsFunc(t.ForeignKeys, refers) {
			return &ReferencedError{Parent: parent.name, Child: child.name}
		}
	}
	return nil
}

func (r *Rehearsal) rename(ctx context.Context, plan *Plan) error {
	for _, renaming := range plan.statement.Renamings {
		from, err := r.find(ctx, renaming.From)
		if err != nil {
			return err
		}
		to, err := r.find(ctx, renaming.To)
		switch {
		case err != nil:
			return err
		case from.kind == nothing && plan.statement.IfExists || from == to && plan.statement.Verb == domain.Alter:
			continue
		case from.kind == nothing:
			return unknownTable(renaming.From)
		case to.kind != nothing:
			return tableExists(renaming.To)
		}
		r.add(renaming.From).changed = true
		from.name, from.changed, from.fresh, r.current[r.key(renaming.To)] = renaming.To, true, false, from
		r.written[r.key(renaming.To)] = r.written[r.key(renaming.From)]
		err = cmp.Or(r.s.mayRename(ctx, renaming.From.Database), r.s.mayRename(ctx, renaming.To.Database))
		if err := plan.absorb(err); err != nil {
			return err
		}
	}
	return nil
}

const errTableExists = 1050

// unknownTable and tableExists are the server's errors, for what the rehearsal decides without it.
func unknownTable(name domain.Name) error {
	return &mysql.MySQLError{Number: dbpool.ErrUnknownTable, Message: "Table '" + name.String() + "' doesn't exist"}
}

func tableExists(name domain.Name) error {
	return &mysql.MySQLError{Number: errTableExists, Message: "Table '" + name.Name + "' already exists"}
}
