package tools

import (
	"context"
	"encoding/json"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type applyArgs struct {
	SQL    string            `json:"sql" desc:"One statement, or a script." arg:"required,audit"`
	Params []json.RawMessage `json:"params" desc:"Values for the ?s, in order." max:"65535"`

	MaxRows int `json:"max_rows" desc:"Changed per statement." default:"100" min:"1" max:"100000" arg:"keepzero,audit"`
	writeTerms
}

func dbApply(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_apply",
		Description: "Run a repair or migration all or nothing, with one undo_id: any INSERT, REPLACE, UPDATE " +
			"or DELETE, schema changes, SELECT and SET @name. dry_run first.",
		Effect: toolkit.Destructive,
	}, func(ctx context.Context, args applyArgs) (contracts.WriteResponse, error) {
		defer reportProgress(ctx, "The script")()
		return s.Apply(ctx, contracts.ScriptRequest{
			ExecuteContract: args.contract(), SQL: args.SQL, Params: args.Params, MaxRows: args.MaxRows,
		})
	})
}
