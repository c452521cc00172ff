package toolkit

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"mcp-servers/shared/caller"
	"mcp-servers/shared/contracts"
)

const (
	// answerTime is how long a question stays open.
	answerTime = 30 * time.Minute
	// maxWaiting bounds the open questions of a client that answers none. The oldest gives way.
	maxWaiting = 100
	// The names of a question's one input request, and of the one field in its form.
	requestName, yesField, textField = "person", "approve", "answer"
)

// waitingCall is a call whose question is with the client.
type waitingCall struct {
	tool      string
	arguments json.RawMessage
	attempt   attempt
	dialogue  *caller.Dialogue
	question  *caller.Question
	asked     time.Time
	expiry    *time.Timer
}

// waitingCalls keeps calls between a question and its answer. The client gets only a random token as the request's
// state, so an answer cannot be forged, used twice, or moved to another call.
type waitingCalls struct {
	mu      sync.Mutex
	byToken map[string]*waitingCall
}

// add returns the result that has the client ask. mcp-go turns it into a request to the client on older revisions.
func (w *waitingCalls) add(call *waitingCall) *mcp.CallToolResult {
	token := rand.Text()
	w.take(w.surplus()).abandon()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byToken[token], call.asked = call, time.Now()
	call.expiry = time.AfterFunc(answerTime, func() { w.take(token).abandon() })
	return server.NewInputRequestBuilder(token).Elicit(requestName, form(call.question)).ToolResult()
}

// surplus returns the token of the oldest call if there is no room for another.
func (w *waitingCalls) surplus() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byToken) < maxWaiting {
		return ""
	}
	return slices.MinFunc(slices.Collect(maps.Keys(w.byToken)), func(a, b string) int {
		return w.byToken[a].asked.Compare(w.byToken[b].asked)
	})
}

// take removes a call. It returns nil for a token that is unknown, used or expired.
func (w *waitingCalls) take(token string) *waitingCall {
	w.mu.Lock()
	defer w.mu.Unlock()
	call := w.byToken[token]
	if call != nil {
		call.expiry.Stop()
		delete(w.byToken, token)
	}
	return call
}

// resume returns the dialogue of the call that a request continues, with the new answer in it.
// Any other request starts a new dialogue, and so is asked again.
func (w *waitingCalls) resume(tool Tool, arguments json.RawMessage, round mcp.MultiRoundTripParams) *caller.Dialogue {
	call := w.take(round.RequestState)
	if call == nil || call.tool != tool.Name || !sameJSON(call.arguments, arguments) {
		call.abandon()
		return caller.NewDialogue()
	}
	call.dialogue.Record(call.question, answerOf(server.ElicitationResponse(round.InputResponses, requestName)))
	return call.dialogue
}

// abandonAll logs the calls that still wait when the server ends.
func (w *waitingCalls) abandonAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, call := range w.byToken {
		call.abandon()
	}
	clear(w.byToken)
}

// abandon gives a call that will never be resumed its row in the log.
func (c *waitingCall) abandon() {
	if c != nil {
		c.attempt.Err = contracts.Errorf(contracts.Denied, "a person was asked, and no answer came")
		c.attempt.log()
	}
}

// sameJSON allows for a client that encodes the arguments anew, with other spacing or order, when it retries.
func sameJSON(a, b json.RawMessage) bool {
	decode := func(text json.RawMessage) (value any) {
		decoder := json.NewDecoder(strings.NewReader(string(text)))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Absent arguments stay nil.
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

// showsForms reports whether a client can ask a person. An empty elicitation capability means forms.
func showsForms(capabilities mcp.ClientCapabilities) bool {
	elicitation := capabilities.Elicitation
	return elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil)
}

// form has one required field without a default, because Codex may accept a form by itself, with empty content.
func form(question *caller.Question) mcp.ElicitationParams {
	type property struct {
		Type  string `json:"type"`
		Title string `json:"title,omitempty"`
	}
	name, field := yesField, property{"boolean", question.Label}
	if question.WantsText {
		name, field.Type = textField, "string"
	}
	return mcp.ElicitationParams{Message: visible(question.Message), RequestedSchema: struct {
		Type       string              `json:"type"`
		Properties map[string]property `json:"properties"`
		Required   []string            `json:"required"`
	}{"object", map[string]property{name: field}, []string{name}}}
}

// visible spells out control and direction characters, with which a model's text could hide part of a question.
func visible(message string) string {
	var shown strings.Builder
	for _, r := range strings.ReplaceAll(message, "\r\n", "\n") {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

func answerOf(result *mcp.ElicitationResult) caller.Answer {
	if result == nil || result.Action != mcp.ElicitationResponseActionAccept {
		return caller.Answer{}
	}
	content, _ := result.Content.(map[string]any)
	yes, _ := content[yesField].(bool)
	text, _ := content[textField].(string)
	return caller.Answer{Yes: yes, Text: strings.TrimSpace(text)}
}
