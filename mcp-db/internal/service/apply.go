package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// Apply runs a script, all or nothing, under one undo_id.
func (s *Service) Apply(ctx context.Context, request contracts.ScriptRequest) (contracts.WriteResponse, error) {
	w, err := s.newWrite(ctx, request.ExecuteContract)
	if w.isScript, w.maxRows = true, request.MaxRows; err == nil {
		err = w.readScript(ctx, request.SQL, request.Params)
	}
	if errors.Is(err, validators.ErrEmpty) && caller.IsPerson(ctx) { // as a migration file can be
		return contracts.WriteResponse{AffectedRows: new(int64), Note: "There is no statement to apply."}, nil
	}
	if err == nil {
		err = w.run(ctx)
	}
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	response := w.response(w.untriedNote())
	if w.DryRun {
		response.MatchedRows = w.affectedRows()
	} else {
		response.AffectedRows = new(w.affectedRows())
	}
	// Where room is short, the samples of the last steps go first, and then the last steps.
	return reply.Fitted(ctx, func(size reply.Size) contracts.WriteResponse {
		fitted := response
		for i, st := range reply.First(size, w.steps) {
			if fitted.Steps = append(fitted.Steps, st.result); i >= int(size)-len(w.steps) {
				fitted.Steps[i].Sample = nil
			}
		}
		fitted.MoreSteps = len(w.steps) - len(fitted.Steps)
		return fitted
	})
}

// readScript has the guard check the whole script, with its params in place.
func (w *write) readScript(ctx context.Context, script string, params []json.RawMessage) error {
	literals := make([]string, len(params))
	for i, param := range params {
		literal, err := values.Param(param)
		if err != nil {
			return err
		}
		literals[i] = string(literal)
	}
	steps, err := validators.CheckScript(w.policy, w.database, script, literals)
	if err == nil && dependsOnColumns(script, params) {
		var tables []domain.Name
		for _, st := range steps {
			tables = append(tables, st.Tables...)
		}
		statements := func() []lexer.Source { return validators.CutScript(w.policy, script, len(params)) }
		if literals, err = w.literals(ctx, w.scope, script, statements, tables, params); err == nil {
			steps, err = validators.CheckScript(w.policy, w.database, script, literals)
		}
	}
	for _, checked := range steps {
		if w.steps = append(w.steps, &step{Step: checked}); checked.Kind == validators.SelectStep {
			w.queries++
		}
		w.hasSchemaSteps = w.hasSchemaSteps || checked.Kind == validators.SchemaStep
	}
	if w.text = script; len(params) > 0 {
		w.text = joinStatements(steps)
	}
	return w.withAllowedNames(ctx, w.scope, err)
}

func joinStatements(steps []validators.Step) (script string) {
	var text []byte
	for _, st := range steps {
		text = append(append(text, st.SQL...), ";\n"...)
	}
	return string(text)
}

func (w *write) untriedNote() string {
	onRows := slices.ContainsFunc(w.steps, func(st *step) bool {
		return st.Number >= w.untriedFrom && (st.Kind == validators.RowsStep || st.Kind == validators.SelectStep)
	})
	if w.untriedFrom == 0 || !onRows {
		return ""
	}
	return fmt.Sprintf("From statement %d on nothing was run, as that could not be rolled back without a trace. "+
		"Not checked there: unique keys, constraints, and what each statement does to the counts of later ones.",
		w.untriedFrom)
}

// runQuery gives the script's queries equal shares of the reply.
func (w *write) runQuery(ctx context.Context, tx *changes.Tx, st *step) error {
	const mostRows = 100
	paging := mariadb.Paging{
		MaxRows: min(mostRows, w.policy.Limits.MaxRows), Budget: reply.Budget(ctx) * 2 / 3 / w.queries, Objects: true,
		Hide: st.read.Hiders,
	}
	if err := tx.Begin(ctx); err != nil {
		return err
	}
	tx.NoteQueried(st.Tables)
	result, err := tx.SelectWithin(ctx,
		mariadb.Query{Call: w.call(), Reach: reach(st.Tables, st.Functions), SQL: st.read.SQL, Hints: st.read.Hints},
		paging)
	if err != nil {
		return err
	}
	rows, shortened := result.Finish()
	st.result.Data, st.result.RowCount, st.result.Masked = rows, new(result.Len()), result.Hidden()
	st.result.Note = cutNote(result, shortened, paging.MaxRows, paging.MaxRows)
	return nil
}

// analyze runs the script's ANALYZE TABLE statements last, as each would commit. They change no data,
// so a failure is only noted.
func (w *write) analyze(ctx context.Context, tx *changes.Tx) {
	for _, st := range w.steps {
		if st.Kind != validators.AnalyzeStep {
			continue
		}
		if err := tx.Analyze(ctx, st.SQL); err != nil {
			st.result.Note = err.Error()
		}
	}
}
