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
	return define(toolkit.Spec{
		Name: "tasks_delete", Effect: toolkit.Destructive,
		Description: "Delete a task, with a backup. force: even if completed or depended on.",
	}, func(ctx context.Context, args tasksDeleteArgs) (*service.Removal, error) {
		return s.Delete(ctx, service.ActorOf(ctx), args.ID, args.Force)
	}, viewDeletion)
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

type deletionReply struct {
	*removalView
	Guidance string `json:"guidance"`
}

func viewDeletion(size reply.Size, removal *service.Removal) deletionReply {
	guidance := "Nothing was deleted."
	if removal.Backup != 0 {
		guidance = fmt.Sprintf("tasks_restore with backup=%d undoes this.", removal.Backup)
	}
	return deletionReply{viewRemoval(size, removal), guidance}
}
