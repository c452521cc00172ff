package toolkit

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// session is the one client of a stdio server.
// It implements server.SessionWithClientInfo and server.SessionWithElicitation.
type session struct {
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	info          atomic.Pointer[mcp.Implementation]
	capabilities  atomic.Pointer[mcp.ClientCapabilities]
	// handshake is what initialize declared. mcp-go also sets capabilities from each request that brings its own, and
	// those must not outlive that request.
	handshake atomic.Pointer[mcp.ClientCapabilities]
	// awaited has a chan json.RawMessage for each of our requests that the client has yet to answer, by its id in JSON.
	awaited sync.Map
	// inputEnded closes when no answer can come any more.
	inputEnded <-chan struct{}

	writing sync.Mutex
	out     io.Writer
}

// outgoing is a request or notification to the client.
type outgoing struct {
	JSONRPC string        `json:"jsonrpc"`
	ID      string        `json:"id,omitempty"`
	Method  mcp.MCPMethod `json:"method"`
	Params  any           `json:"params"`
}

func newSession(out io.Writer, inputEnded <-chan struct{}) *session {
	s := &session{out: out, inputEnded: inputEnded, notifications: make(chan mcp.JSONRPCNotification, 16)}
	s.SetClientInfo(mcp.Implementation{})
	s.SetClientCapabilities(mcp.ClientCapabilities{})
	s.keepHandshake()
	return s
}

func sessionOf(ctx context.Context) *session {
	s, _ := server.ClientSessionFromContext(ctx).(*session)
	return s
}

func (s *session) SessionID() string                                   { return "stdio" }
func (s *session) Initialize()                                         { s.initialized.Store(true) }
func (s *session) Initialized() bool                                   { return s.initialized.Load() }
func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }
func (s *session) GetClientInfo() mcp.Implementation                   { return *s.info.Load() }
func (s *session) SetClientInfo(info mcp.Implementation)               { s.info.Store(&info) }
func (s *session) GetClientCapabilities() mcp.ClientCapabilities       { return *s.capabilities.Load() }
func (s *session) SetClientCapabilities(c mcp.ClientCapabilities)      { s.capabilities.Store(&c) }

func (s *session) keepHandshake() { s.handshake.Store(s.capabilities.Load()) }

// identity returns the client's name and capabilities. A revision without a handshake gives them with each request.
func (s *session) identity(ctx context.Context) (string, mcp.ClientCapabilities) {
	info, capabilities := s.GetClientInfo(), *s.handshake.Load()
	if request := server.RequestProtocolInfoFromContext(ctx); request != nil && request.Modern {
		info, capabilities = *cmp.Or(request.ClientInfo, &info), *request.ClientCapabilities
	}
	return cmp.Or(info.Name, "unknown"), capabilities
}

// RequestElicitation asks on a revision with a handshake. An error from the client, or no answer, counts as a
// cancelled form, so that the tool's handler gets to refuse the call in its own words.
func (s *session) RequestElicitation(ctx context.Context, form mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	id, answer := rand.Text(), make(chan json.RawMessage, 1)
	s.awaited.Store(`"`+id+`"`, answer)
	defer s.awaited.Delete(`"` + id + `"`)
	s.send(outgoing{mcp.JSONRPC_VERSION, id, mcp.MethodElicitationCreate, form.Params})

	select {
	case text := <-answer:
		var result mcp.ElicitationResult
		if json.Unmarshal(text, &result) == nil {
			return &result, nil
		}
	case <-ctx.Done():
		s.send(outgoing{JSONRPC: mcp.JSONRPC_VERSION, Method: mcp.MethodNotificationCancelled,
			Params: mcp.CancelledNotificationParams{RequestId: mcp.NewRequestId(id)}})
	case <-s.inputEnded:
	}
	cancelled := mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionCancel}
	return &mcp.ElicitationResult{ElicitationResponse: cancelled}, nil
}

// deliver hands the client's response to the request that waits for it.
func (s *session) deliver(id, result json.RawMessage) {
	waiter, _ := s.awaited.LoadAndDelete(string(id))
	if answer, ok := waiter.(chan json.RawMessage); ok {
		answer <- result
	}
}

// send writes one message on one line.
func (s *session) send(message any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	encoder := json.NewEncoder(s.out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(withoutReencoding(message)); err != nil {
		slog.Warn("cannot write to the client", "cause", err)
	}
}

// withoutReencoding has a tool's result encoded by its struct tags. Its MarshalJSON method gives the same members, but
// escapes each < and >, and makes encoding/json scan the whole text a second time.
func withoutReencoding(message any) any {
	type taggedResult mcp.CallToolResult
	if response, ok := message.(mcp.JSONRPCResponse); ok {
		if result, ok := response.Result.(*mcp.CallToolResult); ok && !result.NeedsInput() {
			response.Result = (*taggedResult)(result)
			return response
		}
	}
	return message
}

// sendNotifications writes what mcp-go has queued.
func (s *session) sendNotifications() {
	for {
		select {
		case notification := <-s.notifications:
			s.send(notification)
		default:
			return
		}
	}
}
