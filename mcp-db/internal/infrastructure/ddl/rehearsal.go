package ddl

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// Rehearsal runs a script's schema changes on empty copies of its tables, to learn what each does and whether it can
// be taken back, before any of them runs for real.
type Rehearsal struct {
	engine  Engine
	lent    *mariadb.Session
	scratch *scratchSpace
	s       *session // during a statement
	dryRun  bool

	all               []*standIn
	current, original map[domain.Name]*standIn // by their names now, and by the names of the real tables
	constraints       map[domain.Name]string   // the aliases, by the real names
	realNames         []string                 // pairs of an alias and its real name
	// written holds the names whose rows the script has changed, so that they are no longer those of the origin.
	written map[domain.Name]bool
	// described has the copies that were described since the last schema change. It is nil for one that can't be made.
	described map[*standIn]*domain.Table
	// redo makes again, when another statement follows, the change that was taken back as a trial.
	redo func(context.Context) error
}

// Rehearse starts a rehearsal, which the caller closes. That of a dry run also tests changes against the real rows.
func (e Engine) Rehearse(lent *mariadb.Session, dryRun bool) *Rehearsal {
	return &Rehearsal{
		engine: e, lent: lent, scratch: &scratchSpace{journal: e.Journal}, dryRun: dryRun,
		current: map[domain.Name]*standIn{}, original: map[domain.Name]*standIn{},
		constraints: map[domain.Name]string{}, written: map[domain.Name]bool{},
	}
}

// Close drops the copies.
func (r *Rehearsal) Close(ctx context.Context) {
	if r.redo = nil; len(r.scratch.tables) > 0 {
		_ = r.during(ctx, func() error { // what is left is dropped by the next rehearsal
			r.s.dropScratch(ctx)
			return nil
		})
	}
}

func (r *Rehearsal) during(ctx context.Context, work func() error) (err error) {
	if r.s, err = r.engine.enter(ctx, r.lent, r.scratch); err != nil {
		return err
	}
	defer r.s.leave(ctx)
	if redo := r.redo; redo != nil {
		r.redo = nil
		if err := redo(ctx); err != nil {
			return err
		}
	}
	return work()
}

// Try rehearses the next schema change. An error is the one that the real statement would end in.
func (r *Rehearsal) Try(ctx context.Context, statement *domain.SchemaChange) (*Plan, error) {
	plan := &Plan{statement: statement}
	r.described = map[*standIn]*domain.Table{}
	return plan, r.during(ctx, func() error {
		// The copies show neither the account's rights on the real tables, nor errors in what is not run on them.
		err := changes.Try(ctx, r.lent, statement.Text.SQL)
		if dbpool.LacksPrivilege(err) || dbpool.Number(err) == changes.ErrSyntax {
			return err
		}
		switch target := statement.Object; {
		case statement.Verb == domain.Rename:
			err = r.rename(ctx, plan)
		case target == domain.IndexObject || statement.Verb == domain.Alter && target != domain.ViewObject:
			err = r.alter(ctx, plan)
		case statement.Verb == domain.Drop || statement.Verb == domain.Truncate:
			err = r.remove(ctx, plan)
		default:
			err = r.create(ctx, plan)
		}
		if err = plan.absorb(err); err == nil {
			err = plan.absorb(r.s.openScratch(ctx))
		}
		return err
	})
}

// TryRows notes a statement on rows, or a query. It reports whether earlier steps change a table that it names, so
// that it cannot be tried on the real ones. A dry run then has the server check it against the copies.
func (r *Rehearsal) TryRows(ctx context.Context, text domain.StatementText, writes bool) (rehearsed bool, err error) {
	copies := map[domain.Name]*standIn{}
	for _, mention := range text.Mentions {
		t := r.current[r.key(mention.Table)]
		if t != nil && t.changed {
			copies[mention.Table] = t
		}
		r.written[r.key(mention.Table)] = r.written[r.key(mention.Table)] || writes
	}
	if len(copies) == 0 || !r.dryRun {
		return len(copies) > 0, nil
	}
	for _, t := range copies {
		if table, err := r.describe(ctx, t); table == nil {
			return true, err
		}
	}
	if err := changes.Try(ctx, r.lent, r.forCopies(text, copies, nil)); !dbpool.LacksPrivilege(err) {
		return true, r.realError(err)
	}
	return true, nil
}

// NoteCascades says that a statement on rows may change tables that it does not name.
func (r *Rehearsal) NoteCascades(tables []domain.Name) {
	for _, table := range tables {
		r.written[r.key(table)] = true
	}
}

