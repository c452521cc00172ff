package validators

import (
	"strings"

	"mcp-servers/shared/contracts"
)

// placeholder reads ? or %s. It is set apart from its neighbours, so that
// a value written in its place can't join them into another token (db?.t).
func (l *lexer) placeholder(width int) {
	end := l.pos + width
	text := "?"
	if l.pos > 0 && strings.IndexByte(" \t\r\n(,=<>", l.text[l.pos-1]) < 0 {
		text = emptyComment + text
	}
	if end < len(l.text) && strings.IndexByte(" \t\r\n),;", l.text[end]) < 0 {
		text += emptyComment
	}
	l.edits = append(l.edits, edit{start: l.pos, end: end, text: text, placeholder: true})
	l.emit(tokenPlaceholder, end)
}

// percentSign reads the remainder operator or a %s. Unless the text is in the %s style, n%s is n modulo the column s.
func (l *lexer) percentSign() {
	switch {
	case l.percent && l.peek(1) == '%':
		l.replace(l.pos+2, "%")
		l.emit(tokenSymbol, l.pos+2)
	case l.peek(1) == 's' && !isNameByte(l.peek(2)) && (l.percent || !l.afterOperand()):
		l.placeholder(2)
	default:
		l.emit(tokenSymbol, l.pos+1)
	}
}

func (l *lexer) afterOperand() bool {
	if len(l.tokens) == 0 {
		return false
	}
	last := l.tokens[len(l.tokens)-1]
	switch last.key {
	case "", ")", "}", "NULL", "TRUE", "FALSE":
		return true
	}
	return last.kind == tokenWord && !isReserved(last.key)
}

// countPlaceholders counts each style.
func (s *source) countPlaceholders() (questionMarks, percents int) {
	for _, e := range s.edits {
		switch {
		case !e.placeholder:
		case s.text[e.start] == '?':
			questionMarks++
		default:
			percents++
		}
	}
	return questionMarks, percents
}

func (s *source) checkPlaceholders(params int) error {
	questionMarks, percents := s.countPlaceholders()
	if questionMarks > 0 && percents > 0 {
		return contracts.Errorf(contracts.Invalid, "the SQL mixes the placeholders ? and %%s; use one kind")
	}
	if n := questionMarks + percents; n != params {
		return contracts.Errorf(contracts.Invalid,
			"the SQL has %d placeholder(s) but params has %d value(s); give one value for each ? or %%s, and put no quotes round a placeholder", n, params)
	}
	return nil
}
