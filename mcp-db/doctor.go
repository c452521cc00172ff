package main

import (
	"context"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/cli"
	"mcp-servers/shared/settings"
)

// checks are what doctor looks at: each connection in turn.
func checks(connections *service.Connections) []cli.Check {
	all, named := checksOf(connections.Default), connections.Names()
	if len(named) > 0 && !settings.Environment().NamesDatabase() { // then the default one may well be unused
		for i := range all {
			all[i].Optional = all[i].Name != "policy"
		}
	}
	for _, connection := range named {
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
		{Name: "masking", Run: s.CheckMasks, Optional: true},
		{Name: "mcp_undo", Run: s.CheckJournal, Optional: true},
		cli.LogCheck(s.Log()),
	}
}

func namedChecks(connections *service.Connections, connection string) []cli.Check {
	s, err := connections.Service(connection)
	if err != nil {
		return []cli.Check{{Name: "settings", Run: func(context.Context) (string, error) { return "", err }}}
	}
	return checksOf(s)
}
