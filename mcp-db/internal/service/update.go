package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// maxUnlimitedRows is the most rows that an update or delete changes when it has no limit.
const maxUnlimitedRows = 100

// Delete removes the rows that match.
func (s *Service) Delete(ctx context.Context, request contracts.MatchRequest) (contracts.WriteResponse, error) {
	w, err := s.startWrite(ctx, request.ExecuteContract, request.Table, changes.Delete)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	w.choose = func(ctx context.Context, tx *changes.Tx, _ *changes.Plan) error { return w.match(ctx, tx, request) }
	return s.write(ctx, w)
}

// Update sets columns in the rows that match.
func (s *Service) Update(ctx context.Context, request contracts.UpdateRequest) (contracts.WriteResponse, error) {
	w, err := s.startWrite(ctx, request.ExecuteContract, request.Table, changes.Update)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	if len(request.Data)+len(request.Expressions) == 0 {
		return contracts.WriteResponse{}, contracts.Errorf(contracts.Invalid, "there is nothing to set; pass data, expressions or both")
	}
	names := slices.Concat(slices.Sorted(maps.Keys(request.Expressions)), slices.Sorted(maps.Keys(request.Data)))
	computed, err := s.checkExpressions(ctx, w, names[:len(request.Expressions)], request.Expressions)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	w.choose = func(ctx context.Context, tx *changes.Tx, plan *changes.Plan) error {
		columns, err := writableColumns(plan.Target().Table.Table, names)
		if err != nil {
			return err
		}
		assignments := slices.Concat(computed, make([]changes.Assignment, len(request.Data)))
		for i, column := range columns {
			if assignments[i].Column = column; i < len(computed) {
				continue
			}
			if assignments[i].Value, err = values.Stored(column.Type, column.Name, request.Data[names[i]]); err != nil {
				return err
			}
		}
		if err := w.match(ctx, tx, request.MatchRequest); err != nil {
			return err
		}
		return plan.Assign(ctx, tx, assignments)
	}
	return s.write(ctx, w)
}

// checkExpressions passes each column's expression through the guard, and then through the server's read-only mode.
func (s *Service) checkExpressions(ctx context.Context, w *rowWrite, columns []string, expressions map[string]string) ([]changes.Assignment, error) {
	assignments := make([]changes.Assignment, len(columns))
	var probed []*changes.Assignment
	var tables, functions []domain.Name
	for i, column := range columns {
		checked, err := validators.CheckExpression(w.policy, w.database, expressions[column])
		if err != nil {
			return nil, contracts.Errorf(contracts.CodeOf(err), "the expression for %.70q: %w", column, s.withAllowedNames(ctx, w.scope, err))
		}
		if strings.EqualFold(checked.SQL, string(changes.Default)) {
			assignments[i].Value = changes.Default
			continue
		}
		assignments[i] = changes.Assignment{Expression: checked.SQL, Subquery: len(checked.Tables) > 0}
		probed, tables, functions = append(probed, &assignments[i]), append(tables, checked.Tables...), append(functions, checked.Functions...)
	}
	w.reach = reach(tables, functions)
	err := changes.ProbeExpressions(ctx, s.db, mariadb.Query{Call: w.call(), Reach: w.reach}, w.table, probed)
	return assignments, s.withSuggestions(ctx, w.scope, err, append(tables, w.table))
}

// match applies the rules for where and limit.
func (w *rowWrite) match(ctx context.Context, tx *changes.Tx, request contracts.MatchRequest) error {
	if len(request.Where) == 0 {
		return contracts.Errorf(contracts.Denied, `where is empty, which would %s every row; name at least one column, as in {"id": {">": 0}}`, w.operation)
	}
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(request.Where)) {
		column, err := findColumn(w.plan.Target().Table.Table, name)
		if err != nil {
			return err
		}
		condition, err := changes.Condition(column, request.Where[name])
		if err != nil {
			return err
		}
		conditions = append(conditions, condition)
	}
	unlimited := maxUnlimitedRows
	if w.DryRun { // show all that a call with a limit could do
		unlimited = changes.MaxRows
	}
	if err := w.plan.Match(ctx, tx, conditions, cmp.Or(request.Limit, unlimited)); err != nil {
		return err
	}
	if request.Limit > 0 || w.plan.Matched <= maxUnlimitedRows {
		return nil
	}
	tooMany := fmt.Sprintf("where matches %d rows, and without limit a call changes at most %d; narrow it, or pass limit (up to %d) to %s that many in key order",
		w.plan.Matched, maxUnlimitedRows, changes.MaxRows, w.operation)
	if !w.DryRun {
		return contracts.Errorf(contracts.Denied, "%s. Nothing was changed", tooMany)
	}
	w.response.Note = "The real call would be denied: " + tooMany + "."
	return nil
}
