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

func TestCutTextAndFitStayWithinTheirBytes(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		texts, bytes := rapid.SliceOfN(rapid.String(), 1, 20).Draw(t, "texts"), rapid.IntRange(2, 200).Draw(t, "bytes")
		cut := reply.CutText(texts[0], bytes)
		encoded, _ := reply.Marshal(cut)
		if len(encoded) > bytes+len(`""`) || !utf8.ValidString(cut) || !strings.HasPrefix(texts[0], cut) {
			t.Fatalf("cut to %s", encoded)
		}
		n := reply.Fit(texts, bytes)
		fitting, _ := reply.Marshal(texts[:n])
		oneMore, _ := reply.Marshal(texts[:min(n+1, len(texts))])
		if len(fitting) > bytes || n < len(texts) && len(oneMore) <= bytes {
			t.Fatalf("%d items fit, as %s", n, fitting)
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