// Fresh reports whether a table is as the script created it, and tied to no other. Its rows need no record of their
// own, as they go with the table: see NoteRows.
func (r *Rehearsal) Fresh(name domain.Name) bool {
	t := r.current[r.key(name)]
	return t != nil && t.fresh
}

// Table describes a table as the statements so far leave it. It is nil if they leave it as it is, or leave none.
func (r *Rehearsal) Table(ctx context.Context, name domain.Name) (*domain.Table, error) {
	t := r.current[r.key(name)]
	if t == nil || !t.changed || t.kind == nothing {
		return nil, nil
	}
	return r.describe(ctx, t)
}

// describe makes a table's copy if need be, and describes it under the table's name.
func (r *Rehearsal) describe(ctx context.Context, t *standIn) (table *domain.Table, err error) {
	if table, known := r.described[t]; known {
		return table, nil
	}
	err = r.during(ctx, func() error {
		if err := r.copy(ctx, t); err != nil {
			return new(Impact).absorb(err)
		}
		if table = new(domain.Table); t.kind == nothing {
			return nil
		}
		described, err := r.lent.Table(ctx, t.scratch.Database, t.scratch.Name)
		if err == nil {
			*table = *described
			table.Database, table.Name, table.ForeignKeys = t.name.Database, t.name.Name, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	r.described[t] = table
	return table, nil
}

// runOnCopies runs a statement with every table that it names replaced. The target must be among them.
func (r *Rehearsal) runOnCopies(ctx context.Context, statement *domain.SchemaChange, target *standIn) error {
	if err := r.copy(ctx, target); err != nil {
		return err
	}
	copies := map[domain.Name]*standIn{}
	for _, mention := range statement.Text.Mentions {
		t, err := r.find(ctx, mention.Table)
		if err != nil {
			return err
		}
		switch {
		case slices.ContainsFunc(statement.Renamings, func(to domain.Renaming) bool { return to.To == mention.Table }):
			t = target // the copy keeps its name
		case t != target && !t.changed && (t.kind == sequence || t.kind == "SYSTEM VIEW" ||
			statement.Object == domain.ViewObject):
			continue // it is only read
		}
		if err := r.copy(ctx, t); err != nil {
			return err
		}
		if t != target && statement.Verb == domain.Alter {
			if err := r.s.openParents(ctx, t.scratch); err != nil {
				return err
			}
		}
		copies[mention.Table] = t
	}
	if copies[statement.Targets[0]] != target {
		return changes.Obstaclef("the statement could not be rehearsed")
	}
	aliased := r.forCopies(statement.Text, copies, target)
	if statement.Verb == domain.Create && statement.Object == domain.TableObject {
		var collation string
		err := r.s.GetContext(ctx, &collation, `SELECT COALESCE(MAX(DEFAULT_COLLATION_NAME), '')
			FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?`, target.name.Database)
		if err != nil {
			return err
		}
		aliased = withDefaultCollation(aliased, collation)
	}
	_, err := r.s.run(ctx, aliased)
	if dbpool.LacksPrivilege(err) {
		return changes.Obstaclef("the account lacks a right to rehearse it (%v); grant it that on %s.*",
			r.realError(err), domain.QuoteName(r.s.home))
	}
	if err != nil || statement.Object == domain.ViewObject {
		return r.realError(err)
	}
	return r.giveIndexesRealNames(ctx, target)
}

// noteWritten says that a statement which destroys data was judged without the rows that the script writes first.
func (r *Rehearsal) noteWritten(plan *Plan, t *standIn) {
	if plan.Rows == 0 && r.written[r.key(t.name)] {
		plan.Unchecked = append(plan.Unchecked, fmt.Sprintf(
			"whether earlier statements leave rows in %q, in which case this one needs approval", t.name.Name))
	}
}

// noteUnlocked is for a change whose undo takes something away, and so needs the table's lock.
func (r *Rehearsal) noteUnlocked(ctx context.Context, plan *Plan, t *standIn) {
	if r.s.mayLock(ctx, t.name.Database) != nil {
		plan.UnlockedLoss = unlockedLoss(t.name)
	}
}

// unrehearsed notes an Obstacle to running a statement on a copy, after which later ones cannot run on it either.
func (t *standIn) unrehearsed(plan *Plan, err error) error {
	obstacle, found := errors.AsType[changes.Obstacle](err)
	if !found {
		return err
	}
	t.obstacle = obstacle
	plan.Unchecked = append(plan.Unchecked, "the statement was not rehearsed, as "+string(obstacle))
	return nil
}
