package testkit

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Options say how a binary is started.
type Options struct {
	// Env is the whole environment, apart from PATH and a temporary HOME.
	Env  []string
	Args []string
	// Dir is the working directory; by default the temporary HOME.
	Dir string
	// Protocol is the MCP revision that a Client speaks; by default the latest.
	Protocol string
	// ClientName is how a Client introduces itself; by default "testkit".
	ClientName string
	// Person answers the server's questions. Without one, a Client does not offer elicitation.
	Person *Person
}

// Process is a running binary with pipes to its stdin and stdout.
type Process struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader
	Home   string

	cmd    *exec.Cmd
	stderr lockedBuffer
	exited chan struct{}
	pipe   *os.File
}

// Spawn starts a binary, cut off from the user's own settings and files.
func Spawn(binary string, options Options) (*Process, error) {
	home, err := os.MkdirTemp("", "mcp-home-")
	if err != nil {
		return nil, err
	}
	p := &Process{Home: home, cmd: command(binary, options.Args...), exited: make(chan struct{})}
	p.cmd.Env = slices.Concat(
		[]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GORACE=halt_on_error=1 atexit_sleep_ms=0"},
		options.Env,
	)
	p.cmd.Dir, p.cmd.Stderr, p.cmd.WaitDelay = cmp.Or(options.Dir, home), &p.stderr, time.Second
	if p.Stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// Not StdoutPipe, which Wait closes before the last replies are read.
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.pipe, p.Stdout, p.cmd.Stdout = read, bufio.NewReaderSize(read, 64<<10), write
	if err := errors.Join(p.cmd.Start(), write.Close()); err != nil {
		return nil, errors.Join(err, read.Close(), os.RemoveAll(home))
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome.
		close(p.exited)
	}()
	return p, nil
}

// Start is Spawn for a test. The test fails if the binary crashes or races.
func Start(t testing.TB, binary string, options Options) *Process {
	t.Helper()
	p, err := Spawn(binary, options)
	Must(t, err)
	t.Cleanup(func() {
		p.Close()
		if stderr := p.Stderr(); slices.ContainsFunc([]string{"DATA RACE", "panicked", "panic: ", "fatal error: "},
			func(sign string) bool { return strings.Contains(stderr, sign) }) {
			t.Errorf("%s crashed:\n%s", binary, stderr)
		} else if t.Failed() && stderr != "" {
			t.Logf("stderr of %s:\n%.4000s", binary, stderr)
		}
	})
	return p
}

// Outcome is how a command ended.
type Outcome struct {
	Stdout, Stderr string
	ExitCode       int
}

// Run runs a binary to its end, with nothing on stdin.
func Run(t testing.TB, binary string, options Options) Outcome {
	t.Helper()
	p := Start(t, binary, options)
	Must(t, p.Stdin.Close())
	stdout, err := io.ReadAll(p.Stdout)
	Must(t, err)
	code := p.Wait()
	return Outcome{Stdout: string(stdout), Stderr: p.Stderr(), ExitCode: code}
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Stderr returns what the process has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Wait waits for the process to end and returns its exit code, which is -1 if it had to be killed.
func (p *Process) Wait() int {
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.Kill()
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop closes stdin, as a client does when it exits, and returns the exit code.
func (p *Process) Stop() int {
	_ = p.Stdin.Close() // It may be closed already.
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Close stops the process and removes its HOME.
func (p *Process) Close() {
	p.Stop()
	_ = p.pipe.Close()
	_ = os.RemoveAll(p.Home)
}

// PeakMemory returns the most bytes that the running process has had resident. It needs Linux.
func (p *Process) PeakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, err = fmt.Sscan(line, &kilobytes)
	return kilobytes << 10, err
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
