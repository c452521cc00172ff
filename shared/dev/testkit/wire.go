package testkit

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Wire speaks JSON-RPC line by line, one request at a time, on protocol 2025-06-18. It sends bytes as they are,
// adds almost nothing to a call's time, and copes with the habits of other makers' servers.
type Wire struct {
	*Process
	// Arrived is when the latest line was read, before any time went into decoding it.
	Arrived time.Time
	lastID  int
}

// Message is a JSON-RPC message.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

// NewWire shakes hands with a process.
func NewWire(process *Process) (*Wire, error) {
	w := &Wire{Process: process}
	return w, w.Initialize()
}

// Initialize does the handshake.
func (w *Wire) Initialize() error {
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{"roots":{}},` +
		`"clientInfo":{"name":"wire","version":"1"}}`
	if _, err := w.Request("initialize", hello); err != nil {
		return err
	}
	return w.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
}

// Send writes one line.
func (w *Wire) Send(line string) error {
	_, err := w.Stdin.Write([]byte(line + "\n"))
	return err
}

// Receive returns the next response. It answers roots/list, and passes over notifications and lines that are not JSON.
func (w *Wire) Receive() (Message, error) {
	for {
		line, err := w.Stdout.ReadBytes('\n')
		if err != nil {
			return Message{}, fmt.Errorf("%w; stderr: %.2000s", err, w.Stderr())
		}
		w.Arrived = time.Now()
		var message Message
		switch {
		case json.Unmarshal(line, &message) != nil:
		case message.Method == "":
			return message, nil
		case message.Method == "roots/list":
			if err := w.Send(`{"jsonrpc":"2.0","id":` + string(message.ID) + `,"result":{"roots":[]}}`); err != nil {
				return Message{}, err
			}
		}
	}
}

// Request sends a request with params in JSON, and returns its result.
func (w *Wire) Request(method, params string) (json.RawMessage, error) {
	w.lastID++
	request := `{"jsonrpc":"2.0","id":` + strconv.Itoa(w.lastID) + `,"method":"` + method + `","params":` + params + `}`
	if err := w.Send(request); err != nil {
		return nil, err
	}
	response, err := w.Receive()
	if err == nil && response.Error != nil {
		err = fmt.Errorf("JSON-RPC error %d: %s", response.Error.Code, response.Error.Message)
	}
	return response.Result, err
}

// Call calls a tool with arguments in JSON, and joins the text blocks of its reply.
func (w *Wire) Call(tool, arguments string) (Reply, error) {
	raw, err := w.Request("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
	if err != nil {
		return Reply{}, err
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	err = json.Unmarshal(raw, &result)
	var text strings.Builder
	for _, block := range result.Content {
		text.WriteString(block.Text)
	}
	return Reply{Text: text.String(), IsError: result.IsError}, err
}
