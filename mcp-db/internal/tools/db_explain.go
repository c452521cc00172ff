package tools

import (
	"context"
	"encoding/json"

	"mcp-servers/mcp-db/internal/advice"
	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type explainArgs struct {
	Query  string            `json:"query" desc:"One SELECT or WITH query, without EXPLAIN. Write ? for each value in params." arg:"required,audit"`
	Params []json.RawMessage `json:"params" desc:"Values for the placeholders, in order."`
	inDatabase
}

func dbExplain(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_explain",
		Description: "Show why a query is slow, without running it: its plan, findings (full scans, filesorts, unused indexes) " +
			"and suggestions, each a CREATE INDEX statement ready for db_execute.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args explainArgs) (advice.Advice, error) {
		return s.Explain(ctx, args.Database, args.Query, args.Params)
	})
}
