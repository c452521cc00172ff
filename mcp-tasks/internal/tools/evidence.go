package tools

import (
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/reply"
)

// How many changed files a reply names. The counts beside them cover all.
const (
	detailedFiles = 200
	briefedFiles  = 20
)

// viewEvidence cuts a record to at most the given number of files. It gives nil for nil.
func viewEvidence(size reply.Size, e *domain.Evidence, files int) *domain.Evidence {
	if e == nil {
		return nil
	}
	view := *e
	view.Files, view.Checks = reply.First(size, e.Files[:min(files, len(e.Files))]), cutOutcomes(size, e.Checks)
	return &view
}
