package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type undoArgs struct {
	UndoID        int64 `json:"undo_id" desc:"Leave it out to list the latest changes." min:"1" arg:"audit"`
	SkipConflicts bool  `json:"skip_conflicts" desc:"Restore the other rows; the skipped stay undoable." arg:"audit"`
	DryRun        bool  `json:"dry_run" desc:"Only preview." arg:"audit"`
	Confirm       bool  `json:"confirm" desc:"If a denial asks for it, and the user agrees." arg:"audit"`
}

// undoReply holds the list, or else the result of an undo.
type undoReply struct {
	Changes []contracts.Change `json:"changes,omitzero"`
	*contracts.WriteResponse
}

func dbUndo(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        "db_undo",
		Description: "Take back a write, script or schema change, or list the latest. Undo newer ones first.",
		Effect:      toolkit.Destructive, Idempotent: true,
	}, func(ctx context.Context, args undoArgs) (undoReply, error) {
		if args.UndoID == 0 {
			latest, err := s.Changes(ctx)
			if err != nil {
				return undoReply{}, err
			}
			return reply.Fitted(ctx, func(size reply.Size) undoReply {
				return undoReply{Changes: reply.First(size, latest)}
			})
		}
		defer reportProgress(ctx, "The undo")()
		response, err := s.Undo(ctx, contracts.UndoRequest{
			ID: args.UndoID, DryRun: args.DryRun, Confirm: args.Confirm, SkipConflicts: args.SkipConflicts,
		})
		return undoReply{WriteResponse: &response}, err
	})
}
