package validators

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/lexer"
)

// WithHexStrings writes in hex the raw bytes that a dump has for binary values, so that the script is text.
// Only after SET NAMES is a string that is not UTF-8 known to be bytes, and not text in another encoding.
func WithHexStrings(script string) string {
	var text strings.Builder
	written, declared, previous := 0, false, ""
	everyComment := lexer.Mode{Version: math.MaxInt, MySQL: true}
	for t := range lexer.Tokens(script, everyComment) {
		declared, previous = declared || previous == "SET" && t.Key == "NAMES", t.Key
		if quoted := script[t.Start:t.End]; declared && t.Kind == lexer.String && !utf8.ValidString(quoted) {
			fmt.Fprintf(&text, "%s x'%x'", script[written:t.Start], unescape(quoted))
			written = t.End
		}
	}
	return text.String() + script[written:]
}

// unescape returns the bytes that a quoted string stands for.
func unescape(quoted string) (value []byte) {
	const escapes, meanings = "0bnrtZ", "\x00\b\n\r\t\x1a"
	for i := 1; i < len(quoted)-1; i++ {
		c := quoted[i]
		if c == quoted[0] || c == '\\' && quoted[i+1] != '%' && quoted[i+1] != '_' {
			i++
			if c = quoted[i]; strings.IndexByte(escapes, c) >= 0 {
				c = meanings[strings.IndexByte(escapes, c)]
			}
		}
		value = append(value, c)
	}
	return value
}
