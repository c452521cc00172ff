package toolkit

import (
	"context"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/mcplog"
)

// Server is a set of tools under one name.
type Server struct {
	Name         string
	Version      string
	Instructions string // the first 200 characters say what the server is for
	Envelope     Envelope
	Tools        []Tool
	Log          *mcplog.Writer
	// Options add what is not a tool, such as prompts and resources.
	Options []server.ServerOption
}

// Tool finds a tool by its name.
func (s *Server) Tool(name string) (Tool, bool) {
	i := slices.IndexFunc(s.Tools, func(tool Tool) bool { return tool.Name == name })
	if i < 0 {
		return Tool{}, false
	}
	return s.Tools[i], true
}

// protocol builds the mcp-go server, which answers everything but well-formed tool calls.
// So it needs the tools only to list them, and is spared the parsing of each schema that AddTool does.
func (s *Server) protocol() (*server.MCPServer, error) {
	listed := make([]mcp.Tool, len(s.Tools))
	for i, tool := range s.Tools {
		var err error
		if listed[i], err = tool.listing(); err != nil {
			return nil, fmt.Errorf("listing %s: %w", tool.Name, err)
		}
	}
	return server.NewMCPServer(s.Name, s.Version, append([]server.ServerOption{
		server.WithInstructions(s.Instructions),
		server.WithToolCapabilities(false),
		server.WithToolFilter(func(context.Context, []mcp.Tool) []mcp.Tool { return listed }),
	}, s.Options...)...), nil
}
