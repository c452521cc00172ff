package toolkit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
)

// MaxLineBytes is the size of the largest message that a server reads.
const MaxLineBytes = 16 << 20

// message is what the stdio loop needs to know of a line before mcp-go gets it.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
	Params struct {
		Name        string          `json:"name"`
		Arguments   json.RawMessage `json:"arguments"`
		CancelledID json.RawMessage `json:"requestId"`
		Meta        struct {
			ProtocolVersion string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

func (m *message) isResponse() bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// readLine returns the next line. Of one that is too long it keeps only the start.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	for {
		var part []byte
		part, err = in.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > MaxLineBytes+len("\n"); !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			// PowerShell starts what it pipes with a byte order mark.
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), tooLong, err
		}
	}
}

// leadingID finds the id in the start of a broken request, so that the client can match the refusal to its call.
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

type argumentsKey struct{}

// callTool passes a call to mcp-go. That decodes arguments into maps and floats, which rejects a number such as 1e999,
// and takes fifty times the size of a long list. Such arguments reach the handler through the context instead.
func (t *transport) callTool(ctx context.Context, line []byte, arguments json.RawMessage) mcp.JSONRPCMessage {
	const largeBytes = 64 << 10
	if len(arguments) < largeBytes {
		response := t.protocol.HandleMessage(ctx, line)
		_, refused := response.(mcp.JSONRPCError)
		if !refused || len(arguments) == 0 || json.Unmarshal(arguments, new(any)) == nil {
			return response
		}
	}
	ctx = context.WithValue(ctx, argumentsKey{}, arguments)
	return t.protocol.HandleMessage(ctx, bytes.ReplaceAll(line, arguments, []byte("{}")))
}

// argumentsOf returns a call's arguments as they came, so that large integers stay exact.
func argumentsOf(ctx context.Context, request mcp.CallToolRequest) json.RawMessage {
	if arguments, ok := ctx.Value(argumentsKey{}).(json.RawMessage); ok {
		return arguments
	}
	return request.Params.RawArguments
}
