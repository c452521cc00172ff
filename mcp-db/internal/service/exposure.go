package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/masking"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// checkMasks refuses a step that misuses a masked column, and notes whether it would expose one.
func (w *write) checkMasks(masks masking.Checker, st *step) (err error) {
	var change masking.Change
	switch st.Kind {
	case validators.RowsStep:
		statement := *st.Rows
		if st.build != nil { // the order of a tool's limit is that of the key, which may be masked
			statement.OrderBy = domain.Fragment{}
		}
		change, err = masks.Rows(&statement)
	case validators.SchemaStep:
		change, err = masks.Schema(st.Schema)
	case validators.SetStep:
		if st.Assigned != "" {
			return masks.Setting("SET @row = (" + st.Assigned + ")")
		}
		err = masks.Setting(st.SQL)
	case validators.SelectStep:
		masks.Fresh = true
		st.read, err = masks.Read(lexer.Printed(st.SQL), st.Tables)
	}
	return cmp.Or(err, w.expose(st, change))
}

// expose notes a step's exposure. A dry run can't have one, as its counts, samples and errors would tell the values.
func (w *write) expose(st *step, change masking.Change) error {
	st.masks.Exposure = cmp.Or(st.masks.Exposure, change.Exposure)
	st.masks.Moves = st.masks.Moves || change.Moves
	st.masks.SetsSecret = st.masks.SetsSecret || change.SetsSecret
	st.masks.SetsUniqueSecret = st.masks.SetsUniqueSecret || change.SetsUniqueSecret
	if st.masks.Exposure == "" || !w.DryRun {
		return nil
	}
	return contracts.Errorf(contracts.Denied, "%s. That needs a person's approval, and has no dry run",
		st.masks.Exposure)
}

// checkMasksAhead checks a step before the first one runs. The rehearsal of a schema change tests it on real rows,
// so its table must be known as the earlier steps leave it.
func (w *write) checkMasksAhead(ctx context.Context, masks masking.Checker, rehearsal *ddl.Rehearsal, st *step) error {
	if masks.Provisional && st.Kind == validators.SchemaStep && !st.Schema.HasQuery && st.Schema.Verb != domain.Drop {
		table, err := rehearsal.Table(ctx, st.Schema.Targets[0])
		if err != nil {
			return err
		}
		if table != nil && !table.View {
			masks.Catalog = rehearsedCatalog{masks.Catalog, table}
		}
	}
	masks.Moved = slices.ContainsFunc(w.steps, func(earlier *step) bool { return earlier.masks.Moves })
	return w.checkMasks(masks, st)
}

// rehearsedCatalog has one table as a rehearsal leaves it.
type rehearsedCatalog struct {
	masking.Catalog
	table *domain.Table
}

func (c rehearsedCatalog) Describe(name domain.Name, fresh bool) (domain.Description, error) {
	if name == c.table.ID() {
		return domain.Description{Table: c.table}, nil
	}
	return c.Catalog.Describe(name, fresh)
}

// checkMasksInTurn checks a step against the tables as they now are, and asks about an exposure that was not foreseen.
// That of a lone statement on rows is asked about once its rows are counted.
func (w *write) checkMasksInTurn(ctx context.Context, tx *changes.Tx, st *step) error {
	foreseen := st.masks.Exposure != ""
	err := w.checkMasks(w.masksOn(ctx, tx.Session), st)
	if err != nil || foreseen || st.masks.Exposure == "" || len(w.steps) == 1 && st.Kind == validators.RowsStep {
		return err
	}
	return w.seekApproval(ctx)
}

// checkTriggerMasks notes whether a trigger that the statement fires would expose a masked column.
func (w *write) checkTriggerMasks(ctx context.Context, tx *changes.Tx, st *step, plan *changes.Plan) error {
	for _, trigger := range plan.Fires() {
		change, err := w.masksOn(ctx, tx.Session).Trigger(trigger.Table, trigger.Name, trigger.Body)
		if err = cmp.Or(err, w.expose(st, change)); err != nil {
			return err
		}
	}
	return nil
}

// withoutMaskedValues keeps masked values out of the error of a write. Call it after the failed work has ended.
func (w *write) withoutMaskedValues(ctx context.Context, err error) error {
	moves := slices.ContainsFunc(w.steps, func(st *step) bool { return st.masks.Moves || st.read.Computes })
	switch {
	case err == nil:
		return nil
	case dbpool.Number(err) != 0:
		var tables []domain.Name
		for _, st := range w.steps {
			tables = append(tables, st.names()...)
		}
		return mariadb.Reword(err, w.masks(ctx, w.scope).Redactor(tables, moves || w.changesSchema()))
	case moves && contracts.Redacted(err) != err.Error(): // it quotes a warning, or a value that did not fit
		return contracts.Errorf(contracts.CodeOf(err), "%s", contracts.Redacted(err))
	}
	return err
}

// storedValue converts a caller's cell by the type of its column.
func storedValue(column *domain.Column, cell json.RawMessage) (values.Literal, error) {
	var text string
	if bytes.Contains(cell, []byte("masked")) && json.Unmarshal(cell, &text) == nil && masking.IsMarker(text) {
		return "", masking.MarkerError(column.Name)
	}
	return values.Stored(column.Type, column.Name, cell)
}

// checkExposure notes whether the undo would give a masked column an earlier name under which it is not masked.
func (u *undoing) checkExposure(ctx context.Context, tx *changes.Tx) error {
	for _, st := range u.record.Steps {
		if st.Schema == nil || st.State == journal.StepUndone || u.automatic {
			continue
		}
		change, err := u.masksOn(ctx, tx.Session).Renames(ddl.RenamesBack(st))
		if u.exposure = cmp.Or(u.exposure, change.Exposure); err != nil {
			return err
		}
	}
	return nil
}

// withoutMaskedValues keeps masked values out of the error of an undo. Those of a dropped table are masked by no
// column that exists, so the undo of a schema change shows none at all.
func (u *undoing) withoutMaskedValues(ctx context.Context, err error) error {
	switch {
	case dbpool.Number(err) == 0:
		return err
	case u.record.ChangesSchema():
		return mariadb.Reword(err, masking.WithoutValues)
	}
	return mariadb.Reword(err, u.masks(ctx, u.scope).Redactor(u.record.Tables(), false))
}
