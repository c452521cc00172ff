package agentlog

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"mcp-servers/shared/dev/testkit"
)

func shown[T any](value *T) string {
	if value == nil {
		return "?"
	}
	return fmt.Sprint(*value)
}

func TestOutcomes(t *testing.T) {
	for _, c := range []struct{ name, output, want, recent string }{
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
	} {
		log := New()
		_, err := io.Copy(log, iotest.OneByteReader(strings.NewReader(c.output)))
		testkit.Must(t, err)
		o := log.Close()
		got := fmt.Sprintf("%s|%s|%s|%s %s %s",
			o.Answer, o.Model, o.Failure, shown(o.InputTokens), shown(o.OutputTokens), shown(o.Cost))
		if got != c.want || !strings.Contains(log.Recent(), c.recent) {
			t.Errorf("%s gives %q after %q, want %q after %q", c.name, got, log.Recent(), c.want, c.recent)
		}
	}
}
