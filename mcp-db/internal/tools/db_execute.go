package tools

import (
	"context"
	"encoding/json"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type executeArgs struct {
	Statement string            `json:"statement" desc:"One statement." arg:"required,audit"`
	Params    []json.RawMessage `json:"params" desc:"Values for the ?s, in order."`
	writeTerms
}

func dbExecute(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_execute",
		Description: "Change the schema: one CREATE, ALTER, DROP, TRUNCATE or RENAME of tables, indexes, " +
			"views or sequences. db_undo takes it back.",
		Effect: toolkit.Destructive,
	}, func(ctx context.Context, args executeArgs) (contracts.WriteResponse, error) {
		defer reportProgress(ctx, "The statement")()
		return s.Execute(ctx, contracts.StatementRequest{
			ExecuteContract: args.contract(), Statement: args.Statement, Params: args.Params,
		})
	})
}
