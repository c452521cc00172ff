package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// maxUnlimitedRows is the most rows that an update or delete changes when it has no limit.
const maxUnlimitedRows = 100

// startToolWrite starts a write whose one statement the caller describes with parameters. Its step has yet to get
// build.
func (s *Service) startToolWrite(
	ctx context.Context, terms contracts.ExecuteContract, table string, verb domain.RowVerb,
) (*write, *step, error) {
	w, err := s.newWrite(ctx, terms)
	if err != nil {
		return nil, nil, err
	}
	st := &step{
		Step:  validators.Step{Number: 1, Kind: validators.RowsStep, Rows: &domain.RowStatement{Verb: verb}},
		table: domain.Name{Database: w.database, Name: table},
	}
	w.steps, w.maxRows = []*step{st}, changes.MaxRows
	return w, st, s.withAllowedNames(ctx, w.scope, w.policy.CheckWrite(w.database, table))
}

// finishToolWrite runs such a write, and gives the reply of its tool.
func (w *write) finishToolWrite(ctx context.Context) (contracts.WriteResponse, error) {
	if err := w.run(ctx); err != nil {
		return contracts.WriteResponse{}, err
	}
	st := w.steps[0]
	var denial string
	if w.DryRun && st.matched > int64(w.maxRows) && w.maxRows == maxUnlimitedRows {
		denial = "The real call would be denied: " + needsLimit(st.matched, st.operation()) + "."
	}
	response := w.response(denial, st.result.Note)
	response.Table, response.Remaining, response.Cascades = st.table.Name, st.remaining, st.result.Cascades
	switch {
	case w.DryRun:
		response.MatchedRows, response.Sample = st.matched, st.result.Sample
	case st.Rows.Verb == domain.Delete:
		response.DeletedRows = st.result.AffectedRows
	default:
		response.AffectedRows, response.InsertedID = st.result.AffectedRows, st.result.InsertedID
		if st.Rows.Verb == domain.Insert && response.InsertedID == nil {
			response.InsertedID = []byte("null")
		}
	}
	return response, nil
}

func needsLimit(matched int64, operation string) string {
	return fmt.Sprintf("where matches %d rows, and without limit a call changes at most %d; narrow it, "+
		"or pass limit (up to %d) to %s that many in key order", matched, maxUnlimitedRows, changes.MaxRows, operation)
}

// Delete removes the rows that match.
func (s *Service) Delete(ctx context.Context, request contracts.MatchRequest) (contracts.WriteResponse, error) {
	w, st, err := s.startToolWrite(ctx, request.ExecuteContract, request.Table, domain.Delete)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	st.build = func(table *changes.Table) (*domain.RowStatement, error) {
		return w.matching(domain.Delete, table, request)
	}
	return w.finishToolWrite(ctx)
}

// Update sets columns in the rows that match.
func (s *Service) Update(ctx context.Context, request contracts.UpdateRequest) (contracts.WriteResponse, error) {
	w, st, err := s.startToolWrite(ctx, request.ExecuteContract, request.Table, domain.Update)
	if err == nil && len(request.Data)+len(request.Expressions) == 0 {
		err = contracts.Errorf(contracts.Invalid, "there is nothing to set; pass data, expressions or both")
	}
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	// The server assigns from left to right, so expressions go before constants.
	names := slices.Concat(slices.Sorted(maps.Keys(request.Expressions)), slices.Sorted(maps.Keys(request.Data)))
	set := make([]domain.Assignment, len(names))
	for i, name := range names[:len(request.Expressions)] {
		if set[i].Value, err = w.checkExpression(st, request.Expressions[name]); err != nil {
			return contracts.WriteResponse{}, contracts.Errorf(contracts.CodeOf(err), "the expression for %.70q: %w",
				name, s.withAllowedNames(ctx, w.scope, err))
		}
	}
	st.build = func(table *changes.Table) (*domain.RowStatement, error) {
		columns, err := writableColumns(table.Table, names)
		if err != nil {
			return nil, err
		}
		for i, column := range columns {
			if set[i].Column = column.Name; i < len(request.Expressions) {
				continue
			}
			value, err := storedValue(column, request.Data[names[i]])
			if err != nil {
				return nil, err
			}
			set[i].Value = changes.Constant(value)
		}
		statement, err := w.matching(domain.Update, table, request.MatchRequest)
		if err == nil {
			statement.Set = set
		}
		return statement, err
	}
	return w.finishToolWrite(ctx)
}

// checkExpression passes an expression through the guard, and adds what it names to its step.
func (w *write) checkExpression(st *step, expression string) (domain.Fragment, error) {
	checked, err := validators.CheckExpression(w.policy, w.database, expression)
	if err != nil {
		return domain.Fragment{}, err
	}
	st.Tables, st.Functions = append(st.Tables, checked.Tables...), append(st.Functions, checked.Functions...)
	fragment := domain.Fragment{SQL: checked.SQL, Tables: checked.Tables}
	for c := lexer.Read(checked.SQL); !c.AtEnd(); {
		if token := c.Next(); token.IsName() {
			fragment.Names = append(fragment.Names, c.Name(token))
		}
	}
	return fragment, nil
}

// matching applies the rules for where and limit.
func (w *write) matching(
	verb domain.RowVerb, table *changes.Table, request contracts.MatchRequest,
) (*domain.RowStatement, error) {
	if len(request.Where) == 0 {
		return nil, contracts.Errorf(contracts.Denied,
			`where is empty, which would %s every row; name at least one column, as in {"id": {">": 0}}, `+
				"or pass the statement to db_apply",
			w.steps[0].operation())
	}
	statement := &domain.RowStatement{
		Verb: verb, From: domain.Fragment{SQL: table.Quoted(), Tables: []domain.Name{table.ID()}},
		Sources: []domain.RowSource{{Table: table.ID()}}, Targets: []int{0},
	}
	for _, name := range slices.Sorted(maps.Keys(request.Where)) {
		column, err := findColumn(table.Table, name)
		if err != nil {
			return nil, err
		}
		condition, err := changes.Condition(column, request.Where[name])
		if err != nil {
			return nil, err
		}
		statement.Where = append(statement.Where, domain.Fragment{SQL: condition, Names: []string{column.Name}})
	}
	limit := request.Limit
	if limit == 0 {
		if w.maxRows = maxUnlimitedRows; w.DryRun {
			limit = changes.MaxRows
		}
	}
	if statement.OrderBy.SQL = table.KeyOrder(); limit > 0 {
		statement.Limit = strconv.Itoa(limit)
	}
	return statement, nil
}
