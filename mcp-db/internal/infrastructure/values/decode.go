package values

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/contracts"
)

// purpose tells a value that the column must hold unchanged from one that it is only compared with.
type purpose bool

const (
	storing   purpose = true
	comparing purpose = false
)

// mismatch says why a value does not suit a type, and what to pass instead.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// Stored returns the literal that writes a JSON value to the named column of this type. It refuses
// what the server would silently round or reinterpret; what is too large, the server refuses itself.
func Stored(t domain.Type, column string, value json.RawMessage) (Literal, error) {
	return convert(t, column, value, storing)
}

// Compared returns the literal that compares the named column with a JSON value by the column's type.
func Compared(t domain.Type, column string, value json.RawMessage) (Literal, error) {
	return convert(t, column, value, comparing)
}

func convert(t domain.Type, column string, value json.RawMessage, use purpose) (Literal, error) {
	literal, err := literal(t, bytes.TrimSpace(value), use)
	if err != nil {
		return "", contracts.Errorf(contracts.Invalid, "column %q (%.60s) cannot take %s: %w",
			column, t.Declared, contracts.Private(excerpt(value)), err)
	}
	return literal, nil
}

func literal(t domain.Type, value []byte, use purpose) (Literal, error) {
	if len(value) == 0 || string(value) == "null" {
		return Null, nil
	}
	text, err := textOf(value)
	if err != nil {
		return "", err
	}
	switch t.Kind {
	case domain.Integer, domain.Year, domain.Bit, domain.Decimal:
		return exactLiteral(t, numeric(value, text), use)
	case domain.Float, domain.Double:
		if use == storing && roundsFloat(t, text) {
			return "", mismatch("only " + strconv.Itoa(t.Scale) + " digits after the point are kept; round it first")
		}
		return floatLiteral(t, numeric(value, text))
	case domain.Date, domain.DateTime:
		return dateLiteral(t, text, use)
	case domain.Time:
		return timeLiteral(t, text, use)
	case domain.Binary:
		return bytesLiteral(t, text, use)
	case domain.JSON:
		if !json.Valid([]byte(text)) {
			return "", mismatch("it is not valid JSON; a JSON string needs its own quotes")
		}
		return jsonLiteral(text), nil
	case domain.Text:
		if use == storing && t.CutsSpace(text) {
			room, unit := t.Room()
			return "", mismatch("only " + strconv.Itoa(room) + " " + string(unit) + " are kept; shorten it")
		}
	case domain.Enum, domain.Set:
		// The server reads digits that name no member as a member's position.
		_, isNumber := parseNumber(strings.TrimSpace(text))
		if isNumber && use == storing && !slices.Contains(t.Members, text) {
			return "", mismatch("pass one of " + strings.Join(t.Members, ", "))
		}
	}
	return Quote(text), nil
}

// textOf returns a JSON string's content, and the JSON text of any other value.
func textOf(value []byte) (string, error) {
	switch value[0] {
	case '"':
		var text string
		if err := json.Unmarshal(value, &text); err != nil {
			return "", err
		}
		// The decoder puts U+FFFD in place of bad bytes and lone surrogates.
		if replaced := strings.Count(text, "\uFFFD"); replaced > 0 &&
			replaced > bytes.Count(value, []byte("\uFFFD"))+bytes.Count(bytes.ToLower(value), []byte(`\ufffd`)) {
			return "", mismatch("it is not valid Unicode")
		}
		return text, nil
	case '{':
		var cell struct {
			Start json.RawMessage `json:"_truncated"`
		}
		if json.Unmarshal(value, &cell) == nil && cell.Start != nil {
			return "", mismatch("it is only the start of a value that a reply cut short; leave the column out, " +
				"or pass the whole value")
		}
	}
	if !utf8.Valid(value) {
		return "", mismatch("it is not valid Unicode")
	}
	return string(value), nil
}

// numeric reads true and false as SQL does.
func numeric(value []byte, text string) string {
	switch string(value) {
	case "true":
		return "1"
	case "false":
		return "0"
	}
	return text
}

func exactLiteral(t domain.Type, text string, use purpose) (Literal, error) {
	n, ok := parseNumber(text)
	switch {
	case !ok:
		return "", mismatch("pass a number of at most 65 digits")
	case t.Kind == domain.Year && n.whole != "" && len(n.whole) != 4:
		return "", mismatch("pass a year of four digits")
	case use == comparing:
	case t.Kind == domain.Bit && n.negative:
		return "", mismatch("pass a whole number from 0 up")
	case len(n.fraction) > t.Scale:
		return "", mismatch("only " + strconv.Itoa(t.Scale) + " digits after the point are kept; round it first")
	}
	return n.literal(), nil
}

// roundsFloat reports whether a FLOAT(M,D) or DOUBLE(M,D) would round a number by more than the noise in its last bits.
func roundsFloat(t domain.Type, text string) bool {
	f, err := strconv.ParseFloat(text, 64)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', t.Scale, 64), 64)
	return err == nil && t.Size > 0 && math.Abs(f-rounded) > math.Abs(f)*1e-14 &&
		(t.Kind == domain.Double || float32(f) != float32(rounded))
}

// floatLiteral widens a FLOAT as the server does, so that it equals the stored value.
func floatLiteral(t domain.Type, text string) (Literal, error) {
	size := 64
	if t.Kind == domain.Float {
		size = 32
	}
	f, err := strconv.ParseFloat(text, size)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return "", mismatch("pass a number in the type's range")
	}
	return doubleLiteral(f), nil
}

// ShownFloat returns the FLOAT that a reply shows as this JSON number, if there is one and its exact value is another.
// whole says that the number has no fraction.
func ShownFloat(value json.RawMessage) (stored Literal, whole, found bool) {
	given, err := strconv.ParseFloat(string(bytes.TrimSpace(value)), 64)
	exact := float64(float32(given))
	if err != nil || exact == given {
		return "", false, false
	}
	if shown, _ := strconv.ParseFloat(strconv.FormatFloat(exact, 'e', -1, 32), 64); shown != given {
		return "", false, false
	}
	return doubleLiteral(exact), given == math.Trunc(given), true
}

// Param returns the literal for a placeholder's value, whose type is its JSON type.
func Param(value json.RawMessage) (Literal, error) {
	literal, err := param(bytes.TrimSpace(value))
	if err != nil {
		return "", contracts.Errorf(contracts.Invalid, "params cannot hold %s: %w", contracts.Private(excerpt(value)),
			err)
	}
	return literal, nil
}

func param(value []byte) (Literal, error) {
	if len(value) == 0 || string(value) == "null" {
		return Null, nil
	}
	text, err := textOf(value)
	switch {
	case err != nil:
		return "", err
	case value[0] == '"':
		return Quote(text), nil
	case value[0] == '{' || value[0] == '[':
		return "", mismatch("pass a string, number, boolean or null for each placeholder; " +
			"IN needs one placeholder for each item")
	}
	if n, ok := parseNumber(numeric(value, text)); ok && !strings.ContainsAny(numeric(value, text), "eE") {
		return n.literal(), nil
	}
	return floatLiteral(domain.Type{Kind: domain.Double}, text)
}

// excerpt is enough of a value to recognise it in an error.
func excerpt(value []byte) string {
	const shown = 60
	if len(value) <= shown {
		return strings.ToValidUTF8(string(value), "?")
	}
	return strings.ToValidUTF8(string(value[:shown]), "") + "..."
}
