//go:build unix

package tunnel

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// localAddress is a socket in a folder of its own, so that other users of this machine cannot enter the tunnel.
func localAddress() (network, address string, err error) {
	const maxFolderBytes = 60 // a socket's path must stay under about 100
	parent := os.TempDir()
	if len(parent) > maxFolderBytes {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "mcp-db-")
	return "unix", filepath.Join(dir, "socket"), err
}

// watchdog becomes ssh, and leaves behind a shell that reads a pipe from us. The pipe closes however we end,
// even when we are killed. The shell then removes the socket and ends ssh, with any jump host's client.
const watchdog = `(read -r _ <&3; rm -f "$0"; rmdir "${0%/*}"; kill -KILL 0) 2>/dev/null & exec "$@" 3<&-`

// command prepares ssh to run until stop is called or this process ends.
func command(program string, args []string, socket string) (cmd *exec.Cmd, stop func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	//nolint:gosec // The script is fixed, and gets the rest as arguments.
	cmd = exec.Command("/bin/sh", append([]string{"-c", watchdog, socket, program}, args...)...)
	cmd.ExtraFiles = []*os.File{theirs}
	// A session of its own has no terminal to prompt on, and is all that the watchdog's kill reaches.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, sync.OnceFunc(func() {
		_ = os.RemoveAll(filepath.Dir(socket))
		_, _ = ours.Close(), theirs.Close()
	}), nil
}
