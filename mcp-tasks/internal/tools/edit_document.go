package tools

import (
	"context"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

type editDocumentArgs struct {
	byDocID
	Old string `json:"old_string" arg:"required,keepzero"`
	New string `json:"new_string" arg:"required,keepzero"`
	All bool   `json:"replace_all"`
}

type editDocumentReply struct {
	byDocID
	Replacements int `json:"replacements"`
}

func editDocument(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "edit_document", Effect: toolkit.Destructive,
		Description: "Replace text in a stored document. old_string must match once, unless replace_all.",
	}, func(ctx context.Context, args editDocumentArgs) (editDocumentReply, error) {
		replacements, err := s.EditDocument(ctx, service.ActorOf(ctx), args.DocID,
			domain.Edit{Old: args.Old, New: args.New, All: args.All})
		return editDocumentReply{args.byDocID, replacements}, err
	})
}
