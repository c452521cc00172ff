package ddl

import (
	"context"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/shared/dbpool"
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
	Floats       floatDefaults     `json:"floats,omitempty"`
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

func (a *application) alter(ctx context.Context, rehearsed definition.Change) error {
	name := a.Targets[0]
	printed, err := a.printed(ctx, name)
	if err != nil {
		return err
	}
	before, err := a.exact(ctx, name)
	if err != nil {
		return err
	}
	if !before.SameColumns(rehearsed.Before) {
		return errNotAsRehearsed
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
	if altered.Floats, err = a.floatDefaults(ctx, name, before); err != nil {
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
		err = a.alterLocked(ctx, change, risks, printed)
	}
	if err != nil {
		return err
	}
	return a.noteResult(ctx, change)
}

// alterLocked looks at the rows, keeps their values and runs the statement, and lets nobody write in between.
func (a *application) alterLocked(
	ctx context.Context, change definition.Change, risks []risk, printed *definition.Table,
) error {
	name, kept, values := a.Targets[0], a.copyName(1), a.Altered.Values
	write := slices.Concat([]domain.Name{name}, change.Before.Sequences(), change.After.Sequences())
	var parents []domain.Name // MySQL adds no foreign key to a table outside the lock
	for _, key := range definition.Missing(change.After.ForeignKeys, change.Before.ForeignKeys) {
		if present, err := a.kindOf(ctx, key.Parent); err == nil && present.isTable() && !a.MariaDB {
			parents = append(parents, key.Parent)
		}
	}
	if values != nil {
		if err := a.do(ctx, values.create(kept)); err != nil {
			return err
		}
		write = append(write, kept)
	}
	return a.locked(ctx, write, parents, func() (err error) {
		if err := a.unchanged(ctx, name, printed); err != nil {
			return err
		}
		var keeps bool
		if a.impact, keeps, err = a.assessRisks(ctx, name, tableData{name, rowsOf(name)}, risks, values); err != nil {
			return err
		}
		if a.impact.Obstacle != "" {
			return a.impact.Obstacle
		}
		if err := a.approve(a.impact); err != nil {
			return err
		}
		if keeps {
			if err := values.fill(ctx, a.session, name, kept); err != nil {
				return err
			}
		}
		a.Altered.rejected = false
		if err := a.runStatement(ctx); dbpool.Number(err) != errNotLocked {
			return err
		}
		return changes.Obstaclef("the server cannot rebuild a table that draws on a sequence while it is locked")
	})
}

const errNotLocked = 1100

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
