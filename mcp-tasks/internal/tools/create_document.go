package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

type createDocumentArgs struct {
	byDocID
	Content string `json:"content" arg:"required"`
}

type createDocumentReply struct {
	DocID string `json:"doc_id"`
	URI   string `json:"uri"`
}

func createDocument(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "create_document", Effect: toolkit.Additive,
		Description: "Store a Markdown note or specification under a new doc_id.",
	}, func(ctx context.Context, args createDocumentArgs) (*createDocumentReply, error) {
		document, err := s.CreateDocument(ctx, service.ActorOf(ctx), args.DocID, args.Content)
		if err != nil {
			return nil, err
		}
		return &createDocumentReply{document.ID, documentURI(document.ID)}, nil
	})
}
