// Package process runs other programs on a project's behalf: without the server's secrets, and so that
// none of their children outlives them.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// MaxOutputBytes is how much Capture keeps of each output stream.
const MaxOutputBytes = 32 << 20

// Command is a program to run. No shell reads its arguments.
type Command struct {
	Dir     string
	Program string
	Args    []string
	// Env is the program's whole environment. It inherits nothing else.
	Env []string
	// The streams may be nil. If Stdout and Stderr are the same writer, it gets their text in order.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Tethered is for a program that runs long. On Unix it ends even if this process is killed, and when ctx ends so
	// do the children that have left its group.
	Tethered bool
}

// Run runs the command and gives its exit code, which is -1 if a signal ended it. A code other than 0 is no error.
// When ctx ends, so does the program with all its children, and the error is the context's cause.
func (c Command) Run(ctx context.Context) (int, error) {
	cmd := exec.CommandContext(ctx, c.Program, c.Args...) //nolint:gosec // running programs is this package's job
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = 2 * time.Second // for a child in the background that still holds the pipes
	err := runAsGroup(cmd, c.Tethered, sharedLocks(ctx))
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay) {
		return -1, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// Result is what a program that ran to its end left behind.
type Result struct {
	ExitCode       int
	Stdout, Stderr []byte
}

// Capture is Run with the output kept in memory. It ends a program that writes more than MaxOutputBytes.
func (c Command) Capture(ctx context.Context) (Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := cappedBuffer{stop: stop}, cappedBuffer{stop: stop}
	c.Stdout, c.Stderr = &stdout, &stderr
	code, err := c.Run(ctx)
	if err != nil {
		return Result{}, err
	}
	return Result{code, stdout.buffer.Bytes(), stderr.buffer.Bytes()}, nil
}

type cappedBuffer struct {
	buffer bytes.Buffer
	stop   context.CancelCauseFunc
}

func (c *cappedBuffer) Write(p []byte) (int, error) {
	if c.buffer.Len()+len(p) > MaxOutputBytes {
		c.stop(fmt.Errorf("it wrote more than %d MB", MaxOutputBytes>>20))
		return len(p), nil
	}
	return c.buffer.Write(p)
}
