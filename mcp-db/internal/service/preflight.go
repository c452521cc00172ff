package service

import (
	"cmp"
	"context"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/dbpool"
)

// preflight looks at every step before the first one runs, so that whoever must agree is asked beforehand, and once.
// It rehearses schema changes on empty copies. A lone statement on rows needs none of this: its plan says it all.
func (w *write) preflight(ctx context.Context) error {
	if len(w.steps) == 1 && !w.changesSchema() {
		return nil
	}
	err := changes.Transact(ctx, w.db, w.call(), true, func(ctx context.Context, tx *changes.Tx) error {
		var rehearsal *ddl.Rehearsal
		if w.changesSchema() {
			rehearsal = w.schemaEngine().Rehearse(tx.Session, w.DryRun)
			defer rehearsal.Close(ctx)
		}
		masks, own := w.masksOn(ctx, tx.Session), ownSettings{}
		for _, st := range w.steps {
			err := w.checkMasksAhead(ctx, masks, rehearsal, st)
			if masks.Provisional = masks.Provisional || st.Kind == validators.SchemaStep; err == nil {
				err = w.preflightStep(ctx, tx, rehearsal, st)
			}
			if err != nil {
				return w.fail(st, err)
			}
			if rehearsal != nil {
				rehearseSet(ctx, tx, own, st)
			}
		}
		if !w.DryRun && (w.changesSchema() || w.needsApproval(w.proposal())) {
			w.estimateRows(ctx, tx)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.seekApproval(ctx)
}

func (w *write) preflightStep(ctx context.Context, tx *changes.Tx, rehearsal *ddl.Rehearsal, st *step) (err error) {
	if st.Kind == validators.SchemaStep {
		if err := w.checkSchemaQuery(ctx, tx, st); err != nil {
			return err
		}
		tx.Close(ctx) // the rehearsal would commit it
		if st.schemaPlan, err = rehearsal.Try(ctx, st.Schema); err == nil {
			st.risk = riskOf(st.schemaPlan.Impact)
			if loss := st.schemaPlan.UnlockedLoss; loss != "" && st.Number < len(w.steps) {
				st.loss = strings.TrimPrefix(st.loss+"; if a later statement fails, taking this one back "+loss, "; ")
			}
		}
		return err
	}
	if rehearsal != nil {
		if st.rehearsed, err = rehearsal.TryRows(ctx, st.Text, st.Kind == validators.RowsStep); err != nil {
			return err
		}
	}
	if st.Kind != validators.RowsStep {
		return nil
	}
	// Every rehearsed table is described first, as that may end the transaction.
	rehearsed := map[domain.Name]*domain.Table{}
	for _, name := range st.Tables {
		if st.rehearsed {
			if rehearsed[name], err = rehearsal.Table(ctx, name); err != nil {
				return err
			}
		}
	}
	plan := &changes.Plan{Request: w.request(tx, st)}
	err = plan.Resolve(ctx, func(ctx context.Context, name domain.Name) (*changes.Table, error) {
		table, err := tx.Open(ctx, name)
		if rehearsed[name] == nil {
			return table, err
		}
		then := changes.Described(rehearsed[name])
		if err == nil {
			then.Triggers = table.Triggers
		}
		return then, nil
	})
	if st.rehearsed && dbpool.Number(err) == dbpool.ErrUnknownTable { // its creation could not be rehearsed
		return nil
	}
	if err == nil && rehearsal != nil && w.DryRun {
		var reached []domain.Name
		reached, err = plan.MayCascadeInto(ctx, tx)
		rehearsal.NoteCascades(reached)
	}
	if err == nil {
		err = w.checkTriggerMasks(ctx, tx, st, plan)
	}
	if err == nil {
		err = w.checkTriggers(ctx, tx.Session, plan.MayFire())
	}
	if err == nil && st.rehearsed && len(plan.Parts) == 1 {
		target := plan.Target()
		st.inFreshTable = rehearsal.Fresh(target.ID()) && target.Transactional() && len(target.Key) == 0
	}
	if st.obstacle, err = splitObstacle(err); plan.Obstacle != "" && !st.inFreshTable {
		st.obstacle = plan.Obstacle
	}
	return err
}

// rehearseSet gives the rehearsal the script's settings. A SET that fails here is judged in its turn.
func rehearseSet(ctx context.Context, tx *changes.Tx, own ownSettings, st *step) {
	if st.Kind != validators.SetStep || len(st.Tables) > 0 {
		return
	}
	if tx.Retire(); !tx.RetireIfCode(ctx, reach(nil, st.Functions)) {
		_, _ = tx.Outside(ctx, st.SQL), own.apply(ctx, tx, st)
	}
}

// estimateRows plans each statement on the rows as they are now, for its count and what its cascades run into.
// One that depends on earlier statements may change more, or fail here.
func (w *write) estimateRows(ctx context.Context, tx *changes.Tx) {
	for _, st := range w.steps {
		if st.Kind != validators.RowsStep || tx.RetireIfCode(ctx, reach(st.Tables, st.Functions)) {
			continue
		}
		if st.rehearsed && st.Rows.Values != nil {
			st.rows = int64(len(st.Rows.Values))
			continue
		}
		if strings.Contains(st.SQL, ":=") {
			tx.Retire()
		}
		if plan, err := changes.Prepare(ctx, tx, w.request(tx, st)); err == nil {
			if st.rows = plan.Matched; st.rows > 0 && !st.rehearsed {
				st.obstacle = cmp.Or(st.obstacle, plan.Obstacle)
			}
		}
	}
}
