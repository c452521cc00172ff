package values

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/domain"
)

// bareID matches bytes as other programs print them: eight or more in hexadecimal without 0x, or a UUID.
var bareID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:([0-9a-f]{2}){8,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
})

// cutHexPrefix takes off 0x, or a 0X that only hexadecimal digits follow.
func cutHexPrefix(text string) (digits string, found bool) {
	digits, found = strings.CutPrefix(text, "0X")
	if found && digits != "" && strings.Trim(digits, "0123456789abcdefABCDEF") == "" {
		return digits, true
	}
	return strings.CutPrefix(text, "0x")
}

// Hexadecimal returns the digits of a JSON string that may stand for bytes, and whether it has
// the 0x that replies give.
func Hexadecimal(value json.RawMessage) (digits string, prefixed, found bool) {
	text, isString := strings.CutPrefix(strings.TrimSpace(string(value)), `"`)
	digits, prefixed = cutHexPrefix(strings.TrimSuffix(text, `"`))
	switch {
	case !isString || strings.Trim(digits, "0123456789abcdefABCDEF-") != "":
		return "", false, false
	case prefixed:
		return digits, true, !strings.Contains(digits, "-")
	}
	return digits, false, bareID().MatchString(digits)
}

// bytesLiteral takes "0x..." as hexadecimal, and other text as its UTF-8 bytes. Text that is compared with a column too
// short to hold it would silently match nothing, so there bare hexadecimal is taken as that, and a UUID is refused.
func bytesLiteral(t domain.Type, text string, use purpose) (Literal, error) {
	digits, isHex := cutHexPrefix(text)
	if t.Name == "vector" && !isHex {
		return vectorLiteral(text)
	}
	tooLong := use == comparing && isTooLong(t, text)
	switch raw, err := hex.DecodeString(digits); {
	case err == nil && (isHex || tooLong):
		return binaryLiteral(raw), nil
	case isHex:
		return "", mismatch("after 0x, write two hexadecimal digits for each byte")
	case tooLong && bareID().MatchString(text):
		return "", mismatch("programs store a UUID's bytes in different orders; " +
			"pass them as db_select returns them, as 0x and hexadecimal digits")
	}
	return binaryLiteral([]byte(text)), nil
}

func isTooLong(t domain.Type, text string) bool {
	return strings.HasSuffix(t.Name, "binary") && len(text) > t.Size
}

// vectorLiteral takes a VECTOR's text form. The server would store the bytes of the text itself.
func vectorLiteral(text string) (Literal, error) {
	var numbers []float32
	if json.Unmarshal([]byte(text), &numbers) != nil || len(numbers) == 0 || strings.Contains(text, "null") {
		return "", mismatch("pass a list of numbers, such as [0.5, 1], or 0x and its bytes")
	}
	raw, err := binary.Append(nil, binary.LittleEndian, numbers)
	return binaryLiteral(raw), err
}

// AlsoEqual returns the other literal that a value may mean when a column is tested for it. Bare hexadecimal, or
// a UUID, that a binary column has room for may be there as that text, or as the bytes that it spells.
func AlsoEqual(t domain.Type, value json.RawMessage) (other Literal, found bool) {
	digits, prefixed, found := Hexadecimal(value)
	raw, err := hex.DecodeString(strings.ReplaceAll(digits, "-", ""))
	if t.Kind != domain.Binary || !found || prefixed || err != nil || isTooLong(t, digits) {
		return "", false
	}
	isUUID := strings.Contains(digits, "-")
	if len(digits) == t.Size && (t.Name == "binary" || isUUID) { // the column is made for the text
		return "", false
	}
	return binaryLiteral(raw), true
}
