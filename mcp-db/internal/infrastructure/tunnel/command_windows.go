package tunnel

import (
	"context"
	"net"
	"os/exec"
)

// localAddress is a free loopback port, since ssh for Windows cannot listen on a Unix socket.
func localAddress() (network, address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", "", err
	}
	return "tcp", listener.Addr().String(), listener.Close()
}

// command prepares ssh to run until stop is called.
func command(program string, args []string, _ string) (cmd *exec.Cmd, stop func(), err error) {
	ctx, stop := context.WithCancel(context.Background())
	return exec.CommandContext(ctx, program, args...), stop, nil
}
