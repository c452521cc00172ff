package tools

import (
	"context"
	"fmt"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type tasksDeleteArgs struct {
	byID
	Force bool `json:"force" arg:"audit"`
}

func tasksDelete(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_delete", Effect: toolkit.Destructive,
		Description: "Delete a task, with a backup. force: even if completed or depended on.",
	}, func(ctx context.Context, args tasksDeleteArgs) (reply.JSON, error) {
		removal, err := s.Delete(ctx, service.ActorOf(ctx), args.ID, args.Force)
		return removalReply(ctx, removal, err)
	})
}

// removalView is what every tool that deletes says about it.
type removalView struct {
	Deleted    int    `json:"deleted"`
	Backup     *int64 `json:"backup"`
	BackupFile string `json:"backup_file,omitempty"`
	// Removed names the first of the deleted tasks.
	Removed []domain.Brief    `json:"removed,omitempty"`
	Skipped []service.Skipped `json:"skipped,omitempty"`
	// SkippedTotal is set when Skipped shows only the first ones.
	SkippedTotal int `json:"skipped_total,omitempty"`
}

func viewRemoval(size reply.Size, removal *service.Removal) *removalView {
	view := &removalView{
		Deleted:    removal.Deleted,
		BackupFile: removal.File,
		Removed:    reply.First(size, removal.Removed),
		Skipped:    reply.First(size, removal.Skipped),
	}
	if removal.Backup != 0 {
		view.Backup = &removal.Backup
	}
	if len(view.Skipped) < len(removal.Skipped) {
		view.SkippedTotal = len(removal.Skipped)
	}
	return view
}

func removalReply(ctx context.Context, removal *service.Removal, err error) (reply.JSON, error) {
	if err != nil {
		return nil, err
	}
	type answer struct {
		*removalView
		Guidance string `json:"guidance"`
	}
	guidance := "Nothing was deleted."
	if removal.Backup != 0 {
		guidance = fmt.Sprintf("tasks_restore with backup=%d undoes this.", removal.Backup)
	}
	return reply.Encode(ctx, func(size reply.Size) answer { return answer{viewRemoval(size, removal), guidance} })
}
