package tools

import (
	"context"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// fileType is listed in English, and takes the Chinese spelling too.
type fileType struct{ contracts.FileType }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *fileType) UnmarshalText(text []byte) (err error) {
	t.FileType, err = domain.ParseFileType(string(text))
	return err
}

type relatedFile struct {
	Path        string   `json:"path" arg:"required"`
	Type        fileType `json:"type" arg:"required"`
	Description string   `json:"description"`
	LineStart   int      `json:"lineStart"`
	LineEnd     int      `json:"lineEnd"`
}

func relatedFiles(given []relatedFile) []contracts.RelatedFile {
	files := make([]contracts.RelatedFile, len(given))
	for i, file := range given {
		files[i] = contracts.RelatedFile{
			Path: strings.TrimSpace(file.Path), Type: file.Type.FileType, Description: file.Description,
			LineStart: file.LineStart, LineEnd: file.LineEnd,
		}
	}
	return files
}

type updateTaskFilesArgs struct {
	byTaskID
	RelatedFiles []relatedFile `json:"relatedFiles" arg:"required"`
}

type updateTaskFilesReply struct {
	Task         domain.Brief            `json:"task"`
	RelatedFiles []contracts.RelatedFile `json:"relatedFiles"`
	Guidance     string                  `json:"guidance"`
	truncation
}

func updateTaskFiles(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "update_task_files", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Add a task's related files, or update them by path.",
	}, func(ctx context.Context, args updateTaskFilesArgs) (*contracts.Task, error) {
		return s.Update(ctx, service.ActorOf(ctx), args.TaskID,
			service.Fields{Files: relatedFiles(args.RelatedFiles)})
	}, func(size reply.Size, task *contracts.Task) updateTaskFilesReply {
		answer := updateTaskFilesReply{Task: domain.BriefOf(task), Guidance: guide("update", task)}
		answer.RelatedFiles = answer.files(size, task.RelatedFiles)
		return answer
	})
}
