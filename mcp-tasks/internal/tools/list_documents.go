package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

const documentsPerPage = 50

type listDocumentsArgs struct {
	Search string `json:"search" desc:"Words in id or content"`
	Offset int    `json:"offset" min:"0"`
}

type listDocumentsReply struct {
	Documents []domain.DocumentHead `json:"documents"`
	Total     int                   `json:"total"`
	paging
}

func listDocuments(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "list_documents", Effect: toolkit.ReadOnly,
		Description: "List stored plans and notes.",
	}, func(ctx context.Context, args listDocumentsArgs) (reply.JSON, error) {
		heads, total, err := s.Documents(ctx, args.Search, domain.Page{Limit: documentsPerPage, Offset: args.Offset})
		if err != nil {
			return nil, err
		}
		return reply.Encode(ctx, func(size reply.Size) listDocumentsReply {
			shown := reply.First(size, heads)
			return listDocumentsReply{shown, total, pageAfter(args.Offset+len(shown), total)}
		})
	})
}
