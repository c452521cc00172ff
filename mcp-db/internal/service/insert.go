package service

import (
	"context"
	"maps"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// Insert adds rows, all or none.
func (s *Service) Insert(ctx context.Context, request contracts.InsertRequest) (contracts.WriteResponse, error) {
	w, err := s.startWrite(ctx, request.ExecuteContract, request.Table, changes.Insert)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	rowsFor := func(table *domain.Table) ([]changes.NewRow, error) { return givenRows(table, request.Rows) }
	if request.Select != "" {
		if rowsFor, err = s.selectedRows(ctx, w.scope, request.Select); err != nil {
			return contracts.WriteResponse{}, err
		}
	}
	w.choose = func(ctx context.Context, tx *changes.Tx, plan *changes.Plan) error {
		rows, err := rowsFor(plan.Target().Table.Table)
		if err != nil {
			return err
		}
		return plan.Add(ctx, tx, rows)
	}
	return s.write(ctx, w)
}

func givenRows(table *domain.Table, given []contracts.Cells) ([]changes.NewRow, error) {
	rows := make([]changes.NewRow, len(given))
	for i, cells := range given {
		var err error
		if rows[i], err = storedValues(table, cells); err != nil && len(given) > 1 {
			err = contracts.Errorf(contracts.CodeOf(err), "row %d of %d: %w", i+1, len(given), err)
		}
		if err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// storedValues converts a caller's cells by the types of their columns.
func storedValues(table *domain.Table, cells contracts.Cells) (row changes.NewRow, err error) {
	if len(cells) == 0 {
		return row, contracts.Errorf(contracts.Invalid, "the row is empty; give at least one column a value")
	}
	names := slices.Sorted(maps.Keys(cells))
	if row.Columns, err = writableColumns(table, names); err != nil {
		return row, err
	}
	row.Values = make([]values.Literal, len(names))
	for i, column := range row.Columns {
		if row.Values[i], err = values.Stored(column.Type, column.Name, cells[names[i]]); err != nil {
			return row, err
		}
	}
	return row, nil
}

func writableColumns(table *domain.Table, names []string) ([]*domain.Column, error) {
	columns := make([]*domain.Column, 0, len(names))
	for _, name := range names {
		column, err := findColumn(table, name)
		switch {
		case err != nil:
			return nil, err
		case column.Generated():
			return nil, contracts.Errorf(contracts.Invalid, "column %q is generated, so only the server can set it; leave it out", column.Name)
		case slices.Contains(columns, column):
			return nil, contracts.Errorf(contracts.Invalid, "column %q is given twice; give it once", column.Name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// selectedRows checks a query, and returns the function that reads its rows for a table.
func (s *Service) selectedRows(ctx context.Context, in scope, sql string) (func(*domain.Table) ([]changes.NewRow, error), error) {
	checked, err := validators.CheckSelect(in.policy, in.database, sql, 0)
	if err != nil {
		return nil, s.withAllowedNames(ctx, in, err)
	}
	query := mariadb.Query{Call: in.call(), Reach: reach(checked.Tables, checked.Functions), SQL: checked.SQL}
	sources, err := changes.Probe(ctx, s.db, query)
	if err != nil {
		return nil, s.withSuggestions(ctx, in, err, checked.Tables)
	}
	names := make([]string, len(sources))
	for i, source := range sources {
		names[i] = source.Name
	}
	return func(table *domain.Table) ([]changes.NewRow, error) {
		columns, err := writableColumns(table, names)
		if err != nil {
			return nil, contracts.Errorf(contracts.CodeOf(err), "select must name its results as the table's columns, with AS: %w", err)
		}
		return changes.SelectRows(ctx, s.db, query, sources, columns)
	}, nil
}
