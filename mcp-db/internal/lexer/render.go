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

// Render returns the text to send for the tokens from first up to, but not including, last, and the offset in it
// of each ?. Its comments are empty, and every %s has become a ?.
func (s *Source) Render(first, last int) (sql string, placeholders []int) {
	if first >= last {
		return "", nil
	}
	from, to := s.Tokens[first].Start, s.Tokens[last-1].End
	edits := s.edits[sort.Search(len(s.edits), func(i int) bool { return s.edits[i].start >= from }):]
	if len(edits) == 0 {
		return s.Text[from:to], nil
	}
	var text strings.Builder
	text.Grow(to - from)
	for _, e := range edits {
		if e.end > to {
			break
		}
		text.WriteString(s.Text[from:e.start])
		if e.placeholder {
			placeholders = append(placeholders, text.Len()+strings.IndexByte(e.text, '?'))
		}
		text.WriteString(e.text)
		from = e.end
	}
	text.WriteString(s.Text[from:to])
	return text.String(), placeholders
}
