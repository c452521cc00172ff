package toolkit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// MaxLineBytes is the size of the largest message that a server reads.
const MaxLineBytes = 16 << 20

// reliefDelay is the longest that a request keeps the next one waiting.
const reliefDelay = 2 * time.Millisecond

// reader takes a client's messages. The goroutine that reads a request also answers it, because starting and waking
// another is a large part of a quick call's time. If the answer takes longer, a new goroutine goes on reading.
type reader struct {
	*dispatcher
	in    *bufio.Reader
	ended chan error

	answering atomic.Pointer[func()] // the request that keeps the reading goroutine busy
	watched   atomic.Bool            // a look at answering is due
}

func (r *reader) read(ctx context.Context) {
	for {
		line, tooLong, err := readLine(r.in)
		line = bytes.TrimPrefix(line, []byte("\ufeff")) // PowerShell starts what it pipes with a byte order mark.
		if tooLong {
			r.client.send(mcp.NewJSONRPCError(leadingID(line), mcp.INVALID_REQUEST,
				fmt.Sprintf("the message is larger than %d MB; send the data in smaller parts", MaxLineBytes>>20), nil))
		} else if len(bytes.TrimSpace(line)) > 0 {
			if answer := r.admit(ctx, line); answer != nil && (err != nil || r.in.Buffered() > 0) {
				go answer()
			} else if answer != nil && r.isRelievedDuring(ctx, answer) {
				return
			}
		}
		if errors.Is(err, io.EOF) {
			r.ended <- nil
			return
		} else if err != nil {
			r.ended <- err
			return
		}
	}
}

// isRelievedDuring runs answer, and reports whether another goroutine took over the reading meanwhile.
// A run of quick calls shares one timer, since setting one wakes a thread too.
func (r *reader) isRelievedDuring(ctx context.Context, answer func()) bool {
	r.answering.Store(&answer)
	if !r.watched.Swap(true) {
		time.AfterFunc(reliefDelay, func() {
			r.watched.Store(false)
			if r.answering.Swap(nil) != nil {
				r.read(ctx)
			}
		})
	}
	answer()
	return !r.answering.CompareAndSwap(&answer, nil)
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
