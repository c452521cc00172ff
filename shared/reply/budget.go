package reply

import (
	"context"
	"unicode/utf8"
)

// DefaultBytes is the size of a reply when MCP_MAX_REPLY_BYTES is not set.
const DefaultBytes = 40_000

// EnvelopeBytes is kept back from the budget for the key that says whether the call succeeded.
const EnvelopeBytes = len(`"status":"success",`)

type budgetKey struct{}

// WithBudget sets the size of the whole reply to the calls made under ctx.
func WithBudget(ctx context.Context, bytes int) context.Context {
	return context.WithValue(ctx, budgetKey{}, bytes)
}

// Budget returns how many bytes of JSON a handler's reply may take.
func Budget(ctx context.Context) int {
	bytes, ok := ctx.Value(budgetKey{}).(int)
	if !ok {
		bytes = DefaultBytes
	}
	return bytes - EnvelopeBytes
}

// CutText returns the longest start of text, ending between characters, that takes at most bytes inside a JSON string.
func CutText(text string, bytes int) string {
	for i, r := range text {
		if bytes -= encodedSize(r); bytes < 0 {
			return text[:i]
		}
	}
	return text
}

// encodedSize is the most that either encoder spends on r.
func encodedSize(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\r' || r == '\t':
		return len(`\n`)
	case r < ' ' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return len(`\u0000`)
	}
	return utf8.RuneLen(r)
}

// CutChars returns the first chars characters of text.
func CutChars(text string, chars int) string {
	if len(text) <= chars {
		return text
	}
	for i := range text {
		if chars--; chars < 0 {
			return text[:i]
		}
	}
	return text
}
