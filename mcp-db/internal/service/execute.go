package service

import (
	"cmp"
	"context"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/ddl"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

func (s *Service) schemaEngine() ddl.Engine {
	return ddl.Engine{DB: s.db, Journal: s.journal, IsMasked: func(table domain.Name, column string, text bool) bool {
		policy, err := s.policies.Current()
		return err != nil || policy.MaskOf(table, column, text) != domain.Unmasked
	}}
}

// Execute runs one schema change.
func (s *Service) Execute(ctx context.Context, request contracts.StatementRequest) (contracts.WriteResponse, error) {
	w, err := s.newWrite(ctx, request.ExecuteContract)
	if err == nil {
		_, err = validators.CheckStatement(w.policy, w.database, request.Statement, len(request.Params))
		err = s.withAllowedNames(ctx, w.scope, err)
	}
	if err == nil {
		err = w.readScript(ctx, request.Statement, request.Params)
	}
	if err == nil {
		err = w.run(ctx)
	}
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	st := w.steps[0]
	response := w.response(st.result.Note)
	if w.DryRun {
		response.MatchedRows = st.rows
	} else {
		response.AffectedRows = st.result.AffectedRows
	}
	return response, nil
}

func riskOf(impact ddl.Impact) risk {
	r := risk{rows: impact.Rows, obstacle: impact.Obstacle, caveat: impact.Caveat}
	if impact.Rows > 0 {
		r.loss = impact.Summary()
	}
	return r
}

// startRecord commits the record's head before anything runs, so that whatever is cut off can be found.
func (w *write) startRecord(ctx context.Context, tx *changes.Tx) error {
	obstacle, err := splitObstacle(w.record.Start(ctx, tx.Session))
	w.noJournal, tx.Lasting = cmp.Or(w.noJournal, obstacle), w.record.ID != 0
	return err
}

// checkSchemaQuery refuses a stored function that writes in the query of CREATE TABLE, which even a rehearsal may run,
// and in a view that a later statement could read.
func (w *write) checkSchemaQuery(ctx context.Context, tx *changes.Tx, st *step) error {
	if !st.Schema.HasQuery || st.Schema.Object != domain.TableObject && len(w.steps) == 1 {
		return nil
	}
	return w.checkStoredCode(ctx, tx, st)
}

func (w *write) runSchemaChange(ctx context.Context, tx *changes.Tx, st *step) error {
	st.result.Table = w.show(st.Schema.Targets[0])
	if w.DryRun {
		w.leaveUntried(tx, st)
		st.result.AffectedRows, st.result.Note = &st.rows, w.previewSchemaChange(st.schemaPlan.Impact)
		return nil
	}
	// The server would commit the rows before a schema change anyway. This way their record goes with them.
	err := cmp.Or(tx.Do(ctx, "SET @mcp_script_id=LAST_INSERT_ID()"), w.noteFreshRows(ctx, tx))
	if err == nil && w.record.ID != 0 {
		err = w.record.Commit(ctx, tx, journal.Running)
	} else if err == nil {
		_, err = tx.Commit(ctx, "")
		tx.Lasting = tx.Lasting || st.Number > 1
	}
	if err != nil {
		return err
	}
	rows, impact, err := w.schemaEngine().Apply(ctx, tx.Session, w.record, st.schemaPlan,
		func(impact ddl.Impact) error {
			st.risk = riskOf(impact)
			return w.seekApproval(ctx)
		})
	if err != nil {
		return err
	}
	st.result.AffectedRows, st.obstacle, st.caveat = &rows, impact.Obstacle, impact.Caveat
	return tx.Outside(ctx, "DO LAST_INSERT_ID(@mcp_script_id)")
}

func (w *write) previewSchemaChange(impact ddl.Impact) string {
	var notes []string
	if impact.Rows > 0 {
		notes = append(notes, "If it runs, "+impact.Summary()+".")
	} else if !w.isScript {
		notes = append(notes, "The statement destroys no data.")
	}
	if len(impact.Unchecked) > 0 {
		notes = append(notes, "Not checked: "+strings.Join(impact.Unchecked, "; ")+".")
	}
	return sentences(notes...)
}

// applyToFreshTable records no rows, since the undo drops their table.
func (w *write) applyToFreshTable(ctx context.Context, tx *changes.Tx, st *step, plan *changes.Plan) error {
	w.applying = plan
	changed, err := plan.Apply(ctx, tx)
	st.result.AffectedRows, st.result.InsertedID = &changed, plan.InsertedID
	w.unnoted = domain.Union(w.unnoted, plan.Target().ID())
	return err
}

// noteFreshRows must come before the transaction that wrote them is committed.
func (w *write) noteFreshRows(ctx context.Context, tx *changes.Tx) error {
	for ; len(w.unnoted) > 0; w.unnoted = w.unnoted[1:] {
		if err := ddl.NoteRows(ctx, tx.Session, w.record, w.unnoted[0]); err != nil {
			return err
		}
	}
	return nil
}
