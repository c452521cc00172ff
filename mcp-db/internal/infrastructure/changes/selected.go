package changes

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// maxSelectedRows bounds the rows that db_insert takes from a query.
const maxSelectedRows = 10_000

// SelectRows runs a caller's query read-only, and returns its rows as exact values for the columns that
// columnsFor gives for the names of its results.
func SelectRows(ctx context.Context, db *mariadb.DB, query mariadb.Query,
	columnsFor func(names []string) ([]*domain.Column, error),
) (rows [][]domain.Fragment, err error) {
	var sources []source
	var columns []*domain.Column
	probe := query
	probe.SQL = "SELECT * FROM (" + query.SQL + "\n) mcp_source LIMIT 0"
	err = db.Read(ctx, probe, func(ctx context.Context, s *mariadb.Session, statement string) (err error) {
		sources, err = sourcesOf(ctx, s, statement)
		return err
	})
	if err == nil {
		columns, err = columnsFor(BatchOf(sources, func(s source) string { return s.name }))
	}
	if err != nil {
		return nil, err
	}
	names, reads := make([]string, len(sources)), make([]string, len(sources))
	for i, source := range sources {
		names[i] = domain.QuoteName(source.name)
		reads[i] = source.read(names[i], columns[i])
	}
	// The query itself comes first. In a subquery the server would gather all its rows before it sent one.
	plain := slices.Equal(names, reads)
	rows, err = readRows(ctx, db, query, func(i int, raw []byte) (values.Literal, error) {
		if !plain { // only the size counts
			return values.Literal(raw), nil
		}
		return sources[i].literal(raw, columns[i], true)
	})
	if err != nil || plain {
		return rows, err
	}
	// A subquery keeps its order only under a LIMIT. The server rejects ours if the query has its own.
	inner := query.SQL
	for _, limit := range []string{fmt.Sprintf("\nLIMIT %d", maxSelectedRows+1), "\n"} {
		query.SQL = "SELECT " + strings.Join(reads, ",") + " FROM (" + inner + limit + ") mcp_source"
		rows, err = readRows(ctx, db, query, func(i int, raw []byte) (values.Literal, error) {
			return sources[i].literal(raw, columns[i], true)
		})
		if dbpool.Number(err) != ErrSyntax {
			break
		}
	}
	return rows, err
}

// readRows stops the query as soon as it refuses a row.
func readRows(ctx context.Context, db *mariadb.DB, query mariadb.Query, convert converter,
) (rows [][]domain.Fragment, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var held allowance
	add := func(cells []sql.RawBytes) error {
		if len(rows) == maxSelectedRows {
			return contracts.Errorf(contracts.Denied,
				"select returns more than %d rows, the most that db_insert takes; "+
					"use INSERT ... SELECT in db_apply", maxSelectedRows)
		}
		row, err := held.row(cells, convert)
		rows = append(rows, row)
		return err
	}
	err = db.Read(ctx, query, func(ctx context.Context, s *mariadb.Session, statement string) error {
		rows, held = nil, 0
		err := each(ctx, s, statement, func(cells []sql.RawBytes) error {
			err := add(cells)
			if err != nil {
				stop()
			}
			return err
		})
		if err != nil {
			return err
		}
		return CheckWarnings(ctx, s)
	})
	return rows, err
}
