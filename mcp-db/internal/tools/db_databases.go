package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

func dbDatabases(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_databases",
		Description: "List the databases that the policy allows, with the number of tables in each.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, _ struct{}) (service.DatabaseList, error) {
		return s.Databases(ctx)
	})
}
