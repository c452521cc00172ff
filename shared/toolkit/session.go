package toolkit

import (
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mcp-servers/shared/reply"
)

// session is the one client of a stdio server. It implements server.SessionWithClientInfo.
type session struct {
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	info          atomic.Pointer[mcp.Implementation]

	writing sync.Mutex
	out     io.Writer
}

func newSession(out io.Writer) *session {
	s := &session{out: out, notifications: make(chan mcp.JSONRPCNotification, 16)}
	s.SetClientInfo(mcp.Implementation{})
	return s
}

func (s *session) SessionID() string                                   { return "stdio" }
func (s *session) Initialize()                                         { s.initialized.Store(true) }
func (s *session) Initialized() bool                                   { return s.initialized.Load() }
func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }
func (s *session) GetClientInfo() mcp.Implementation                   { return *s.info.Load() }
func (s *session) SetClientInfo(info mcp.Implementation)               { s.info.Store(&info) }

// The server asks the client for nothing, so it has no use for the client's capabilities.
func (s *session) GetClientCapabilities() mcp.ClientCapabilities { return mcp.ClientCapabilities{} }
func (s *session) SetClientCapabilities(mcp.ClientCapabilities)  {}

// send writes one message on one line.
func (s *session) send(message any) {
	line, err := reply.Marshal(message)
	if err != nil {
		slog.Error("cannot encode a message", "cause", err)
		return
	}
	s.write(append(line, '\n'))
}

func (s *session) write(line []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.out.Write(line); err != nil {
		slog.Warn("cannot write to the client", "cause", err)
	}
}
