package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type describeArgs struct {
	Table      string `json:"table" desc:"Its name, unquoted." arg:"required,audit" max:"64"`
	ShowCreate bool   `json:"show_create" desc:"Return the CREATE statement instead."`
	inDatabase
}

func dbDescribe(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_describe",
		Description: "Describe a table or view in full: columns, indexes, foreign keys both ways, triggers.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args describeArgs) (service.Description, error) {
		return s.Describe(ctx, args.Database, args.Table, args.ShowCreate)
	})
}
