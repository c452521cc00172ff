package tunnel

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcp-servers/shared/contracts"
)

// options come before the user's own configuration, which decides everything else.
var options = []string{
	"-N",
	"-o", "BatchMode=yes",
	"-o", "ConnectTimeout=15",
	// A link that has gone silent ends the client, so that the next call starts another.
	"-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3",
	// A shared master connection would keep the forwarding after we have ended.
	"-o", "ControlPath=none",
	// The user's own forwardings for this host may be in use already, and ours must not be cleared with them.
	"-o", "ExitOnForwardFailure=no", "-o", "ClearAllForwardings=no",
	"-o", "LogLevel=ERROR",
}

// client is one run of ssh, which listens here and forwards to one address.
type client struct {
	destination      string
	network, address string // where it listens
	stop             func()
	hasWorked        atomic.Bool
	ended            chan struct{}
	stderr           tail // to be read once it has ended
}

func start(destination, target string) (*client, error) {
	program, err := exec.LookPath("ssh")
	if err != nil {
		return nil, contracts.Errorf(contracts.Unavailable, "cannot run ssh (%w); install OpenSSH's client", err)
	}
	c := &client{destination: destination, ended: make(chan struct{})}
	if c.network, c.address, err = localAddress(); err != nil {
		return nil, err
	}
	args := slices.Concat(options, []string{"-L", c.address + ":" + target, "--", destination})
	cmd, stop, err := command(program, args, c.address)
	if err != nil {
		return nil, err
	}
	c.stop = stop
	cmd.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	cmd.Stderr, cmd.WaitDelay = &c.stderr, 100*time.Millisecond // a jump host's client shares stderr, and may linger
	if err := cmd.Start(); err != nil {
		stop()
		return nil, contracts.Errorf(contracts.Unavailable, "cannot run ssh (%w); check that it works in a terminal",
			err)
	}
	go func() {
		_ = cmd.Wait() // Its stderr says why.
		stop()
		close(c.ended)
	}()
	return c, nil
}

func (c *client) hasEnded() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// dial waits until ssh listens, which it does once it has logged in.
func (c *client) dial(ctx context.Context) (net.Conn, error) {
	const pollInterval = 10 * time.Millisecond
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, c.network, c.address); err == nil {
			c.hasWorked.Store(true)
			return conn, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-c.ended:
			return nil, c.failure("ended", strings.Join(strings.Fields(string(c.stderr)), " "))
		case <-ctx.Done():
			return nil, c.failure("has not logged in yet", ctx.Err().Error())
		}
	}
}

func (c *client) failure(what, cause string) error {
	return contracts.Errorf(contracts.Unavailable,
		"the ssh tunnel through %s %s (%s); check that `ssh %[1]s` logs in from a terminal without asking anything: "+
			"the host must be known, and the key in the agent or without a passphrase",
		c.destination, what, cause)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(text []byte) (int, error) {
	const maxBytes = 600
	*t = append(*t, text...)
	*t = (*t)[max(0, len(*t)-maxBytes):]
	return len(text), nil
}
