package testkit

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

// Fault is what a Proxy does to a connection when its client sends something.
type Fault int

// The faults.
const (
	Pass      Fault = iota
	CutBefore       // close both sides; the server never sees the packet
	CutAfter        // let the server act on the packet, then close in place of its reply
	Stall           // pass nothing more in either direction, until Cut
)

// Proxy stands between a binary and a private server, and breaks connections on request.
// To see statements it needs DB_TLS=off, which Env sets.
type Proxy struct {
	listener net.Listener
	target   string

	mu    sync.Mutex
	rule  func(packet []byte) Fault
	conns map[net.Conn]struct{}
}

// StartProxy listens on a free loopback port and forwards to the server.
func StartProxy(server *Server) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: server.Settings("").Address(), conns: map[net.Conn]struct{}{}}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client)
		}
	}()
	return p, nil
}

// NewProxy is StartProxy for a test.
func NewProxy(t testing.TB, server *Server) *Proxy {
	t.Helper()
	p, err := StartProxy(server)
	Must(t, err)
	t.Cleanup(p.Close)
	return p
}

// Env returns the variables that send a binary through the proxy. They go after those of the Database.
func (p *Proxy) Env() []string {
	return []string{"DB_PORT=" + strconv.Itoa(int(portOf(p.listener))), "DB_TLS=off"}
}

// Address is where the proxy listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// SetRule decides the fate of whatever clients send from now on; nil passes everything. Calls to rule do not overlap.
func (p *Proxy) SetRule(rule func(packet []byte) Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
}

// Cut closes every open connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.conns {
		_ = conn.Close()
	}
}

// Close stops listening and cuts every connection.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}

func (p *Proxy) judge(packet []byte) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rule == nil {
		return Pass
	}
	return p.rule(packet)
}

func (p *Proxy) track(conn net.Conn) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[conn] = struct{}{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.conns, conn)
		_ = conn.Close()
	}
}

func (p *Proxy) relay(client net.Conn) {
	defer p.track(client)()
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	defer p.track(server)()

	var fault atomic.Int64
	go func() {
		pump(server, func(packet []byte) bool {
			return Fault(fault.Load()) == Stall || Fault(fault.Load()) == Pass && forward(client, packet)
		})
		_ = client.Close()
	}()
	pump(client, func(packet []byte) bool {
		if Fault(fault.Load()) != Pass {
			return true
		}
		verdict := p.judge(packet)
		fault.Store(int64(verdict))
		return verdict == Stall || verdict != CutBefore && forward(server, packet)
	})
}

// pump hands what it reads to deliver, until either fails.
func pump(from net.Conn, deliver func(packet []byte) bool) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !deliver(buffer[:n]) {
			return
		}
	}
}

func forward(to net.Conn, packet []byte) bool {
	_, err := to.Write(packet)
	return err == nil
}
