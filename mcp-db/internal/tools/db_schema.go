package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type schemaArgs struct {
	Search string   `json:"search" desc:"Text in a table's or column's name." arg:"audit" max:"64"`
	Tables []string `json:"tables" desc:"Outline just these." arg:"audit" max:"300"`
	Offset *int     `json:"offset" desc:"To page through all outlines: 0, then next_offset." min:"0" arg:"keepzero"`
	inDatabase
}

func dbSchema(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_schema",
		Description: "Start here. Outline each table: columns, foreign keys, estimated rows. " +
			"A large database gives only names and rows; then pass tables or search.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args schemaArgs) (service.Schema, error) {
		return s.Schema(ctx, service.SchemaRequest{
			Database: args.Database, Search: args.Search, Tables: args.Tables, Offset: args.Offset,
		})
	})
}
