package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

const backupsPerPage = 50

type tasksRestoreArgs struct {
	Backup int64 `json:"backup" arg:"audit"`
	Offset int   `json:"offset" min:"0"`
}

type backupsReply struct {
	Backups []domain.Backup `json:"backups"`
	Total   int             `json:"total"`
	paging
}

type restoredReply struct {
	Restored       []domain.Brief `json:"restored"`
	Total          int            `json:"total"`
	AlreadyPresent int            `json:"already_present,omitempty"`
	Renumbered     int            `json:"renumbered,omitempty"`
	LogEntries     int            `json:"log_entries,omitempty"`
	Backup         int64          `json:"backup,omitempty"`
	Warnings       []string       `json:"warnings,omitempty"`
	truncation
}

func tasksRestore(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "tasks_restore", Effect: toolkit.Additive, Idempotent: true,
		Description: "Undo a delete, clear or overwrite. Without backup, lists the backups.",
	}, func(ctx context.Context, args tasksRestoreArgs) (reply.JSON, error) {
		if args.Backup == 0 {
			return listBackups(ctx, s, args.Offset)
		}
		restored, err := s.Restore(ctx, service.ActorOf(ctx), args.Backup)
		if err != nil {
			return nil, err
		}
		replaced := restored.Replaced()
		tasks := append(restored.Tasks, replaced...)
		return reply.Encode(ctx, func(size reply.Size) restoredReply {
			answer := restoredReply{
				Restored: reply.First(size, tasks), Total: len(tasks), AlreadyPresent: restored.Present - len(replaced),
				Renumbered: restored.Renumbered, LogEntries: restored.LogEntries, Backup: restored.Backup,
				Warnings: reply.First(size, restored.Warnings),
			}
			if len(answer.Restored) < answer.Total || len(answer.Warnings) < len(restored.Warnings) {
				answer.addf("all %d tasks are back, with %d warnings, and only the first are shown; "+
					"list_tasks shows the tasks", answer.Total, len(restored.Warnings))
			}
			return answer
		})
	})
}

func listBackups(ctx context.Context, s *service.Service, offset int) (reply.JSON, error) {
	backups, total, err := s.Backups(ctx, domain.Page{Limit: backupsPerPage, Offset: offset})
	if err != nil {
		return nil, err
	}
	return reply.Encode(ctx, func(size reply.Size) backupsReply {
		return backupsReply{reply.First(size, backups), total, pageAfter(offset+len(reply.First(size, backups)), total)}
	})
}
