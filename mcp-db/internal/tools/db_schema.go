package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type schemaArgs struct {
	Search string `json:"search" desc:"Keep only tables whose name, or a column's name, contains this text." arg:"audit" max:"64"`
	Offset int    `json:"offset" desc:"Tables to skip: the next_offset of the page before." min:"0"`
	inDatabase
}

func dbSchema(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_schema",
		Description: "Outline a database: each table with its columns, foreign keys and estimated rows. Start here before writing SQL; in a large database, use search.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args schemaArgs) (service.Schema, error) {
		return s.Schema(ctx, args.Database, args.Search, args.Offset)
	})
}
