package taskfiles

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// These two limits bound the memory that decoding takes, which a file's size does not.
const maxContainers, maxValues = 5_000_000, 30_000_000

// measure counts the containers of a JSON text, their further values, and the levels of its nesting.
func measure(text []byte) (containers, values, levels int) {
	level, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			containers, level, levels = containers+1, level+1, max(levels, level+1)
		case c == '}' || c == ']':
			level--
		case c == ',':
			values++
		}
	}
	return containers, values, levels
}

// stream reads JSON values that follow one another, and knows the line on which the latest began.
type stream struct {
	text    []byte
	decoder *json.Decoder
	start   int
	line    int
}

func newStream(text []byte) (*stream, error) {
	if containers, values, _ := measure(text); containers > maxContainers || values > maxValues {
		return nil, invalid("the file has more than %d objects and lists or %d values, which is the limit; split it",
			maxContainers, maxValues)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return &stream{text: text, decoder: decoder, line: 1}, nil
}

func (s *stream) next() (any, error) {
	start := len(s.text) - len(bytes.TrimLeft(s.text[s.decoder.InputOffset():], " \t\r\n"))
	s.start, s.line = start, s.lineAt(start)

	var value any
	err := s.decoder.Decode(&value)
	switch _, _, levels := measure(s.text[start:max(start, int(s.decoder.InputOffset()))]); {
	case errors.Is(err, io.EOF):
		return nil, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, invalid("the file ends inside the JSON that starts on line %d; it was cut short, so copy it again",
			s.line)
	case err != nil:
		return nil, invalid("line %d is not valid JSON (%w); "+
			"look there for a stray comma, a comment or a merge conflict", s.faultyLine(), err)
	case levels > maxDepth:
		return nil, invalid("the JSON that starts on line %d is nested more than %d levels deep, which is the limit",
			s.line, maxDepth)
	default:
		return value, nil
	}
}

func (s *stream) lineAt(offset int) int {
	return s.line + bytes.Count(s.text[s.start:offset], []byte("\n"))
}

// faultyLine scans the latest value again, because a Decoder's offset leaves out the space between values.
func (s *stream) faultyLine() int {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(s.text[s.start:], new(struct{}))); ok {
		return s.lineAt(s.start + max(0, int(syntax.Offset)-1))
	}
	return s.line
}
