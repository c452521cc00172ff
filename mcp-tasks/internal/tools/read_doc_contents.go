package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

// byDocID is the parameter that names a document.
type byDocID struct {
	DocID string `json:"doc_id" arg:"required,audit"`
}

type readDocContentsArgs struct {
	byDocID
	Offset int `json:"offset" min:"0" desc:"In characters"`
}

type readDocContentsReply struct {
	DocID string `json:"doc_id"`
	passage
}

func readDocContents(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "read_doc_contents", Effect: toolkit.ReadOnly,
		Description: "Read a stored document (not a file).",
	}, func(ctx context.Context, args readDocContentsArgs) (reply.JSON, error) {
		document, err := s.Document(ctx, args.DocID)
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) readDocContentsReply {
			return readDocContentsReply{document.ID, viewPassage(size, document.Content, args.Offset)}
		})
	})
}
