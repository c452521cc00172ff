// Package agentlog reads what an agent's command prints: the JSON events of Claude Code and Codex, or plain text.
package agentlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/process"
	"mcp-servers/shared/contracts"
)

const (
	// MaxTranscriptBytes is how much of a run's output is kept, from its end.
	MaxTranscriptBytes = 900_000
	maxRecentBytes     = 8_000
	maxAnswerBytes     = 40_000
	// maxLineBytes bounds an event. A longer line is read as text.
	maxLineBytes = 16 << 20
)

// Outcome is what an agent said of its run. What it did not report is empty or nil.
type Outcome struct {
	Answer, Model string
	// Failure is the agent's own report of an error that ended it.
	Failure                   string
	InputTokens, OutputTokens *int64
	Cost                      *contracts.Cost
}

// Log takes in the output of one run. It is safe for concurrent use.
type Log struct {
	transcript, recent, plain process.Tail

	mu      sync.Mutex
	outcome Outcome
	// unfinished is the line of standard output that has not ended yet.
	unfinished []byte
	// usage holds the tokens of each of Claude's messages, for a run that ends before it reports their sum.
	usage map[string]usage
}

// New gives an empty log.
func New() *Log {
	l := &Log{usage: map[string]usage{}}
	l.transcript.Limit, l.recent.Limit, l.plain.Limit = MaxTranscriptBytes, maxRecentBytes, maxAnswerBytes
	return l
}

// Write takes the standard output.
func (l *Log) Write(output []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range bytes.Lines(output) {
		l.unfinished = append(l.unfinished, line...)
		if line[len(line)-1] == '\n' || len(l.unfinished) > maxLineBytes {
			l.endLine()
		}
	}
	return len(output), nil
}

// Stderr takes the error output.
func (l *Log) Stderr() io.Writer { return io.MultiWriter(&l.transcript, &l.recent) }

// Transcript is the output as it was printed.
func (l *Log) Transcript() string { return l.transcript.String() }

// Recent is the latest output, with events put into words.
func (l *Log) Recent() string { return l.recent.String() }

// Close reads a last line that has no end, and gives the outcome. Without events, the answer is the plain output.
func (l *Log) Close() Outcome {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endLine()
	if l.outcome.InputTokens == nil {
		for _, message := range l.usage {
			l.count(message)
		}
	}
	l.outcome.Answer = cmp.Or(l.outcome.Answer, l.plain.String())
	return l.outcome
}

func (l *Log) endLine() {
	line := l.unfinished
	l.unfinished = l.unfinished[:0]
	_, _ = l.transcript.Write(line)
	var e event
	if bytes.HasPrefix(line, []byte("{")) && json.Valid(line) {
		_ = json.Unmarshal(line, &e) // A field of another shape stays empty, and the others are read.
	}
	if !l.readClaude(&e) && !l.readCodex(&e) {
		_, _ = io.MultiWriter(&l.recent, &l.plain).Write(line)
	}
}

// event has the fields that matter of both programs' events.
type event struct {
	Type, Subtype, Model, Result string
	IsError                      bool            `json:"is_error"`
	Cost                         *contracts.Cost `json:"total_cost_usd"`
	Usage                        *usage
	ModelUsage                   map[string]struct{ OutputTokens int64 }
	Parent                       string `json:"parent_tool_use_id"`
	Message                      struct {
		ID      string
		Usage   usage
		Content []struct {
			Type, Text, Name string
			Input            json.RawMessage
		}
	}
	Item struct {
		Type, Text, Command, Tool string
		Changes                   []struct{ Path string }
	}
	Error struct{ Message string }
}

// usage counts tokens. Claude reports those from and for its cache apart, where Codex includes them in Input.
type usage struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens"`
}

func (l *Log) count(u usage) {
	o := &l.outcome
	o.InputTokens, o.OutputTokens = cmp.Or(o.InputTokens, new(int64)), cmp.Or(o.OutputTokens, new(int64))
	*o.InputTokens += u.Input + u.CacheRead + u.CacheCreation
	*o.OutputTokens += u.Output
}

func (l *Log) say(format string, args ...any) {
	_, _ = fmt.Fprintln(&l.recent, domain.Excerpt(fmt.Sprintf(format, args...), 300))
}

// readClaude reads `claude -p --output-format stream-json`, and the one event of `--output-format json`.
func (l *Log) readClaude(e *event) bool {
	switch e.Type {
	case "system":
		if e.Subtype == "init" {
			l.outcome.Model = e.Model
		}
	case "assistant":
		l.usage[e.Message.ID] = e.Message.Usage
		for _, part := range e.Message.Content {
			if part.Type == "tool_use" {
				l.say("%s %s", part.Name, part.Input)
			} else if part.Type == "text" && e.Parent == "" {
				l.outcome.Answer = part.Text
				l.say("%s", part.Text)
			}
		}
	case "result":
		l.readClaudeResult(e)
	default:
		return slices.Contains([]string{"user", "stream_event", "rate_limit_event"}, e.Type)
	}
	return true
}

func (l *Log) readClaudeResult(e *event) {
	o := &l.outcome
	o.Answer, o.Cost, o.Failure = cmp.Or(e.Result, o.Answer), e.Cost, ""
	if e.IsError {
		o.Failure = cmp.Or(e.Result, e.Subtype)
	}
	if e.Usage != nil {
		l.count(*e.Usage)
	}
	// The model that the run began with may be an alias. Then the one that wrote most did the work.
	if _, used := e.ModelUsage[o.Model]; !used && len(e.ModelUsage) > 0 {
		o.Model = slices.MaxFunc(slices.Sorted(maps.Keys(e.ModelUsage)), func(a, b string) int {
			return cmp.Compare(e.ModelUsage[a].OutputTokens, e.ModelUsage[b].OutputTokens)
		})
	}
}

// readCodex reads `codex exec --json`.
func (l *Log) readCodex(e *event) bool {
	switch item := e.Item; {
	case e.Type == "turn.completed" && e.Usage != nil:
		l.count(*e.Usage)
	case e.Type == "turn.failed":
		l.outcome.Failure = cmp.Or(e.Error.Message, "the turn failed")
		l.say("%s", l.outcome.Failure)
	case e.Type == "item.started" && item.Command+item.Tool != "":
		l.say("%s", item.Command+item.Tool)
	case e.Type == "item.completed" && item.Type == "agent_message":
		l.outcome.Answer = item.Text
		l.say("%s", item.Text)
	case e.Type == "item.completed":
		for _, change := range item.Changes {
			l.say("Edit %s", change.Path)
		}
	}
	kind, _, _ := strings.Cut(e.Type, ".")
	known := slices.Contains([]string{"thread", "turn", "item", "error"}, kind)
	if known {
		l.outcome.Model = cmp.Or(e.Model, l.outcome.Model)
	}
	return known
}
