package testkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// Protocols are the revisions on which every tool is tested: one with the initialize handshake and one without.
var Protocols = []string{mcp.ProtocolVersion20250618, mcp.ProtocolVersion20260728}

// Args are a call's arguments. A call also takes a struct, or a string of JSON.
type Args = map[string]any

// Client is mcp-go's client on a running binary. It is safe for concurrent calls.
type Client struct {
	*Process
	MCP          *client.Client
	Instructions string

	mu       sync.Mutex
	progress []string
}

// NewClient connects to a process.
func NewClient(ctx context.Context, process *Process, options Options) (*Client, error) {
	var offers []client.ClientOption
	if options.Person != nil {
		offers = append(offers, client.WithElicitationHandler(options.Person))
	}
	pipes := transport.NewIO(process.Stdout, process.Stdin, io.NopCloser(strings.NewReader("")))
	c := &Client{Process: process, MCP: client.NewClient(pipes, offers...)}
	if err := c.MCP.Start(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	c.MCP.OnNotification(func(notification mcp.JSONRPCNotification) {
		if notification.Method == "notifications/progress" {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.progress = append(c.progress, fmt.Sprint(notification.Params.AdditionalFields["message"]))
		}
	})
	protocol := cmp.Or(options.Protocol, mcp.ProtocolVersion20260728)
	hello, err := c.MCP.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: protocol,
		ClientInfo:      mcp.Implementation{Name: cmp.Or(options.ClientName, "testkit"), Version: "1"},
	}})
	if err != nil {
		return nil, fmt.Errorf("%w\nstderr: %s", err, process.Stderr())
	}
	if hello.ProtocolVersion != protocol {
		return nil, fmt.Errorf("asked for protocol %s and got %s", protocol, hello.ProtocolVersion)
	}
	c.Instructions = hello.Instructions
	return c, nil
}

// Connect starts a binary for a test and connects to it.
func Connect(t testing.TB, binary string, options Options) *Client {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	c, err := NewClient(ctx, Start(t, binary, options), options)
	Must(t, err)
	return c
}

// Call calls a tool; ending ctx cancels it on the server. The error is for a broken exchange, not for a refusal.
func (c *Client) Call(ctx context.Context, tool string, args any) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if text, ok := args.(string); ok {
		args = json.RawMessage(text)
	}
	result, err := c.MCP.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{
		Name: tool, Arguments: args, Meta: &mcp.Meta{ProgressToken: tool},
	}})
	if err != nil {
		return Reply{}, err
	}
	if len(result.Content) == 1 && result.StructuredContent == nil {
		block, isText := mcp.AsTextContent(result.Content[0])
		if isText && strings.HasPrefix(block.Text, "{") && json.Valid([]byte(block.Text)) {
			return Reply{Text: block.Text, IsError: result.IsError}, nil
		}
	}
	return Reply{}, fmt.Errorf("%s did not reply with one text block of one JSON object: %+v", tool, result)
}

// OK calls a tool, and ends the test unless the call succeeds.
func (c *Client) OK(t testing.TB, tool string, args any) Reply {
	t.Helper()
	reply, err := c.Call(t.Context(), tool, args)
	if err != nil || reply.IsError {
		t.Fatalf("%s %.600s\nfailed: %v %.2000s", tool, fmt.Sprint(args), err, reply.Text)
	}
	return reply
}

// Refused calls a tool, and ends the test unless the call fails with an error that holds each of the texts.
func (c *Client) Refused(t testing.TB, tool string, args any, texts ...string) Reply {
	t.Helper()
	reply, err := c.Call(t.Context(), tool, args)
	if err != nil || !reply.IsError {
		t.Fatalf("%s %.600s\nshould be refused, got: %v %.2000s", tool, fmt.Sprint(args), err, reply.Text)
	}
	for _, text := range texts {
		if !strings.Contains(reply.Get("error"), text) {
			t.Fatalf("%s %.600s\nthe error should hold %q: %.2000s", tool, fmt.Sprint(args), text, reply.Text)
		}
	}
	return reply
}

// Progress returns the messages of the progress notifications so far.
func (c *Client) Progress() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string(nil), c.progress...)
}
