package toolkit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

var errClientCancelled = errors.New("the client cancelled the call")

// dispatcher routes one client's messages.
type dispatcher struct {
	server   *Server
	protocol *server.MCPServer
	client   *session
	// listening ends with the input, and so ends the streams that a client holds open.
	listening context.Context

	// inFlight is read-locked by each request, so that taking the write lock waits for them all and admits no more.
	inFlight sync.RWMutex
	mu       sync.Mutex
	cancels  map[string]context.CancelCauseFunc // of running tool calls, by request id
}

// admit does the part of a message that must happen in the order of arrival. It returns the rest, if any, which the caller must run.
func (d *dispatcher) admit(ctx context.Context, line []byte) func() {
	rest := d.route(ctx, line)
	if rest == nil || !d.inFlight.TryRLock() {
		return nil
	}
	return func() {
		defer d.inFlight.RUnlock()
		rest()
	}
}

func (d *dispatcher) route(ctx context.Context, line []byte) (rest func()) {
	r := new(request)
	if err := json.Unmarshal(line, r); err != nil && !json.Valid(line) {
		d.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.PARSE_ERROR, "send one JSON-RPC message on each line: "+err.Error(), nil))
		return nil
	}
	if bytes.TrimSpace(line)[0] == '[' {
		d.client.send(mcp.NewJSONRPCError(mcp.RequestId{}, mcp.INVALID_REQUEST, "batches are not supported; send one JSON-RPC message on each line", nil))
		return nil
	}
	if r.isWellFormedCall() {
		tool, known := d.server.Tool(r.Params.Name)
		if !known {
			return func() { d.refuseUnknownTool(r) }
		}
		ctx, cancel := context.WithCancelCause(ctx)
		d.track(r.ID, cancel)
		return func() {
			defer cancel(nil)
			d.call(ctx, tool, r)
		}
	}
	switch r.Method {
	case mcp.MethodNotificationCancelled:
		d.cancel(r.Params.CancelledID)
		fallthrough
	case mcp.MethodInitialize:
		d.delegate(ctx, line)
		return nil
	case mcp.MethodSubscriptionsListen:
		ctx = d.listening
	}
	return func() { d.delegate(ctx, line) }
}

func (d *dispatcher) call(ctx context.Context, tool Tool, r *request) {
	c := &caller{
		name:          cmp.Or(r.Params.Meta.Client.Name, d.client.GetClientInfo().Name, "unknown"),
		session:       d.client,
		progressToken: r.Params.Meta.ProgressToken,
		reported:      -1,
	}
	result := d.server.Call(context.WithValue(ctx, callerKey{}, c), tool, r.Params.Arguments)
	c.finish()
	d.track(r.ID, nil)
	// The protocol wants no reply to a cancelled request.
	if !errors.Is(context.Cause(ctx), errClientCancelled) {
		d.client.write(d.server.response(r, result))
	}
}

// refuseUnknownTool leaves a row too, since the call may be for a tool that the settings have switched off.
func (d *dispatcher) refuseUnknownTool(r *request) {
	name := reply.CutChars(r.Params.Name, maxQuotedChars)
	message := fmt.Sprintf("tool %q not found; tools/list gives the tools that are switched on", name)
	d.server.Log.Record(mcplog.Entry{Request: name, Status: mcplog.Denied, Error: message})
	d.client.send(mcp.NewJSONRPCError(mcp.NewRequestId(r.ID), mcp.INVALID_PARAMS, message, nil))
}

func (d *dispatcher) delegate(ctx context.Context, line []byte) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("request panicked", "cause", cause)
			d.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.INTERNAL_ERROR, "internal fault", nil))
		}
	}()
	if response := d.protocol.HandleMessage(ctx, line); response != nil {
		d.client.send(response)
	}
}

// track remembers how to cancel a call, or forgets it if cancel is nil.
func (d *dispatcher) track(id json.RawMessage, cancel context.CancelCauseFunc) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel == nil {
		delete(d.cancels, string(id))
	} else {
		d.cancels[string(id)] = cancel
	}
}

func (d *dispatcher) cancel(id json.RawMessage) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel := d.cancels[string(id)]; cancel != nil {
		cancel(errClientCancelled)
	}
}

// drain admits no more requests, and returns a channel that closes when the last one has ended.
func (d *dispatcher) drain() <-chan struct{} {
	idle := make(chan struct{})
	go func() {
		d.inFlight.Lock()
		close(idle)
	}()
	return idle
}
