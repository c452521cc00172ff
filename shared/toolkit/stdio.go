package toolkit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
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
	protocol, err := s.protocol(client)
	if err != nil {
		return err
	}
	calls, cancelCalls := context.WithCancel(protocol.WithContext(context.WithoutCancel(ctx), client))
	defer cancelCalls()
	if err := protocol.RegisterSession(calls, client); err != nil {
		return err
	}
	go forwardNotifications(calls, client)

	loop := &lineLoop{protocol: protocol, client: client}
	inputEnded := make(chan error, 1)
	go func() { inputEnded <- loop.read(calls, bufio.NewReaderSize(in, 64<<10)) }()
	select {
	case err = <-inputEnded:
	case <-ctx.Done():
	}

	idle := loop.stop()
	for _, wait := range []time.Duration{finishTime, cleanUpTime} {
		select {
		case <-idle:
		case <-time.After(wait):
			cancelCalls()
		}
	}
	return err
}

type lineLoop struct {
	protocol *server.MCPServer
	client   *session
	// inFlight is read-locked by each call, so that taking the write lock waits for them all and admits no more.
	inFlight sync.RWMutex
}

func (l *lineLoop) read(ctx context.Context, in *bufio.Reader) error {
	for {
		line, tooLong, err := readLine(in)
		if tooLong {
			l.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.INVALID_REQUEST,
				fmt.Sprintf("the message is larger than %d MB; send the data in smaller parts", MaxLineBytes>>20), nil))
		} else if len(bytes.TrimSpace(line)) > 0 && l.inFlight.TryRLock() {
			go l.answer(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (l *lineLoop) answer(ctx context.Context, line []byte) {
	defer l.inFlight.RUnlock()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("request panicked", "cause", cause)
			l.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.INTERNAL_ERROR, "internal fault", nil))
		}
	}()
	if response := l.protocol.HandleMessage(ctx, line); response != nil {
		l.client.send(response)
	}
}

// stop admits no more calls, and returns a channel that closes when the last one has ended.
func (l *lineLoop) stop() <-chan struct{} {
	idle := make(chan struct{})
	go func() {
		l.inFlight.Lock()
		close(idle)
	}()
	return idle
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

// leadingID finds the id in the start of a request, so that the client can match a refusal to its call.
func leadingID(start []byte) mcp.RequestId {
	var id mcp.RequestId
	decoder := json.NewDecoder(bytes.NewReader(start))
	_, err := decoder.Token()
	for err == nil {
		var key json.Token
		if key, err = decoder.Token(); key == "id" {
			_ = decoder.Decode(&id) // A malformed id stays null.
			break
		} else if err == nil {
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	return id
}
