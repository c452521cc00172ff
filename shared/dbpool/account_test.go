package dbpool

import (
	"context"
	"errors"
	"net"
	"testing"
)

type sshHost string

func (h sshHost) String() string { return string(h) }

func (sshHost) Dial(context.Context, string) (net.Conn, error) { return nil, errors.ErrUnsupported }

func TestServersBehindDifferentHostsShareNoQueue(t *testing.T) {
	behind := func(host sshHost) *account {
		config, err := Settings{Host: "127.0.0.1", Port: 1, User: "app", Tunnel: host}.DriverConfig()
		if err != nil {
			t.Fatal(err)
		}
		return accountOf(config)
	}
	defer behind("production").crowd()()
	if !behind("production").isCrowded() || behind("staging").isCrowded() {
		t.Error("a full server must hold up its own calls, and no other's")
	}
}
