package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type insertArgs struct {
	Table string            `json:"table" desc:"The table's name." arg:"required,audit"`
	Data  contracts.Cells   `json:"data" desc:"One row: column to value, as db_select gives it."`
	Rows  []contracts.Cells `json:"rows" desc:"Several rows, inserted all or none." max:"1000"`

	Select string `json:"select" desc:"A query for up to 10,000 rows, with the table's column names." arg:"audit"`
	writeTerms
}

func dbInsert(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_insert",
		Description: "Insert from one of data, rows or select; db_undo takes it back.",
		Effect:      toolkit.Additive,
	}, func(ctx context.Context, args insertArgs) (contracts.WriteResponse, error) {
		if min(len(args.Data), 1)+min(len(args.Rows), 1)+min(len(args.Select), 1) != 1 {
			return contracts.WriteResponse{},
				contracts.Errorf(contracts.Invalid, "pass exactly one of data, rows and select, and not empty")
		}
		if len(args.Data) > 0 {
			args.Rows = []contracts.Cells{args.Data}
		}
		return s.Insert(ctx, contracts.InsertRequest{
			ExecuteContract: args.contract(), Table: args.Table, Rows: args.Rows, Select: args.Select,
		})
	})
}
