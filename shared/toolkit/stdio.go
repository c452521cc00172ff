package toolkit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// MaxLineBytes is the size of the largest message that a server reads.
const MaxLineBytes = 16 << 20

const (
	// finishTime is how long calls in flight may go on after the end of input, before they are cancelled.
	finishTime = 5 * time.Second
	// cleanUpTime is how long cancelled calls get to stop their queries and store what happened.
	cleanUpTime = 3 * time.Second
)

// Serve answers JSON-RPC lines until the input or ctx ends, each in its own goroutine.
// It replaces mcp-go's stdio layer, which has five workers, no limit on a line, and cancels calls at the end of input.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	client := newSession(out)
	protocol, err := s.protocol()
	if err != nil {
		return err
	}
	calls, cancelCalls := context.WithCancel(protocol.WithContext(context.WithoutCancel(ctx), client))
	defer cancelCalls()
	if err := protocol.RegisterSession(calls, client); err != nil {
		return err
	}
	go forwardNotifications(calls, client)

	listening, stopListening := context.WithCancel(calls)
	d := &dispatcher{server: s, protocol: protocol, client: client, listening: listening, cancels: map[string]context.CancelCauseFunc{}}
	inputEnded := make(chan error, 1)
	go func() { inputEnded <- d.read(calls, bufio.NewReaderSize(in, 64<<10)) }()
	select {
	case err = <-inputEnded:
	case <-ctx.Done():
	}

	stopListening()
	idle := d.drain()
	for _, wait := range []time.Duration{finishTime, cleanUpTime} {
		select {
		case <-idle:
		case <-time.After(wait):
			cancelCalls()
		}
	}
	return err
}

func (d *dispatcher) read(ctx context.Context, in *bufio.Reader) error {
	for {
		line, tooLong, err := readLine(in)
		if tooLong {
			d.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.INVALID_REQUEST,
				fmt.Sprintf("the message is larger than %d MB; send the data in smaller parts", MaxLineBytes>>20), nil))
		} else if len(bytes.TrimSpace(line)) > 0 {
			if rest := d.admit(ctx, line); rest != nil && d.inFlight.TryRLock() {
				go func() {
					defer d.inFlight.RUnlock()
					rest()
				}()
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func forwardNotifications(ctx context.Context, client *session) {
	for {
		select {
		case notification := <-client.notifications:
			client.send(notification)
		case <-ctx.Done():
			return
		}
	}
}

// readLine returns the next line. Of one that is too long it keeps only the start.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		var part []byte
		part, err = in.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > MaxLineBytes+len("\n"); !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}
