package tools

import (
	"context"
	"encoding/json"

	"mcp-servers/mcp-db/internal/advice"
	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type explainArgs struct {
	Query  string            `json:"query" desc:"One SELECT or WITH, without EXPLAIN." arg:"required,audit"`
	Params []json.RawMessage `json:"params" desc:"Values for the ?s, in order."`
	inDatabase
}

func dbExplain(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_explain",
		Description: "Show why a query is slow, without running it: its plan, findings, " +
			"and CREATE INDEX statements for db_execute, the best first.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args explainArgs) (advice.Advice, error) {
		return s.Explain(ctx, args.Database, args.Query, args.Params)
	})
}
