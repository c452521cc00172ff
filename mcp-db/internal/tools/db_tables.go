package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type tablesArgs struct {
	IncludeRowCount bool `json:"include_row_count" desc:"Exact, unless marked estimated."`
	Offset          int  `json:"offset" desc:"The last next_offset." min:"0"`
	inDatabase
}

func dbTables(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_tables",
		Description: "List tables and views. db_schema adds their columns.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args tablesArgs) (service.TableList, error) {
		return s.Tables(ctx, args.Database, args.IncludeRowCount, args.Offset)
	})
}
