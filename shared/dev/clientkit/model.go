// Package clientkit runs the real Claude Code and Codex without an account, against a scripted model on loopback.
// `make test-clients` installs them, and runs the tests in a network namespace that has only loopback.
package clientkit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// The token counts of every reply.
const InputTokens, OutputTokens = 1000, 100

// Turn is what the model has been told when it is asked to go on.
type Turn struct {
	// Prompt joins the user's messages, with whatever the client adds to them.
	Prompt string
	// Results are the outputs of the model's tool calls so far, in order.
	Results []string
}

// Reply is what the model does next: the first of these that is set.
type Reply struct {
	// Status refuses the request with an HTTP status, and Text as the message.
	Status int
	// Shell is a command line for the client's own shell tool.
	Shell string
	Call  *Call
	// Text ends the model's turn.
	Text string
}

// Call is a call of an MCP server's tool.
type Call struct {
	Server, Tool string
	Args         map[string]any
}

// Steps is a script that gives each reply in turn, and then repeats the last.
func Steps(turn Turn, replies ...Reply) Reply { return replies[min(len(turn.Results), len(replies)-1)] }

// Model serves Anthropic's Messages API and OpenAI's Responses API from one script.
type Model struct {
	URL    string
	script func(Turn) Reply
	ids    atomic.Int64
}

// StartModel serves a script until the test ends. The script is called concurrently.
func StartModel(t testing.TB, script func(Turn) Reply) *Model {
	model := &Model{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", model.serveMessages)
	mux.HandleFunc("POST /v1/responses", model.serveResponses)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

type object = map[string]any

// item is a message, or a part of one, in either API.
type item struct {
	Type, Role, Text string
	Content, Output  items
}

// items is a list, for which both APIs also allow a plain text.
type items []item

func (list *items) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*list = items{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]item)(list))
}

func (list items) text() string {
	var texts []string
	for _, part := range list {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n")
}

// answer runs the script. It reports false if it has refused the request.
func (m *Model) answer(w http.ResponseWriter, turn Turn) (Reply, bool) {
	reply := m.script(turn)
	if reply.Status != 0 {
		w.Header().Set("X-Should-Retry", "false")
		w.WriteHeader(reply.Status)
		_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"message": reply.Text}})
		return reply, false
	}
	w.Header().Set("Content-Type", "text/event-stream")
	return reply, true
}

func (m *Model) newID(prefix string) string { return fmt.Sprint(prefix, "_", m.ids.Add(1)) }

func sendEvent(w http.ResponseWriter, kind string, event object) {
	event["type"] = kind
	_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(event)) // The client may have gone.
}

func encode(value object) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// serveMessages answers Claude Code.
func (m *Model) serveMessages(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string
		Messages items
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var turn Turn
	for _, message := range request.Messages {
		for _, part := range message.Content {
			if part.Type == "tool_result" {
				turn.Results = append(turn.Results, part.Content.text())
			} else if message.Role == "user" {
				turn.Prompt += part.Text + "\n"
			}
		}
	}
	reply, ok := m.answer(w, turn)
	if !ok {
		return
	}
	block, delta := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.Text}
	stop := "end_turn"
	call := func(name string, input object) {
		block = object{"type": "tool_use", "id": m.newID("toolu"), "name": name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(input)}, "tool_use"
	}
	if reply.Shell != "" {
		call("Bash", object{"command": reply.Shell})
	} else if reply.Call != nil {
		call("mcp__"+reply.Call.Server+"__"+reply.Call.Tool, reply.Call.Args)
	}
	sendEvent(w, "message_start", object{"message": object{
		"id": m.newID("msg"), "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": object{"input_tokens": InputTokens, "output_tokens": 1},
	}})
	sendEvent(w, "content_block_start", object{"index": 0, "content_block": block})
	sendEvent(w, "content_block_delta", object{"index": 0, "delta": delta})
	sendEvent(w, "content_block_stop", object{"index": 0})
	sendEvent(w, "message_delta", object{
		"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens},
	})
	sendEvent(w, "message_stop", object{})
}

// serveResponses answers Codex.
func (m *Model) serveResponses(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input items }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var turn Turn
	for _, input := range request.Input {
		if input.Type == "function_call_output" {
			turn.Results = append(turn.Results, input.Output.text())
		} else if input.Role == "user" {
			turn.Prompt += input.Content.text() + "\n"
		}
	}
	reply, ok := m.answer(w, turn)
	if !ok {
		return
	}
	output := object{"type": "function_call", "call_id": m.newID("call")}
	switch {
	case reply.Shell != "":
		output["name"], output["arguments"] = "exec_command", encode(object{"cmd": reply.Shell})
	case reply.Call != nil:
		output["namespace"] = "mcp__" + strings.ReplaceAll(reply.Call.Server, "-", "_")
		output["name"], output["arguments"] = reply.Call.Tool, encode(reply.Call.Args)
	default:
		output = object{
			"type": "message", "role": "assistant", "id": m.newID("msg"),
			"content": []object{{"type": "output_text", "text": reply.Text}},
		}
	}
	id := m.newID("resp")
	sendEvent(w, "response.created", object{"response": object{"id": id}})
	sendEvent(w, "response.output_item.done", object{"item": output})
	sendEvent(w, "response.completed", object{"response": object{"id": id, "usage": object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
	}}})
}
