package toolkit

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// caller is the MCP client behind a call. Calls from the command line have none.
type caller struct {
	name          string
	session       *session
	progressToken json.RawMessage

	mu       sync.Mutex
	reported float64
	finished bool
}

type callerKey struct{}

func callerOf(ctx context.Context) *caller {
	c, _ := ctx.Value(callerKey{}).(*caller)
	return c
}

// FromCommandLine reports whether the call came from a shell and not from an MCP client.
func FromCommandLine(ctx context.Context) bool { return callerOf(ctx) == nil }

// ClientName returns the name that the MCP client gave itself, "unknown" if it gave none, or "cli".
func ClientName(ctx context.Context) string {
	if c := callerOf(ctx); c != nil {
		return c.name
	}
	return "cli"
}

// Progress tells a client that asked for it how far the call has come; total is 0 if unknown.
// As the protocol requires, it drops a report whose done has not grown, and any after the reply.
func Progress(ctx context.Context, done, total float64, message string) {
	c := callerOf(ctx)
	if c == nil || c.progressToken == nil || string(c.progressToken) == "null" {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished || done <= c.reported {
		return
	}
	c.reported = done
	c.session.send(struct {
		JSONRPC string                         `json:"jsonrpc"`
		Method  mcp.MCPMethod                  `json:"method"`
		Params  mcp.ProgressNotificationParams `json:"params"`
	}{
		mcp.JSONRPC_VERSION, "notifications/progress",
		mcp.ProgressNotificationParams{ProgressToken: c.progressToken, Progress: done, Total: total, Message: message},
	})
}

func (c *caller) finish() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
}
