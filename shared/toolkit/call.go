package toolkit

import (
	"context"
	"encoding/json"
	"log/slog"
	"reflect"
	"runtime/debug"
	"strings"
	"time"

	"mcp-servers/shared/contracts"
	"mcp-servers/shared/mcplog"
	"mcp-servers/shared/reply"
)

// Envelope is how a server's replies say whether the call succeeded.
type Envelope int

// The two envelopes.
const (
	StatusEnvelope  Envelope = iota // "status": "success", "denied" or "error"
	SuccessEnvelope                 // "success": true or false
)

// open starts a reply's JSON object.
func (e Envelope) open(dst []byte, status mcplog.Status) []byte {
	switch {
	case e == StatusEnvelope:
		return reply.AppendString(append(dst, `{"status":`...), string(status))
	case status == mcplog.Success:
		return append(dst, `{"success":true`...)
	}
	return append(dst, `{"success":false`...)
}

// Result is the outcome of one call.
type Result struct {
	Text     []byte // one JSON object, within the budget
	Err      error  // why the call was refused or failed
	Negative bool   // the call succeeded, and its reply is a negative Verdict
}

// Call runs a tool on its JSON arguments for the caller in ctx, and records the call in mcp_log.
func (s *Server) Call(ctx context.Context, tool Tool, arguments json.RawMessage) Result {
	attempt := s.attempt(ctx, tool, arguments)
	attempt.log()
	return attempt.Result
}

// attempt is one run of a tool's handler. A call that asks a person has several, and only its last is logged.
type attempt struct {
	Result
	row      *mcplog.Draft
	duration time.Duration
}

func (s *Server) attempt(ctx context.Context, tool Tool, arguments json.RawMessage) attempt {
	start := time.Now()
	ctx, row := s.Log.Begin(ctx, tool.Name)
	var result Result
	given, err := parseArguments(arguments)
	if err == nil {
		tool.noteArguments(ctx, given)
		result, err = s.run(ctx, tool, given)
	}
	if err != nil {
		result = Result{Text: s.encodeFailure(ctx, statusOf(err), err), Err: err}
	}
	return attempt{result, row, time.Since(start)}
}

func (a attempt) log() {
	entry := mcplog.Entry{Status: statusOf(a.Err), Duration: a.duration}
	if a.Err != nil {
		entry.Error = contracts.Redacted(a.Err)
	}
	a.row.Finish(entry)
}

func statusOf(err error) mcplog.Status {
	switch {
	case err == nil:
		return mcplog.Success
	case contracts.CodeOf(err).IsRefusal():
		return mcplog.Denied
	}
	return mcplog.Error
}

func parseArguments(arguments json.RawMessage) (members, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		return members{}, nil
	}
	given, err := parseObject(arguments, "the arguments")
	if err == nil && !isUnicode(arguments) {
		return nil, invalid("the arguments hold bytes that are not UTF-8, or half of a surrogate pair; " +
			"send valid Unicode text")
	}
	return given, err
}

func (s *Server) run(ctx context.Context, tool Tool, given members) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("tool panicked", "tool", tool.Name, "cause", cause, "stack", string(debug.Stack()))
			err = contracts.Errorf(contracts.Failed,
				"%s hit an internal fault; please report it with the server's stderr", tool.Name)
		}
	}()
	to, err := tool.destination(ctx, given)
	if err != nil {
		return Result{}, err
	}
	args := reflect.New(tool.args.goType).Elem()
	if err := tool.args.decodeStruct(given, args, ""); err != nil {
		return Result{}, err
	}
	answer, err := to.Tool.run(ctx, args)
	if err != nil {
		return Result{}, err
	}
	if verdict, ok := answer.(Verdict); ok {
		result.Negative = verdict.Negative()
	}
	envelope := tool.appendDestination(s.Envelope.open(make([]byte, 0, 512), mcplog.Success), to)
	result.Text, err = encodeSuccess(ctx, envelope, answer)
	return result, err
}

func encodeSuccess(ctx context.Context, envelope []byte, answer any) ([]byte, error) {
	text, err := reply.Append(envelope, answer)
	if err != nil {
		return nil, err
	}
	if len(text) == len(envelope)+len("{}") {
		return append(envelope, '}'), nil
	}
	text[len(envelope)] = ',' // The answer's opening brace: its members join the envelope's.
	if limit := reply.Budget(ctx) + reply.EnvelopeBytes; len(text) > limit {
		return reply.Shrink(text, limit)
	}
	return text, nil
}

// encodeFailure cuts an over-long message in the middle, since its end gives the next step.
func (s *Server) encodeFailure(ctx context.Context, status mcplog.Status, err error) []byte {
	const gap, tailBytes, worstEscape = " … (cut) … ", 150, len(`\u0000`)
	message := err.Error()
	room := reply.Budget(ctx) - len(`{"error":""}`)
	if len(reply.CutText(message, room)) < len(message) {
		tail := strings.ToValidUTF8(message[len(message)-tailBytes:], "")
		message = reply.CutText(message, room-len(gap)-worstEscape*tailBytes) + gap + tail
	}
	text := append(s.Envelope.open(nil, status), `,"error":`...)
	return append(reply.AppendString(text, message), '}')
}

// noteArguments puts the arguments that are marked for the log into the call's row.
func (t Tool) noteArguments(ctx context.Context, given members) {
	for _, f := range t.args.fields {
		if raw := given[f.name]; f.audit && !f.isAbsent(raw) {
			text, ok := scalarText(raw)
			if !ok && (f.kind == kindList || f.kind == kindMap) {
				text = string(raw)
			} else if !ok {
				text = "?" // An object in place of a scalar may hold anything, such as a query with its params.
			}
			mcplog.Note(ctx, f.name, text)
		}
	}
}
