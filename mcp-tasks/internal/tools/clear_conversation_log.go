package tools

import (
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

func clearConversationLog(s *service.Service) toolkit.Tool {
	return define(toolkit.Spec{
		Name: "clear_conversation_log", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Clear the history, with a backup.",
	}, confirmed(s.ClearLog), viewDeletion)
}
