package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
)

const (
	maxSuggestions = 3
	// maxNameLength is the most characters that the server allows in a name.
	maxNameLength = 64
	// maxTablesSearched bounds the work of suggesting a column for a query with very many tables.
	maxTablesSearched = 20
)

// findColumn returns a table's column. An unknown one gets the nearest names.
func findColumn(table *domain.Table, name string) (*domain.Column, error) {
	if column := table.Column(name); column != nil {
		return column, nil
	}
	return nil, contracts.Errorf(contracts.NotFound,
		"unknown column %.70q in table %q; %sdb_describe lists the columns",
		name, table.Name, suggestion(name, table.ColumnNames()))
}

// visibleTables lists the tables and views of a database that the policy shows.
func (in scope) visibleTables(ctx context.Context, session *mariadb.Session, database string) ([]string, error) {
	names, err := session.TableNames(ctx, database)
	return slices.DeleteFunc(names, func(name string) bool { return !in.policy.CanRead(database, name) }), err
}

func (in scope) unknownTable(ctx context.Context, session *mariadb.Session, table domain.Name) error {
	names, err := in.visibleTables(ctx, session, table.Database)
	if err != nil {
		return err
	}
	return contracts.Errorf(contracts.NotFound,
		"table %.70q doesn't exist in database %q; %sdb_tables lists the tables",
		table.Name, table.Database, suggestion(table.Name, names))
}

// withAllowedNames adds the nearest allowed names to a denial by allowed_tables, as the name may be a slip.
// They do not depend on whether the denied table exists. Other errors pass through.
func (s *Service) withAllowedNames(ctx context.Context, in scope, cause error) error {
	unlisted, found := errors.AsType[config.UnlistedError](cause)
	if !found {
		return cause
	}
	var names []string
	err := s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) (err error) {
		names, err = in.visibleTables(ctx, session, unlisted.Database)
		return err
	})
	if err != nil || len(names) == 0 {
		return cause
	}
	return contracts.Errorf(contracts.Denied, "%w; %s", cause,
		strings.TrimSuffix(suggestion(unlisted.Table, names), "; "))
}

// withSuggestions adds the nearest names to the server's error for an unknown table or column in SQL
// that names these tables. Other errors pass through. Call it after the failed work has ended.
func (s *Service) withSuggestions(ctx context.Context, in scope, cause error, tables []domain.Name) error {
	name, isTable, found := mariadb.UnknownName(cause)
	if !found {
		return cause
	}
	better := cause
	isMissing := func(t domain.Name) bool { return strings.EqualFold(t.String(), name) }
	_ = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		if !isTable {
			better = unknownColumn(ctx, session, cause, name, tables)
		} else if i := slices.IndexFunc(tables, isMissing); i >= 0 {
			if err := in.unknownTable(ctx, session, tables[i]); contracts.CodeOf(err) == contracts.NotFound {
				better = err
			}
		}
		return nil
	}) // If the names cannot be had, the server's own error is the answer.
	return better
}

func unknownColumn(
	ctx context.Context, session *mariadb.Session, cause error, name string, tables []domain.Name,
) error {
	var columns []string
	for _, t := range tables[:min(len(tables), maxTablesSearched)] {
		if table, err := session.Table(ctx, t.Database, t.Name); err == nil {
			columns = append(columns, table.ColumnNames()...)
		}
	}
	name = name[strings.LastIndexByte(name, '.')+1:]
	return contracts.Errorf(contracts.NotFound, "%w; %sdb_describe lists a table's columns", cause,
		suggestion(name, columns))
}

// suggestion is the start of a sentence that offers the candidates nearest to a name, or "" if there are none.
// A candidate that contains the name, or is part of it, counts as near.
func suggestion(name string, candidates []string) string {
	wanted := []rune(strings.ToLower(name))
	wanted = wanted[:min(len(wanted), maxNameLength)]
	distances := make(map[string]int, len(candidates))
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := editDistance(wanted, []rune(lower))
		if strings.Contains(lower, string(wanted)) || len(lower) > 2 && strings.Contains(string(wanted), lower) {
			distance = min(distance, 2)
		}
		distances[candidate] = distance
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], cmp.Compare(a, b))
	})
	if len(nearest) == 0 {
		return ""
	}
	return "nearest names: " + strings.Join(nearest[:min(len(nearest), maxSuggestions)], ", ") + "; "
}

// editDistance counts the characters to insert, remove or replace to turn a into b.
func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
