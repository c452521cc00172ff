package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
)

// Insert adds rows, all or none.
func (s *Service) Insert(ctx context.Context, request contracts.InsertRequest) (contracts.WriteResponse, error) {
	w, st, err := s.startToolWrite(ctx, request.ExecuteContract, request.Table, domain.Insert)
	if err != nil {
		return contracts.WriteResponse{}, err
	}
	st.build = func(table *changes.Table) (*domain.RowStatement, error) { return givenRows(table.Table, request.Rows) }
	if request.Select != "" {
		w.text = "INSERT INTO " + st.table.Quoted() + " " + request.Select
		statement, err := w.selectedRows(ctx, st, request.Select)
		if err != nil {
			return contracts.WriteResponse{}, w.withoutMaskedValues(ctx, err)
		}
		st.build = func(*changes.Table) (*domain.RowStatement, error) { return statement, nil }
	}
	return w.finishToolWrite(ctx)
}

// givenRows makes one statement of the rows. A row gets the default of each column that only others name.
func givenRows(table *domain.Table, given []contracts.Cells) (*domain.RowStatement, error) {
	statement := &domain.RowStatement{Verb: domain.Insert, Table: table.ID()}
	for i, cells := range given {
		if err := addRow(statement, table, cells); err != nil && len(given) > 1 {
			return nil, contracts.Errorf(contracts.CodeOf(err), "row %d of %d: %w", i+1, len(given), err)
		} else if err != nil {
			return nil, err
		}
	}
	for i, row := range statement.Values {
		statement.Values[i] = withDefaults(row, len(statement.Columns))
	}
	return statement, nil
}

func withDefaults(row []domain.Fragment, length int) []domain.Fragment {
	for len(row) < length {
		row = append(row, changes.Default)
	}
	return row
}

// addRow converts a caller's cells by the types of their columns.
func addRow(statement *domain.RowStatement, table *domain.Table, cells contracts.Cells) error {
	if len(cells) == 0 {
		return contracts.Errorf(contracts.Invalid, "the row is empty; give at least one column a value")
	}
	names := slices.Sorted(maps.Keys(cells))
	columns, err := writableColumns(table, names)
	if err != nil {
		return err
	}
	var row []domain.Fragment
	for i, column := range columns {
		value, err := storedValue(column, cells[names[i]])
		if err != nil {
			return err
		}
		at := slices.Index(statement.Columns, column.Name)
		if at < 0 {
			at, statement.Columns = len(statement.Columns), append(statement.Columns, column.Name)
		}
		row = withDefaults(row, at+1)
		row[at] = changes.Constant(value)
	}
	statement.Values = append(statement.Values, row)
	return nil
}

func writableColumns(table *domain.Table, names []string) ([]*domain.Column, error) {
	columns := make([]*domain.Column, 0, len(names))
	for _, name := range names {
		column, err := findColumn(table, name)
		switch {
		case err != nil:
			return nil, err
		case column.Generated():
			return nil, contracts.Errorf(contracts.Invalid,
				"column %q is generated, so only the server can set it; leave it out", column.Name)
		case slices.Contains(columns, column):
			return nil, contracts.Errorf(contracts.Invalid, "column %q is given twice; give it once", column.Name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// selectedRows checks and runs a query, and makes a statement of its rows.
func (w *write) selectedRows(ctx context.Context, st *step, sql string) (*domain.RowStatement, error) {
	checked, err := validators.CheckSelect(w.policy, w.database, sql, 0)
	if err != nil {
		return nil, w.withAllowedNames(ctx, w.scope, err)
	}
	name := st.table
	st.Tables = checked.Tables
	change, err := w.masks(ctx, w.scope).Copy(name, domain.Fragment{SQL: checked.SQL, Tables: checked.Tables})
	if err = cmp.Or(err, w.expose(st, change)); err != nil {
		return nil, err
	}
	var table *domain.Table
	err = w.db.Inspect(ctx, w.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		table, err = session.Table(ctx, name.Database, name.Name)
		return err
	})
	statement := &domain.RowStatement{Verb: domain.Insert, Table: name}
	if err == nil {
		query := mariadb.Query{Call: w.call(), Reach: reach(checked.Tables, checked.Functions), SQL: checked.SQL}
		statement.Values, err = changes.SelectRows(ctx, w.db, query, func(names []string) ([]*domain.Column, error) {
			columns, err := writableColumns(table, names)
			if statement.Columns = names; err != nil {
				return nil, contracts.Errorf(contracts.CodeOf(err),
					"select must name its results as the table's columns, with AS: %w", err)
			}
			return columns, nil
		})
	}
	if st.masks.Exposure != "" && err != nil { // even a failure can tell of a masked value
		err = cmp.Or(w.approve(ctx, w.scope, w.proposal()), err)
	}
	return statement, w.withSuggestions(ctx, w.scope, err, append(checked.Tables, name))
}
