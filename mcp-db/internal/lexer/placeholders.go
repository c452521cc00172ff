package lexer

import "strings"

// placeholder reads ? or %s. It is set apart from its neighbours, so that
// a value written in its place can't join them into another token (db?.t).
func (l *scanner) placeholder(width int) {
	end := l.pos + width
	text := "?"
	if l.pos > 0 && strings.IndexByte(" \t\r\n(,=<>", l.Text[l.pos-1]) < 0 {
		text = emptyComment + text
	}
	if end < len(l.Text) && strings.IndexByte(" \t\r\n),;", l.Text[end]) < 0 {
		text += emptyComment
	}
	l.edits = append(l.edits, edit{start: l.pos, end: end, text: text, placeholder: true})
	l.emit(Placeholder, end)
}

// percentSign reads the remainder operator or a %s. Unless the text is in the %s style, n%s is n modulo the column s.
func (l *scanner) percentSign() {
	switch {
	case l.mode.Percent && l.peek(1) == '%':
		l.replace(l.pos+2, "%")
		l.emit(Symbol, l.pos+2)
	case l.peek(1) == 's' && !isNameByte(l.peek(2)) && (l.mode.Percent || !l.afterOperand()):
		l.placeholder(2)
	default:
		l.emit(Symbol, l.pos+1)
	}
}

func (l *scanner) afterOperand() bool {
	if len(l.Tokens) == 0 {
		return false
	}
	last := l.Tokens[len(l.Tokens)-1]
	switch last.Key {
	case "", ")", "}", "NULL", "TRUE", "FALSE":
		return true
	}
	return last.Kind == Word && !IsReserved(last.Key)
}

// CountPlaceholders counts those written ? and those written %s.
func (s *Source) CountPlaceholders() (questionMarks, percents int) {
	for _, e := range s.edits {
		switch {
		case !e.placeholder:
		case s.Text[e.start] == '?':
			questionMarks++
		default:
			percents++
		}
	}
	return questionMarks, percents
}
