package tools

import (
	"context"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/toolkit"
)

// All returns the tools in the order that they are listed. With readOnly, those that change anything are left out.
// Each runs on the connection that its call names, and this is the one place where that is chosen.
func All(connections *service.Connections, readOnly bool) []toolkit.Tool {
	r := &router{connections: connections, named: len(connections.Names()) > 0}
	tools := slices.Clone(r.toolsOf(connections.Default))
	for i, tool := range tools {
		tools[i] = tool.Routed(toolkit.Route{
			Parameter: "connection", Description: "From db_databases.", Listed: r.named,
			Choose: func(ctx context.Context, name string) (toolkit.Destination, error) {
				return r.choose(ctx, name, i)
			},
		})
	}
	return slices.DeleteFunc(tools, func(tool toolkit.Tool) bool { return readOnly && tool.Effect != toolkit.ReadOnly })
}

type router struct {
	connections *service.Connections
	named       bool     // the policy file had connections at the start
	tools       sync.Map // of []toolkit.Tool, by service
}

func (r *router) toolsOf(s *service.Service) []toolkit.Tool {
	tools, found := r.tools.Load(s)
	if !found {
		tools, _ = r.tools.LoadOrStore(s, declare(s))
	}
	return tools.([]toolkit.Tool)
}

// choose returns the tool at a place in the list, on the named connection.
func (r *router) choose(ctx context.Context, name string, place int) (toolkit.Destination, error) {
	s, err := r.connections.Service(name)
	if err != nil {
		return toolkit.Destination{}, err
	}
	mcplog.Redirect(ctx, s.Log())
	to := toolkit.Destination{Tool: r.toolsOf(s)[place]}
	if to.Tool.Name == databasesTool && name == "" {
		to.Tool = dbDatabases(r.connections)
	}
	if name == "" && r.named {
		to.Tool = to.Tool.MapError(r.withOtherConnections)
	}
	if to.Tool.Effect == toolkit.ReadOnly {
		return to, nil
	}
	if r.named || name != "" {
		to.Shown = s.Connection()
	}
	return to, s.CheckWritable()
}

// withOtherConnections reminds a caller that has named none, where the default one cannot be reached.
func (r *router) withOtherConnections(_ context.Context, err error) error {
	if contracts.CodeOf(err) != contracts.Unavailable {
		return err
	}
	return contracts.Errorf(contracts.Unavailable, "%w. The call named no connection; the others are %s",
		err, strings.Join(r.connections.Names(), ", "))
}
