package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type healthArgs struct {
	Database string `json:"database" desc:"Check the tables of this database only, instead of every allowed one." arg:"audit"`
}

func dbHealth(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_health",
		Description: "Check for missing primary keys, duplicate indexes, AUTO_INCREMENT near its limit, large tables, long transactions, " +
			"lock waits, connection use and needless privileges. Each finding has a severity, evidence and a remedy.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args healthArgs) (service.Health, error) {
		return s.Health(ctx, args.Database)
	})
}
