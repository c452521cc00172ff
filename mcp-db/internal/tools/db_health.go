package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

type healthArgs struct {
	Database string `json:"database" desc:"Check only this one." arg:"audit"`
}

func dbHealth(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_health",
		Description: "Find what is slow or at risk: running and costliest queries, lock waits, long transactions, " +
			"faults in keys and indexes, connection use, needless privileges.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args healthArgs) (service.Health, error) {
		return s.Health(ctx, args.Database)
	})
}
