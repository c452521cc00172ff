package lexer

import "strings"

// emptyComment stands in for each comment in the text that is sent, so that no server can find code in one.
// A space wouldn't do: after two minus signs it starts a comment.
const emptyComment = "/**/"

func (l *scanner) lineComment() {
	end := len(l.Text)
	if n := strings.IndexByte(l.Text[l.pos:], '\n'); n >= 0 {
		end = l.pos + n
	}
	l.replace(end, emptyComment)
	l.pos = end
}

func (l *scanner) blockComment() error {
	body, _, closed := strings.Cut(l.upper[l.pos+2:], "*/")
	end := l.pos + len(body) + len(emptyComment)
	hint := strings.HasPrefix(body, "+")
	executable := strings.HasPrefix(body, "!") || strings.HasPrefix(l.Text[l.pos+2:], "M!")
	switch {
	case executable && l.printed:
		l.openComment()
		return nil
	case executable:
		return l.Deny(l.pos, "an executable comment is not allowed; write its content as plain SQL, or remove it")
	case !closed:
		return l.Deny(l.pos, "a comment is never closed")
	case l.printed:
		l.Comments = append(l.Comments, Token{Kind: Comment, Start: l.pos, End: end})
	case hint && changesSettings(body) && l.mode.MySQL:
		return l.Deny(l.pos, "the hints SET_VAR, MAX_EXECUTION_TIME and RESOURCE_GROUP are not allowed, "+
			"as they override the limits; remove the hint")
	case !hint || changesSettings(body) || strings.ContainsAny(body, "'\"\\/*?#\x00") ||
		strings.Count(body, "`")%2 == 1:
		l.replace(end, emptyComment)
	}
	l.pos = end
	return nil
}

func changesSettings(hint string) bool {
	return strings.Contains(hint, "SET_VAR") || strings.Contains(hint, "MAX_EXECUTION_TIME") ||
		strings.Contains(hint, "RESOURCE_GROUP")
}

// openComment moves past the start of an executable comment, so that its content is read as code.
func (l *scanner) openComment() {
	end := l.skip(l.pos+strings.IndexByte(l.Text[l.pos:], '!')+1, isDigit)
	l.replace(end, emptyComment)
	l.pos, l.opened = end, true
}

func (l *scanner) closeComment() {
	l.replace(l.pos+2, emptyComment)
	l.pos, l.opened = l.pos+2, false
}
