//go:build unix

package cli

import (
	"os"
	"syscall"
)

// pollableStdin puts a client's pipe under Go's poller. A blocking read would hold its thread, and each request would
// wait for another thread to wake, which is a tenth of a quick call's time. A terminal, or a socket that is stdout too,
// is left as it is, since others use it.
func pollableStdin() *os.File {
	in, inErr := os.Stdin.Stat()
	out, outErr := os.Stdout.Stat()
	if inErr != nil || outErr != nil || in.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || os.SameFile(in, out) ||
		syscall.SetNonblock(syscall.Stdin, true) != nil {
		return os.Stdin
	}
	return os.NewFile(uintptr(syscall.Stdin), os.Stdin.Name())
}
