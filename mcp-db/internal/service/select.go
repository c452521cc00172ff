package service

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/lexer"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
)

// selectOverhead is kept back from the reply's budget for all but the rows.
const selectOverhead = 600

// Select runs one read.
func (s *Service) Select(ctx context.Context, request contracts.QueryRequest) (contracts.QueryResponse, error) {
	in, err := s.queryScope(ctx, request.Database)
	if err != nil {
		return contracts.QueryResponse{}, err
	}
	checked, err := validators.CheckQuery(in.policy, in.database, request.Query, len(request.Params))
	if err != nil {
		return contracts.QueryResponse{}, s.withAllowedNames(ctx, in, err)
	}
	read, err := s.bindRead(ctx, in, checked, request.Params)
	if err != nil {
		return contracts.QueryResponse{}, err
	}
	paging := mariadb.Paging{
		MaxRows: min(request.MaxRows, in.policy.Limits.MaxRows),
		Budget:  reply.Budget(ctx) - selectOverhead,
		Objects: request.Format != contracts.FormatTable,
	}
	if checked.Listing != nil {
		paging.Visible = checked.Listing.Visible
	}
	start := time.Now()
	result, err := s.selectMasked(ctx, in, read, paging)
	if err != nil {
		return contracts.QueryResponse{}, s.withSuggestions(ctx, in, err, checked.Tables)
	}
	rows, shortened := result.Finish()
	return contracts.QueryResponse{
		Columns: result.Names(), Rows: rows, RowCount: result.Len(), Elapsed: time.Since(start),
		Masked: result.Hidden(),
		Cut:    cutNote(result, shortened, paging.MaxRows, in.policy.Limits.MaxRows),
	}, nil
}

// bindRead puts the parameters into a read that the guard has passed.
func (s *Service) bindRead(
	ctx context.Context, in scope, checked *validators.Query, params []json.RawMessage,
) (checkedRead, error) {
	statements := func() []lexer.Source { return []lexer.Source{checked.Source} }
	literals, err := s.literals(ctx, in, checked.Source.Text, statements, checked.Tables, params)
	if err != nil {
		return checkedRead{}, err
	}
	bound := checked.Bound(literals)
	query := mariadb.Query{
		Call: in.call(), Reach: reach(checked.Tables, checked.Functions), SQL: bound.Text,
		Report: checked.Kind != validators.Select,
	}
	return checkedRead{query, bound, checked.Source.Text}, nil
}

// cutNote says what a result lacks and how to get it. It fits selectOverhead.
func cutNote(result mariadb.Result, shortened bool, maxRows, policyRows int) string {
	const page = "page with ORDER BY, LIMIT and OFFSET"
	var notes []string
	switch {
	case !result.MoreRows:
	case result.Len() == 0:
		notes = append(notes, "Not even one row fits the reply: select fewer columns.")
	case result.Len() < maxRows:
		notes = append(notes,
			"More rows match than fit the reply: select fewer columns, use format table, or "+page+".")
	case maxRows < policyRows:
		notes = append(notes, fmt.Sprintf("More rows match: raise max_rows (up to %d), or %s.", policyRows, page))
	default:
		notes = append(notes, fmt.Sprintf("More rows match than the policy's %d: %s.", policyRows, page))
	}
	if shortened {
		notes = append(notes, "Cells with _truncated hold only their start: select fewer rows, "+
			"or read on with SUBSTRING(column, position).")
	}
	if result.Warning != "" {
		notes = append(notes, "The server warns: "+reply.CutText(result.Warning, 200))
	}
	return strings.Join(notes, " ")
}
