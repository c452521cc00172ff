package tools

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/toolkit"
)

const databasesTool = "db_databases"

// databaseLister is one connection, or all of them.
type databaseLister interface {
	Databases(context.Context) (service.DatabaseList, error)
}

func dbDatabases(s databaseLister) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        databasesTool,
		Description: "List the allowed databases, on every connection.",
		Effect:      toolkit.ReadOnly,
	}, func(ctx context.Context, _ struct{}) (service.DatabaseList, error) {
		return s.Databases(ctx)
	})
}
