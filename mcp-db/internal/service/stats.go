package service

import (
	"context"
	"fmt"

	"mcp-servers/mcp-db/internal/masking"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

// Stats is the reply of db_stats.
type Stats struct {
	Logs      []mcplog.Row   `json:"logs"`
	Count     int            `json:"count"`
	Summary   mcplog.Summary `json:"summary"`
	Truncated bool           `json:"truncated,omitempty"`
	Note      string         `json:"truncated_note,omitempty"`
}

// Stats returns the latest rows of mcp_log, and a summary of the last 24 hours.
func (s *Service) Stats(ctx context.Context, filter mcplog.Filter) (stats Stats, err error) {
	policy, err := s.policies.Current()
	if err != nil {
		return stats, err
	}
	ctx, cancel := context.WithTimeout(ctx, policy.Limits.QueryTimeout)
	defer cancel()
	if stats.Summary, err = s.log.Summary(ctx); err != nil {
		return stats, err
	}
	rows, err := s.log.Recent(ctx, filter)
	if err == nil {
		err = s.withholdHidden(ctx, rows)
	}
	if err != nil {
		return stats, err
	}
	for i, row := range rows {
		rows[i].Request = masking.FromLog(policy, row.Request)
	}
	return reply.Fitted(ctx, func(size reply.Size) Stats {
		shown := Stats{Logs: reply.First(size, rows), Summary: stats.Summary}
		if shown.Count = len(shown.Logs); shown.Count < len(rows) {
			shown.Truncated, shown.Note = true, fmt.Sprintf("Only %d rows fit: "+
				"call again with before_id %d for the next.", shown.Count, rows[shown.Count-1].ID)
		}
		return shown
	})
}
