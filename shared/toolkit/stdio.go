package toolkit

import (
	"bufio"
	"context"
	"io"
	"time"
)

const (
	// finishTime is how long calls in flight may go on after the end of input, before they are cancelled.
	finishTime = 5 * time.Second
	// signalTime replaces it after a signal, since clients send SIGKILL two seconds after SIGTERM.
	signalTime = time.Second
	// cleanUpTime is how long cancelled calls get to stop their queries and store what happened.
	cleanUpTime = 3 * time.Second
)

// Serve answers JSON-RPC lines until the input or ctx ends. A slow call does not hold up the others.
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
	r := &reader{dispatcher: d, in: bufio.NewReaderSize(in, 64<<10), ended: make(chan error, 1)}
	go r.read(calls)
	select {
	case err = <-r.ended:
	case <-ctx.Done():
	}

	stopListening()
	idle := d.drain()
	context.AfterFunc(ctx, func() { time.AfterFunc(signalTime, cancelCalls) })
	select {
	case <-idle:
	case <-calls.Done():
	case <-time.After(finishTime):
	}
	cancelCalls()
	select {
	case <-idle:
	case <-time.After(cleanUpTime):
	}
	return err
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
