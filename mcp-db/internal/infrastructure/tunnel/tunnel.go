// Package tunnel reaches a database server through the user's own ssh client.
package tunnel

import (
	"context"
	"errors"
	"net"
	"sync"
)

// SSH forwards connections through one SSH host. It starts the client at first use, and again after it has died.
type SSH struct {
	destination string

	mu      sync.Mutex
	clients map[string]*client // by the address that each forwards to
	closed  bool
}

// New returns a tunnel through a destination as ssh takes it: a host or alias, user@host, or ssh://user@host:port.
func New(destination string) *SSH {
	return &SSH{destination: destination, clients: map[string]*client{}}
}

func (s *SSH) String() string { return "ssh host " + s.destination }

// Dial connects to a TCP address or a Unix socket, as the SSH host sees it.
func (s *SSH) Dial(ctx context.Context, _, address string) (net.Conn, error) {
	for restarted := false; ; restarted = true {
		c, err := s.clientFor(address)
		if err != nil {
			return nil, err
		}
		// A client that has worked may have died a moment ago. One that never worked would only fail again.
		if conn, err := c.dial(ctx); err == nil || restarted || !c.hasWorked.Load() || !c.hasEnded() {
			return conn, err
		}
	}
}

func (s *SSH) clientFor(address string) (*client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the ssh tunnel is closed")
	}
	if c := s.clients[address]; c != nil && !c.hasEnded() {
		return c, nil
	}
	c, err := start(s.destination, address)
	if err == nil {
		s.clients[address] = c
	}
	return c, err
}

// Close ends the ssh clients.
func (s *SSH) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, c := range s.clients {
		c.stop()
		<-c.ended
	}
}
