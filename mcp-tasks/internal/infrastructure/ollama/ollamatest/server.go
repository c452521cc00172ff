// Package ollamatest is a stand-in for an Ollama server. `make test-ollama` holds it and a real
// server to the same expectations.
package ollamatest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ollama/ollama/api"
)

// The stand-in's models. For all of them, each byte of a prompt is one token.
const (
	Brief   = "brief"   // ends its answer by itself
	Capped  = "capped"  // has a num_predict of 5
	Endless = "endless" // talks until its window is full
)

// Limits are the models' largest context windows.
var Limits = map[string]int{Brief: 16_384, Capped: 16_384, Endless: 512}

// Reply is how the stand-in answers one prompt.
type Reply struct {
	Text string
	// Status, if set, refuses the request with Text as the error.
	Status int
	// Thinking is how many tokens the model thinks for before its answer.
	Thinking int
	// After runs once the text has been sent. An error that it returns goes to the client as Ollama's own would.
	After func(ctx context.Context) error
	// HangUp ends the stream without its last message.
	HangUp bool
}

// Options shape a stand-in.
type Options struct {
	// Script answers a prompt, and may block. By default the answer is "All done."
	Script func(ctx context.Context, prompt string) Reply
	// Old ignores `truncate`, as servers from before that parameter do.
	Old bool
}

// Server is a running stand-in.
type Server struct {
	URL     string
	options Options

	mu      sync.Mutex
	prompts []string
}

// Start runs a stand-in on loopback until the test ends.
func Start(t testing.TB, options Options) *Server {
	s := &Server{options: options}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/show", withModel(show))
	mux.HandleFunc("POST /api/generate", withModel(s.generate))
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// FreeAddress returns a loopback host:port on which nothing listens.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// Prompts returns what the models have read so far, in order.
func (s *Server) Prompts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

type stream struct{ http.ResponseWriter }

func (s stream) send(message any) {
	_ = json.NewEncoder(s).Encode(message) // The client may have gone.
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

func (s stream) refuse(status int, message string) {
	s.WriteHeader(status)
	s.send(map[string]string{"error": message})
}

func withModel(handle func(context.Context, stream, api.GenerateRequest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request api.GenerateRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			stream{w}.refuse(http.StatusBadRequest, err.Error())
		} else if Limits[request.Model] == 0 {
			stream{w}.refuse(http.StatusNotFound, fmt.Sprintf("model '%s' not found", request.Model))
		} else {
			handle(r.Context(), stream{w}, request)
		}
	}
}

func show(_ context.Context, out stream, request api.GenerateRequest) {
	out.send(api.ShowResponse{ModelInfo: map[string]any{
		"general.architecture": "llama", "llama.context_length": Limits[request.Model],
	}})
}

func (s *Server) generate(ctx context.Context, out stream, request api.GenerateRequest) {
	asked, _ := request.Options["num_ctx"].(float64)
	window, prompt := min(cmp.Or(int(asked), 4_096), Limits[request.Model]), request.Prompt
	if len(prompt) > window {
		if request.Truncate != nil && !*request.Truncate && !s.options.Old {
			out.refuse(http.StatusBadRequest, "the input length exceeds the context length")
			return
		}
		prompt = prompt[len(prompt)-window:]
	}
	s.mu.Lock()
	s.prompts = append(s.prompts, prompt)
	s.mu.Unlock()

	reply, reason := Reply{Text: "All done."}, "stop"
	switch {
	case request.Model == Capped:
		reply.Text, reason = strings.Repeat("la ", 5), "length"
	case request.Model == Endless:
		reply.Text, reason = strings.Repeat("la ", window-len(prompt)), "length"
	case s.options.Script != nil:
		reply = s.options.Script(ctx, prompt)
	}
	if reply.Status != 0 {
		out.refuse(reply.Status, reply.Text)
		return
	}
	if room := window - len(prompt); reply.Thinking > room {
		reply.Thinking, reply.Text, reason = room, "", "length"
	}
	if reply.Thinking > 0 {
		out.send(api.GenerateResponse{Model: request.Model, Thinking: strings.Repeat("hm ", reply.Thinking)})
	}
	pieces := slices.DeleteFunc(strings.SplitAfter(reply.Text, " "), func(piece string) bool { return piece == "" })
	for _, piece := range pieces {
		out.send(api.GenerateResponse{Model: request.Model, Response: piece})
	}
	if reply.After != nil {
		if err := reply.After(ctx); err != nil {
			out.send(map[string]string{"error": err.Error()})
			return
		}
	}
	if !reply.HangUp {
		out.send(api.GenerateResponse{
			Model: request.Model, Done: true, DoneReason: reason,
			Metrics: api.Metrics{PromptEvalCount: len(prompt), EvalCount: reply.Thinking + len(pieces)},
		})
	}
}
