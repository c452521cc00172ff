package toolkit

import (
	"context"
	"errors"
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
func (s *Server) protocol() (*server.MCPServer, error) {
	options := append([]server.ServerOption{server.WithInstructions(s.Instructions), server.WithToolCapabilities(false)}, s.Options...)
	protocol := server.NewMCPServer(s.Name, s.Version, options...)
	for _, tool := range s.Tools {
		listed, err := tool.listing()
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", tool.Name, err)
		}
		protocol.AddTool(listed, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.New("the request is not a well-formed tools/call")
		})
	}
	return protocol, nil
}
