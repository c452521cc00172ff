// Package tools declares mcp-db's tools: a thin face over the service.
package tools

import (
	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

// declare returns the tools of one connection.
func declare(s *service.Service) []toolkit.Tool {
	tools := []toolkit.Tool{
		dbSelect(s),
		dbSchema(s),
		dbDatabases(s),
		dbTables(s),
		dbDescribe(s),
		dbExplain(s),
		dbInsert(s),
		dbUpdate(s),
		dbDelete(s),
		dbExecute(s),
		dbApply(s),
		dbUndo(s),
		dbHealth(s),
		dbStats(s),
	}
	for i, tool := range tools {
		tools[i] = tool.MapError(s.WithoutHiddenNames)
	}
	return tools
}

// inDatabase is the parameter of every tool that works on one database.
type inDatabase struct {
	Database string `json:"database" desc:"If not the default one." arg:"audit"`
}
