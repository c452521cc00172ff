package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type updateArgs struct {
	matching
	Data        contracts.Cells   `json:"data" desc:"Column to new value, as db_select gives it."`
	Expressions map[string]string `json:"expressions" desc:"Column to SQL on the old row: \"n + 1\"." arg:"audit"`
	writeTerms
}

func dbUpdate(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_update",
		Description: "Update rows with data, expressions or both; db_undo takes it back. To backfill, repeat with " +
			"limit and a where that skips finished rows, until remaining is 0." + whereForms,
		Effect: toolkit.Destructive,
	}, func(ctx context.Context, args updateArgs) (contracts.WriteResponse, error) {
		return s.Update(ctx, contracts.UpdateRequest{
			MatchRequest: args.request(args.writeTerms), Data: args.Data, Expressions: args.Expressions,
		})
	})
}
