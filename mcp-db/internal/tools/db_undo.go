package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/toolkit"
)

type undoArgs struct {
	UndoID int64 `json:"undo_id" desc:"The change to take back. Leave it out to list the latest changes." min:"1" arg:"audit"`
	DryRun bool  `json:"dry_run" desc:"Check that it can be undone, and change nothing." arg:"audit"`
}

// undoReply holds the list, or else the result of an undo.
type undoReply struct {
	Changes []contracts.Change `json:"changes,omitzero"`
	*contracts.WriteResponse
}

func dbUndo(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_undo",
		Description: "Take back an insert, update, delete, DROP TABLE or TRUNCATE exactly, or list the latest ones. " +
			"It refuses if the rows have changed since, so undo newer changes first.",
		Effect: toolkit.Destructive, Idempotent: true,
	}, func(ctx context.Context, args undoArgs) (undoReply, error) {
		if args.UndoID == 0 {
			latest, err := s.Changes(ctx)
			return undoReply{Changes: latest}, err
		}
		defer reportProgress(ctx, "The undo")()
		response, err := s.Undo(ctx, args.UndoID, args.DryRun)
		return undoReply{WriteResponse: &response}, err
	})
}
