package ddl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// creation is a table or sequence that a statement made.
type creation struct {
	Table      domain.Name `json:"table"`
	Definition string      `json:"definition,omitempty"`
	// Fingerprint is that of the rows that it was made with.
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (a *application) create(ctx context.Context) error {
	name := a.Targets[0]
	existing, err := a.kindOf(ctx, name)
	switch {
	case err != nil:
		return err
	case existing.isTable() && a.OrReplace:
		a.Created = &creation{Table: name}
		err = a.setAside(ctx, a.Targets)
	case existing != nothing:
		return a.runStatement(ctx) // it fails, or does nothing
	default:
		a.Created = &creation{Table: name}
		err = a.save(ctx, journal.StepStarted)
	}
	if err != nil {
		return err
	}
	if err := a.runStatement(ctx); err != nil {
		return err
	}
	made, err := a.printed(ctx, name)
	if err == nil {
		a.Created.Definition = made.String()
	}
	if err == nil && (a.HasQuery || a.Object == domain.SequenceObject) {
		a.Created.Fingerprint, err = a.fingerprint(ctx, name, stored(made))
	}
	if dbpool.LacksPrivilege(err) {
		return nil // the undo will ask before it drops what it cannot compare
	}
	return cmp.Or(err, a.inexact)
}

func (u *undo) dropCreated(ctx context.Context) error {
	if u.Created == nil {
		return nil
	}
	name := u.Created.Table
	if len(u.Copies) > 0 {
		// Unless the table that it replaced is set aside, that is the one with the name.
		if kept, err := u.kindOf(ctx, u.copyName(1)); err != nil || kept == nothing {
			return err
		}
	}
	if present, err := u.kindOf(ctx, name); err != nil || !present.isTable() {
		return err
	}
	if u.options.DryRun {
		return u.approveDrop(ctx, name)
	}
	if len(u.Copies) > 0 {
		if err := u.checkReturn(ctx, &u.Copies[0]); err != nil {
			return err
		}
	}
	if err := u.begin(ctx); err != nil {
		return err
	}
	return u.lockedIfAllowed(ctx, []domain.Name{name}, func() error {
		if err := u.approveDrop(ctx, name); err != nil {
			return err
		}
		err := u.checking(ctx, u.ChecksKeys && len(u.Copies) == 0, "DROP TABLE "+name.Quoted())
		u.changed = err == nil
		return err
	})
}

// unnoted ends the loss of a table or column that has no fingerprint to compare with.
const unnoted = "whose creation was cut off before its values were noted, so some may be newer"

// approveDrop asks if the created table has got anything since.
func (u *undo) approveDrop(ctx context.Context, name domain.Name) error {
	now, err := u.printed(ctx, name)
	if err != nil {
		return err
	}
	count, err := u.count(ctx, name, nil)
	if err != nil {
		return err
	}
	if count > 0 && u.resumed && u.Created.Definition == "" {
		return u.approveRemoval(name, fmt.Sprintf("drops table %q, %s", name.Name, unnoted))
	}
	if count > 0 {
		sum, err := u.fingerprint(ctx, name, stored(now))
		if err != nil {
			return err
		}
		if sum != u.Created.Fingerprint {
			return u.approveRemoval(name, tableLoss(name))
		}
	}
	triggers, err := u.triggerNames(ctx, name, onAny)
	altered := u.Created.Definition != "" && !now.Equal(definition.Parse(u.Created.Definition, name.Database))
	if err != nil {
		return err
	}
	if altered || len(triggers) > 0 {
		return u.approveRemoval(name, fmt.Sprintf("drops table %q, which has been altered or given triggers since",
			name.Name))
	}
	return u.approveRemoval(name)
}

// NoteRows lets the undo of an earlier step of the record, which created a table, drop it with the rows that it has
// now. It can run in the transaction that wrote them.
func NoteRows(ctx context.Context, lent *mariadb.Session, record *journal.Record, table domain.Name) error {
	for _, step := range slices.Backward(record.Steps) {
		c := &change{session: &session{Session: lent}, record: record, step: step}
		if json.Unmarshal(step.Schema, &c.effects) != nil || c.Created == nil || c.Created.Table != table {
			continue
		}
		columns := stored(definition.Parse(c.Created.Definition, table.Database))
		var err error
		if c.Created.Fingerprint, err = c.fingerprint(ctx, table, columns); err != nil {
			return err
		}
		return c.save(ctx, step.State)
	}
	return nil
}
