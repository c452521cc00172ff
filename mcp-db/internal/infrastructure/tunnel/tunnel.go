// Package tunnel reaches a database server through the user's own ssh client.
package tunnel

import (
	"context"
	"errors"
	"net"
	"sync"
	"syscall"
)

// SSH forwards connections through one SSH host. It starts the client at first use, and again after it has died.
type SSH struct {
	destination string

	mu      sync.Mutex
	clients map[string]*client // by the address that each forwards to
	open    int                // connections, those still being dialled too
	retired bool
	closed  bool
}

// New returns a tunnel through a destination as ssh takes it: a host or alias, user@host, or ssh://user@host:port.
func New(destination string) *SSH {
	return &SSH{destination: destination, clients: map[string]*client{}}
}

func (s *SSH) String() string { return "ssh host " + s.destination }

// Dial connects to a TCP address or a Unix socket, as the SSH host sees it.
func (s *SSH) Dial(ctx context.Context, address string) (net.Conn, error) {
	s.update(func() { s.open++ })
	release := sync.OnceFunc(func() { s.update(func() { s.open-- }) })
	conn, err := s.dial(ctx, address)
	if err != nil {
		release()
		return nil, err
	}
	return forwarded{conn.(socket), release}, nil
}

// socket is a connection whose descriptor the driver can look at, to see whether the other end has closed it.
type socket interface {
	net.Conn
	syscall.Conn
}

// forwarded is a connection through the tunnel.
type forwarded struct {
	socket
	release func()
}

func (f forwarded) Close() error {
	defer f.release()
	return f.socket.Close()
}

// SetRetired says whether new calls have stopped coming. A retired tunnel still serves those under way,
// and runs ssh only while it has a connection.
func (s *SSH) SetRetired(retired bool) { s.update(func() { s.retired = retired }) }

// update makes a change, and then ends the clients if nothing needs them.
func (s *SSH) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if change(); s.closed || s.retired && s.open == 0 {
		for _, c := range s.clients {
			c.stop()
			<-c.ended
		}
	}
}

func (s *SSH) dial(ctx context.Context, address string) (net.Conn, error) {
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
func (s *SSH) Close() { s.update(func() { s.closed = true }) }
