package lexer

import (
	"sort"
	"strings"
)

// edit is a difference between the caller's text and the text that is sent.
type edit struct {
	start, end  int
	text        string
	placeholder bool
}

// replace has the text from the scanner's position to end sent as other text.
func (l *scanner) replace(end int, text string) {
	l.edits = append(l.edits, edit{start: l.pos, end: end, text: text})
}

// Render returns the text to send for the tokens from first up to, but not including, last. Its comments are empty,
// and every %s has become a ?. It has no comment around it and no semicolon after it, so it can stand in other SQL.
func (s *Source) Render(first, last int) string {
	if last = min(last, len(s.Tokens)); first >= last {
		return ""
	}
	from, to := s.Tokens[first].Start, s.Tokens[last-1].End
	edits := s.edits[sort.Search(len(s.edits), func(i int) bool { return s.edits[i].start >= from }):]
	if len(edits) == 0 {
		return s.Text[from:to]
	}
	var text strings.Builder
	text.Grow(to - from)
	for _, e := range edits {
		if e.end > to {
			break
		}
		text.WriteString(s.Text[from:e.start])
		text.WriteString(e.text)
		from = e.end
	}
	text.WriteString(s.Text[from:to])
	return text.String()
}

// Sent is Render for all the tokens.
func (s *Source) Sent() string { return s.Render(0, len(s.Tokens)) }
