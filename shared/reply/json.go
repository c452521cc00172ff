// Package reply encodes tool replies as compact JSON, and fits them into a budget of bytes.
package reply

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// Appender is a value that encodes itself, to spare a large reply the cost of reflection and copying.
type Appender interface {
	AppendJSON(dst []byte) []byte
}

// Marshal encodes value compactly, with < and non-ASCII text unescaped.
func Marshal(value any) ([]byte, error) { return Append(nil, value) }

// Append is Marshal onto the end of dst.
func Append(dst []byte, value any) ([]byte, error) {
	if appender, ok := value.(Appender); ok {
		return appender.AppendJSON(dst), nil
	}
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return buffer.Bytes()[:buffer.Len()-len("\n")], nil
}

// AppendString appends text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
func AppendString[Text string | []byte](dst []byte, text Text) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c >= ' ' && c < utf8.RuneSelf && c != '"' && c != '\\' {
			continue
		}
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(string(text[i:min(i+utf8.UTFMax, len(text))])); size > 1 {
				i += size - 1
				continue
			}
		}
		dst = append(dst, text[copied:i]...)
		copied = i + 1
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == '\n':
			dst = append(dst, '\\', 'n')
		case c == '\r':
			dst = append(dst, '\\', 'r')
		case c == '\t':
			dst = append(dst, '\\', 't')
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
	}
	return append(append(dst, text[copied:]...), '"')
}
