// Package values carries column values between SQL and JSON without changing them.
package values

import (
	"encoding/hex"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// Literal is one value as SQL text, safe to place in a statement on a connection of ours
// (utf8mb4, backslash escapes on). Bound arguments would not do: the driver has no decimal type,
// and the server compares a string with a number as two doubles.
type Literal string

// Null is SQL's NULL.
const Null Literal = "NULL"

// Quote returns text as a string literal.
func Quote(text string) Literal {
	var b strings.Builder
	b.Grow(len(text) + 2)
	b.WriteByte('\'')
	for i := range len(text) {
		switch c := text[i]; c {
		case '\'', '\\':
			b.WriteByte(c)
			b.WriteByte(c)
		case 0:
			b.WriteString(`\0`)
		default:
			b.WriteByte(c)
		}
	}
	b.WriteByte('\'')
	return Literal(b.String())
}

// Restored returns the literal for a value that was read with Select and scanned into bytes.
// Nil is NULL.
func Restored(t domain.Type, raw []byte) Literal {
	if raw == nil {
		return Null
	}
	switch t.Kind {
	case domain.Binary:
		return binaryLiteral(raw)
	case domain.Bit:
		return Literal(strconv.FormatUint(bits(raw), 10))
	case domain.Integer, domain.Year, domain.Decimal:
		if n, ok := parseNumber(string(raw)); ok {
			return n.literal()
		}
	case domain.Float, domain.Double:
		if f, err := strconv.ParseFloat(string(raw), 64); err == nil {
			return doubleLiteral(f)
		}
	case domain.JSON:
		return jsonLiteral(string(raw))
	}
	return Quote(string(raw))
}

func binaryLiteral(raw []byte) Literal {
	return Literal("_binary x'" + hex.EncodeToString(raw) + "'")
}

// doubleLiteral always has an exponent, without which the server would read a decimal.
func doubleLiteral(f float64) Literal {
	return Literal(strconv.FormatFloat(f, 'e', -1, 64))
}

func jsonLiteral(text string) Literal {
	return "CAST(" + Quote(text) + " AS JSON)"
}
