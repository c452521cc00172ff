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
		if encoded, _ := reply.Marshal(cut); len(encoded) > bytes+len(`""`) || !utf8.ValidString(cut) || !strings.HasPrefix(texts[0], cut) {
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
