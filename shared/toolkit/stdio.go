package toolkit

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

const (
	// finishTime is how long calls in flight may go on after the end of input, before they are cancelled.
	finishTime = 5 * time.Second
	// signalTime replaces it after a signal, since clients send SIGKILL two seconds after SIGTERM.
	signalTime = time.Second
	// cleanUpTime is how long cancelled calls get to stop their queries and store what happened.
	cleanUpTime = 3 * time.Second
)

var errClientCancelled = errors.New("the client cancelled the call")

// transport passes one client's lines to mcp-go, and its responses back. It stands in for mcp-go's own stdio server,
// which runs five calls at a time, has no limit on a line, and cancels calls at the end of input.
type transport struct {
	server   *Server
	protocol *server.MCPServer
	client   *session
	// inFlight is read-locked by each request, so that taking the write lock waits for them all and admits no more.
	inFlight sync.RWMutex
	// cancels has the context.CancelCauseFunc of each running request, by its id in JSON. They are known from the
	// moment that a request is read, so a cancellation on the very next line is not missed.
	cancels  sync.Map
	resident chan func()
}

// Serve answers JSON-RPC lines until the input or ctx ends. A slow call does not hold up the others.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	waiting := &waitingCalls{byToken: map[string]*waitingCall{}}
	defer waiting.abandonAll()
	protocol, err := s.protocol(waiting)
	if err != nil {
		return err
	}
	input, endInput := context.WithCancel(ctx)
	defer endInput()
	t := &transport{server: s, protocol: protocol, client: newSession(out, input.Done()), resident: make(chan func())}
	calls, cancelCalls := context.WithCancel(protocol.WithContext(context.WithoutCancel(ctx), t.client))
	defer cancelCalls()
	if err := protocol.RegisterSession(calls, t.client); err != nil {
		return err
	}

	ended := make(chan error, 1)
	go func() {
		defer close(t.resident)
		ended <- t.read(calls, bufio.NewReaderSize(in, 64<<10))
	}()
	go func() {
		for request := range t.resident {
			request()
		}
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	endInput()
	context.AfterFunc(ctx, func() { time.AfterFunc(signalTime, cancelCalls) })
	t.drain(calls, cancelCalls)
	return err
}

// drain admits no more requests, lets those in flight finish, and cancels the ones that take too long.
func (t *transport) drain(calls context.Context, cancelCalls func()) {
	idle := make(chan struct{})
	go func() {
		t.inFlight.Lock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-calls.Done():
	case <-time.After(finishTime):
	}
	cancelCalls()
	select {
	case <-idle:
	case <-time.After(cleanUpTime):
	}
}

func (t *transport) read(ctx context.Context, in *bufio.Reader) error {
	for {
		line, tooLong, err := readLine(in)
		if tooLong {
			t.refuse(line, mcp.INVALID_REQUEST,
				fmt.Sprintf("the message is larger than %d MB; send the data in smaller parts", MaxLineBytes>>20))
		} else if len(line) > 0 {
			t.receive(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (t *transport) refuse(line []byte, code int, reason string) {
	t.client.send(mcp.NewJSONRPCError(leadingID(line), code, reason, nil))
}

// receive does what must happen in the order of arrival, and starts a goroutine for any other request.
func (t *transport) receive(ctx context.Context, line []byte) {
	m := new(message)
	err := json.Unmarshal(line, m)
	switch {
	case err != nil && !json.Valid(line):
		t.refuse(line, mcp.PARSE_ERROR, "send one JSON-RPC message on each line: "+err.Error())
	case line[0] == '[':
		t.refuse(nil, mcp.INVALID_REQUEST, "batches are not supported; send one JSON-RPC message on each line")
	case m.isResponse():
		t.client.deliver(m.ID, m.Result)
	case m.Method == mcp.MethodNotificationCancelled:
		running, _ := t.cancels.Load(string(m.Params.CancelledID))
		if cancel, ok := running.(context.CancelCauseFunc); ok {
			cancel(errClientCancelled)
		}
	case m.Method == mcp.MethodInitialize:
		t.answer(ctx, m, line)
		t.client.keepHandshake()
	case m.ID == nil:
		t.answer(ctx, m, line)
	case t.inFlight.TryRLock():
		ctx, cancel := context.WithCancelCause(ctx)
		t.cancels.Store(string(m.ID), cancel)
		t.start(func() {
			defer t.inFlight.RUnlock()
			defer cancel(nil)
			t.answer(ctx, m, line)
		})
	}
}

// start gives a request to the resident goroutine, whose stack has grown already, or to a new one if that is busy.
func (t *transport) start(request func()) {
	select {
	case t.resident <- request:
	default:
		go request()
	}
	runtime.Gosched() // On one processor, the request goes before the look for a next line.
}

func (t *transport) answer(ctx context.Context, m *message, line []byte) {
	response := t.handle(ctx, m, line)
	t.cancels.Delete(string(m.ID))
	if refusal, refused := response.(mcp.JSONRPCError); refused && m.Method == mcp.MethodToolsCall {
		response = t.logRefusedCall(m, refusal)
	}
	// Our lists never change, so the only notification is the acknowledgement of a subscription, which ends at once.
	t.client.sendNotifications()
	// The protocol wants no reply to a cancelled request.
	if response != nil && !errors.Is(context.Cause(ctx), errClientCancelled) {
		t.client.send(response)
	}
}

func (t *transport) handle(ctx context.Context, m *message, line []byte) (response mcp.JSONRPCMessage) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("request panicked", "cause", cause)
			response = mcp.NewJSONRPCError(leadingID(line), mcp.INTERNAL_ERROR, "internal fault", nil)
		}
	}()
	// mcp-go would take an unknown version that sorts before its newest for one with a handshake.
	if version := m.Params.Meta.ProtocolVersion; m.ID != nil && version != "" && !mcp.IsValidProtocolVersion(version) {
		unsupported := mcp.UnsupportedProtocolVersionError{Version: version, Supported: mcp.ValidProtocolVersions}
		refusal := unsupported.JSONRPCError()
		refusal.ID = leadingID(line)
		return refusal
	}
	if m.Method == mcp.MethodToolsCall {
		return t.callTool(ctx, line, m.Params.Arguments)
	}
	return t.protocol.HandleMessage(ctx, line)
}

// logRefusedCall leaves a row for a call that reached no handler, such as one for a tool that is switched off.
func (t *transport) logRefusedCall(m *message, refusal mcp.JSONRPCError) mcp.JSONRPCError {
	name := reply.CutChars(m.Params.Name, maxQuotedChars)
	if _, known := t.server.Tool(m.Params.Name); !known && refusal.Error.Code == mcp.INVALID_PARAMS {
		refusal.Error.Message = fmt.Sprintf("tool %q not found; tools/list gives the tools that are switched on", name)
	}
	t.server.Log.Record(mcplog.Entry{Request: name, Status: mcplog.Denied, Error: refusal.Error.Message})
	return refusal
}
