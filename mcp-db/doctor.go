package main

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/cli"
)

// checks are what doctor looks at: each connection in turn. The default one's log is checked by doctor itself.
func checks(connections *service.Connections) []cli.Check {
	all := checksOf(connections.Default)
	for _, connection := range connections.Names() {
		for _, check := range namedChecks(connections, connection) {
			check.Name, check.Concurrent = connection+" "+check.Name, true
			all = append(all, check)
		}
	}
	return all
}

func checksOf(s *service.Service) []cli.Check {
	return []cli.Check{
		{Name: "policy", Run: s.CheckPolicy},
		{Name: "database", Run: s.CheckDatabase},
		{Name: "grants", Run: s.CheckGrants, Optional: true},
		{Name: "mcp_undo", Run: s.CheckJournal, Optional: true},
	}
}

func namedChecks(connections *service.Connections, connection string) []cli.Check {
	s, err := connections.Service(connection)
	if err != nil {
		return []cli.Check{{Name: "settings", Run: func(context.Context) (string, error) { return "", err }}}
	}
	return append(checksOf(s), cli.Check{Name: "mcp_log", Run: s.Log().Check})
}
