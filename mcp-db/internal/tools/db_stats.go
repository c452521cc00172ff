package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/toolkit"
)

type statsArgs struct {
	Limit  int           `json:"limit" desc:"Most calls to list." min:"1" max:"100" default:"50"`
	Status mcplog.Status `json:"status" desc:"List only calls that ended this way." arg:"audit"`
	Before int64         `json:"before_id" desc:"List only older calls." min:"1"`
}

func dbStats(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_stats",
		Description: "Show the audit log of calls, newest first, and a summary of the last 24 hours.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, args statsArgs) (service.Stats, error) {
		return s.Stats(ctx, mcplog.Filter{Limit: args.Limit, Status: args.Status, BeforeID: args.Before})
	})
}
