package ddl

import (
	"cmp"
	"context"
	"errors"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/lexer"
)

// alteration is a table whose definition a statement changed.
type alteration struct {
	Table  domain.Name `json:"table"`
	Before string      `json:"before"`
	// After is as rehearsed until the statement has run.
	After   string             `json:"after"`
	Sources definition.Sources `json:"sources"`
	// SetsCounter says that the statement named AUTO_INCREMENT, which otherwise moves on by itself.
	SetsCounter bool        `json:"sets_counter,omitempty"`
	Values      *keptValues `json:"values,omitempty"`
	// Fingerprints are those of the added columns that the server filled with a value for each row.
	Fingerprints map[string]string `json:"fingerprints,omitempty"`
	unprinted
	// Broken names the dropped constraints that some row broke all along.
	Broken []string `json:"broken,omitempty"`
	// Triggers are those that an undo takes away for a moment.
	Triggers []keptTrigger `json:"triggers,omitempty"`

	rejected bool // the statement is known not to have run
}

func (a *alteration) change() definition.Change {
	return definition.Change{
		Before:  definition.Parse(a.Before, a.Table.Database),
		After:   definition.Parse(a.After, a.Table.Database),
		Sources: a.Sources,
	}
}

func (a *application) alter(ctx context.Context, plan *Plan) error {
	name, rehearsed := a.Targets[0], plan.change
	printed, err := a.printed(ctx, name)
	if err != nil {
		return err
	}
	before, err := a.exact(ctx, name)
	if err != nil {
		return err
	}
	if !before.SameColumns(rehearsed.Before) {
		return errAlteredMeanwhile
	}
	change := definition.Change{Before: before, After: rehearsed.After, Sources: rehearsed.Sources}
	risks := risksOf(a.SchemaChange, change)
	altered := &alteration{
		Table: name, Before: before.String(), After: change.After.String(), Sources: change.Sources,
		SetsCounter: a.SetsCounter, Values: planValues(change, risks), rejected: true,
	}
	if altered.Broken, err = a.alreadyBroken(ctx, name, newConstraints(before, change.After)); err != nil {
		return err
	}
	if altered.unprinted, err = a.readUnprinted(ctx, name, before); err != nil {
		return err
	}
	a.Altered = altered
	if a.Renames, _, err = a.possibleRenames(ctx, a.Renamings); err != nil {
		return err
	}
	if err := a.save(ctx, journal.StepStarted); err != nil {
		return err
	}
	if len(risks) == 0 {
		altered.rejected = false
		err = a.runStatement(ctx)
	} else {
		err = a.alterLocked(ctx, change, risks, printed, plan.Rows)
	}
	if err != nil {
		return err
	}
	return a.noteResult(ctx, change)
}

// alterLocked looks at the rows, keeps their values and runs the statement, and lets nobody write in between.
func (a *application) alterLocked(
	ctx context.Context, change definition.Change, risks []risk, printed *definition.Table, rows int64,
) error {
	name, kept, values := a.Targets[0], a.copyName(1), a.Altered.Values
	write := []domain.Name{name}
	if values != nil {
		if err := a.do(ctx, values.create(kept)); err != nil {
			return err
		}
		write = append(write, kept)
	}
	look := func() error {
		if err := a.unchanged(ctx, name, printed); err != nil {
			return err
		}
		return a.keepValues(ctx, risks)
	}
	run := func(clauses ...string) error {
		a.Altered.rejected = false
		return a.runStatement(ctx, clauses...)
	}
	if len(change.Before.Sequences())+len(change.After.Sequences()) > 0 {
		if lexer.Read(a.Text.SQL).Find("PARTITION") { // no clause can follow it
			return changes.Obstaclef("a table that draws on a sequence cannot be locked while its partitions change")
		}
		return a.fenced(ctx, name, look, func(func() error) error { return run(keepWritersOut) })
	}
	var parents []domain.Name // MySQL adds no foreign key to a table outside the lock
	for _, key := range definition.Missing(change.After.ForeignKeys, change.Before.ForeignKeys) {
		if present, err := a.kindOf(ctx, key.Parent); err == nil && present.isTable() && !a.MariaDB {
			parents = append(parents, key.Parent)
		}
	}
	if values != nil && rows > fewRows && parents == nil && a.seesOthers(ctx) {
		err := a.fenced(ctx, name, look, func(handedOver func() error) error {
			if !a.endangersNobody(ctx, name) { // let them write, and copy again under the lock
				return errNoFence
			}
			return a.lockedAfter(ctx, 0, write[:1], nil, func() error {
				if err := cmp.Or(handedOver(), a.unchanged(ctx, name, printed)); err != nil {
					return err
				}
				return run()
			})
		})
		if !errors.Is(err, errNoFence) {
			return err
		}
		if err := a.do(ctx, "TRUNCATE "+kept.Quoted()); err != nil {
			return err
		}
	}
	return a.locked(ctx, write, parents, func() error {
		if err := look(); err != nil {
			return err
		}
		return run()
	})
}

const (
	// fewRows are copied so soon that readers may as well wait.
	fewRows = 10_000
	// keepWritersOut is the clause of an ALTER TABLE that takes over from a fence, and holds no lock of ours.
	keepWritersOut = "LOCK=SHARED"
)

// keepValues asks about what is at stake by now, and copies the values that could be lost.
func (a *application) keepValues(ctx context.Context, risks []risk) (err error) {
	name, values := a.Targets[0], a.Altered.Values
	var keeps bool
	if a.impact, keeps, err = a.assessRisks(ctx, name, tableData{name, rowsOf(name)}, risks, values); err != nil {
		return err
	}
	if a.impact.Obstacle != "" {
		return a.impact.Obstacle
	}
	if err := a.approve(a.impact); err != nil || !keeps {
		return err
	}
	return values.fill(ctx, a.session, name, a.copyName(1))
}

// noteResult replaces the rehearsed definition with the real one, and notes what the server put into new columns.
func (a *application) noteResult(ctx context.Context, change definition.Change) error {
	name := a.Targets[0]
	if len(a.Renames) > 0 {
		name = a.Renames[0].To
	}
	after, err := a.exact(ctx, name)
	if err != nil {
		return err
	}
	a.Altered.After, a.Altered.Fingerprints = after.Renamed(name, a.Targets[0]).String(), map[string]string{}
	for _, c := range change.Added() {
		if !c.Generated && !c.ConstantDefault() {
			if a.Altered.Fingerprints[c.Name], err = a.fingerprint(ctx, name, []definition.Column{c}); err != nil {
				return err
			}
		}
	}
	return nil
}
