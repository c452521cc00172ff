// Package tools declares mcp-db's tools: a thin face over the service.
package tools

import (
	"slices"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

// All returns the tools in the order that they are listed. With readOnly, those that change anything are left out.
func All(s *service.Service, readOnly bool) []toolkit.Tool {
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
		dbUndo(s),
		dbHealth(s),
		dbStats(s),
	}
	for i, tool := range tools {
		tools[i] = tool.MapError(s.WithoutHiddenNames)
	}
	return slices.DeleteFunc(tools, func(tool toolkit.Tool) bool { return readOnly && tool.Effect != toolkit.ReadOnly })
}

// inDatabase is the parameter of every tool that works on one database.
type inDatabase struct {
	Database string `json:"database" desc:"Database to use instead of the default one." arg:"audit"`
}
