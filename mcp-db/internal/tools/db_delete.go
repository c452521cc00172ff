package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type deleteArgs struct {
	matching
	writeTerms
}

func dbDelete(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_delete",
		Description: "Delete rows; db_undo brings them back. dry_run shows what would cascade." + whereForms,
		Effect:      toolkit.Destructive,
	}, func(ctx context.Context, args deleteArgs) (contracts.WriteResponse, error) {
		return s.Delete(ctx, args.request(args.writeTerms))
	})
}
