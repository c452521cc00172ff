package tools

import (
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/toolkit"
)

func clearConversationLog(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "clear_conversation_log", Effect: toolkit.Destructive, Idempotent: true,
		Description: "Clear the project's history, with a backup. Tasks stay.",
	}, confirmed(s.ClearLog))
}
