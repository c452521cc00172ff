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
	i := s.index(name)
	if i < 0 {
		return Tool{}, false
	}
	return s.Tools[i], true
}

// protocol builds the mcp-go server, with a handler for each tool.
func (s *Server) protocol(waiting *waitingCalls) (*server.MCPServer, error) {
	protocol := server.NewMCPServer(s.Name, s.Version, append([]server.ServerOption{
		server.WithInstructions(s.Instructions),
		server.WithToolCapabilities(false),
		server.WithToolFilter(s.inDeclaredOrder),
	}, s.Options...)...)
	for _, tool := range s.Tools {
		listed, err := tool.listing()
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", tool.Name, err)
		}
		protocol.AddTool(listed, s.handler(tool, waiting))
	}
	return protocol, nil
}

// inDeclaredOrder undoes mcp-go's sorting by name, since some clients pass on only the first tools.
func (s *Server) inDeclaredOrder(_ context.Context, tools []mcp.Tool) []mcp.Tool {
	return slices.SortedFunc(slices.Values(tools), func(a, b mcp.Tool) int { return s.index(a.Name) - s.index(b.Name) })
}

func (s *Server) index(name string) int {
	return slices.IndexFunc(s.Tools, func(tool Tool) bool { return tool.Name == name })
}

// InvalidParams is the error of a prompt or resource handler whose request is at fault.
func InvalidParams(format string, args ...any) error {
	return server.NewHandlerError(invalidParams(fmt.Sprintf(format, args...)))
}

type invalidParams string

func (e invalidParams) Error() string { return string(e) }

func (e invalidParams) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.RequestId{}, mcp.INVALID_PARAMS, string(e), nil)
}
