package reply_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcp-servers/shared/dev/testkit"
	"mcp-servers/shared/reply"
)

func TestAppendStringReadsBack(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		encoded := reply.AppendString(nil, text)
		var got string
		if err := json.Unmarshal(encoded, &got); err != nil || !utf8.Valid(encoded) || got != string([]rune(text)) {
			t.Fatalf("%q became %s (%v)", text, encoded, err)
		}
	})
}

func TestCutTextStaysWithinItsBytes(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text, bytes := rapid.String().Draw(t, "text"), rapid.IntRange(2, 200).Draw(t, "bytes")
		cut := reply.CutText(text, bytes)
		encoded, _ := reply.Marshal(cut)
		if len(encoded) > bytes+len(`""`) || !utf8.ValidString(cut) || !strings.HasPrefix(text, cut) {
			t.Fatalf("cut to %s", encoded)
		}
	})
}

func TestEncodeFillsTheBudgetAndNoMore(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringN(1, 8, -1).Draw(t, "piece"), rapid.IntRange(0, 3000).Draw(t, "pieces"))
		items := make([]int, rapid.IntRange(0, 3000).Draw(t, "items"))
		ctx := reply.WithBudget(t.Context(), rapid.IntRange(1000, 20_000).Draw(t, "budget"))
		build := func(size reply.Size) []any { return []any{size.Text(text), reply.First(size, items)} }
		encoded, err := reply.Encode(ctx, build)
		if err != nil || len(encoded) > reply.Budget(ctx) {
			t.Fatalf("%d bytes for a budget of %d (%v)", len(encoded), reply.Budget(ctx), err)
		}
		largest, _ := reply.Marshal(build(reply.Size(reply.Budget(ctx))))
		if len(encoded) < min(len(largest), reply.Budget(ctx)*9/10) {
			t.Fatalf("only %d bytes of a budget of %d are used", len(encoded), reply.Budget(ctx))
		}
	})
}
