package agentlog

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"mcp-servers/shared/dev/testkit"
)

func shown[T any](value *T) string {
	if value == nil {
		return "?"
	}
	return fmt.Sprint(*value)
}

var scenarios = []struct{ name, output, want, recent string }{
	{"plain text", "\x1b[1mDone\x1b[0m\n{\"a\":1}", "Done\n{\"a\":1}|||? ? ?", "Done"},
	{
		"Claude Code", `{"type":"system","subtype":"init","model":"large"}
{"type":"assistant","message":{"id":"1","content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}
{"type":"user","message":{"content":"a"}}
{"type":"result","result":"Done","total_cost_usd":0.25,"modelUsage":{"large":{},"small":{"outputTokens":9}},` +
			`"usage":{"input_tokens":1,"cache_read_input_tokens":2,` +
			`"cache_creation_input_tokens":4,"output_tokens":8}}`,
		"Done|large||7 8 0.25", `Bash {"command":"ls"}`,
	},
	{
		"Claude Code, stopped before its result",
		strings.Repeat(`{"type":"assistant","message":{"id":"1","usage":{"input_tokens":5,"output_tokens":1},`+
			`"content":[{"type":"text","text":"So far"}]}}`+"\n", 2),
		"So far|||5 1 ?", "So far",
	},
	{"Claude Code's error", `{"type":"result","is_error":true,"subtype":"turns"}`, "||turns|? ? ?", ""},
	{
		"Codex", `{"type":"error","message":"Reconnecting"}
{"type":"item.started","item":{"type":"command_execution","command":"ls"}}
{"type":"item.completed","item":{"type":"agent_message","text":"Done"}}
{"type":"turn.completed","usage":{"input_tokens":10,"cached_input_tokens":4,"output_tokens":2}}`,
		"Done|||10 2 ?", "ls\nDone",
	},
	{"Codex's error", `{"type":"turn.failed","error":{"message":"401"}}`, "||401|? ? ?", "401"},
}

func describe(o Outcome) string {
	return fmt.Sprintf("%s|%s|%s|%s %s %s",
		o.Answer, o.Model, o.Failure, shown(o.InputTokens), shown(o.OutputTokens), shown(o.Cost))
}

func TestOutcomes(t *testing.T) {
	for _, c := range scenarios {
		log := New()
		_, err := io.Copy(log, iotest.OneByteReader(strings.NewReader(c.output)))
		testkit.Must(t, err)
		got := describe(log.Close())
		if got != c.want || !strings.Contains(log.Recent(), c.recent) {
			t.Errorf("%s gives %q after %q, want %q after %q", c.name, got, log.Recent(), c.want, c.recent)
		}
	}
}

// FuzzLog holds that the way in which a pipe cuts the output changes nothing, and that what is shown is plain text.
func FuzzLog(f *testing.F) {
	for _, c := range scenarios {
		f.Add(c.output, uint8(7))
	}
	f.Fuzz(func(t *testing.T, output string, pieceSize uint8) {
		whole, cut := New(), New()
		_, _ = whole.Write([]byte(output))
		for piece := range slices.Chunk([]byte(output), 1+int(pieceSize)) {
			_, _ = cut.Write(piece)
		}
		if want, got := describe(whole.Close()), describe(cut.Close()); got != want || cut.Recent() != whole.Recent() {
			t.Errorf("in pieces it gives %q after %q, and whole %q after %q", got, cut.Recent(), want, whole.Recent())
		}
		isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		text := whole.Recent() + whole.Transcript()
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
			t.Errorf("it shows %q", text)
		}
	})
}
