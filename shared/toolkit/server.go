package toolkit

import (
	"context"
	"fmt"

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

// protocol builds the mcp-go server that speaks to client.
func (s *Server) protocol(client *session) (*server.MCPServer, error) {
	options := append([]server.ServerOption{server.WithInstructions(s.Instructions), server.WithToolCapabilities(false)}, s.Options...)
	protocol := server.NewMCPServer(s.Name, s.Version, options...)
	for _, tool := range s.Tools {
		listed, err := tool.listing()
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", tool.Name, err)
		}
		protocol.AddTool(listed, s.handler(tool, client))
	}
	return protocol, nil
}

func (s *Server) handler(tool Tool, client *session) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := &caller{session: client, reported: -1}
		if request.Params.Meta != nil {
			c.progressToken = request.Params.Meta.ProgressToken
		}
		defer c.finish()
		result := s.Call(context.WithValue(ctx, callerKey{}, c), tool, request.Params.RawArguments)
		answer := mcp.NewToolResultText(string(result.Text))
		answer.IsError = result.Err != nil
		return answer, nil
	}
}
