package validators

import "strings"

// emptyComment stands in for each comment in the text that is sent, so that no server can find code in one.
// A space wouldn't do: after two minus signs it starts a comment.
const emptyComment = "/**/"

func (l *lexer) lineComment() {
	end := len(l.text)
	if n := strings.IndexByte(l.text[l.pos:], '\n'); n >= 0 {
		end = l.pos + n
	}
	l.replace(end, emptyComment)
	l.pos = end
}

func (l *lexer) blockComment() error {
	body, _, closed := strings.Cut(l.upper[l.pos+2:], "*/")
	end := l.pos + len(body) + len(emptyComment)
	hint := strings.HasPrefix(body, "+")
	switch {
	case strings.HasPrefix(body, "!"), strings.HasPrefix(l.text[l.pos+2:], "M!"):
		return l.deny(l.pos, "an executable comment is not allowed; write its content as plain SQL, or remove it")
	case !closed:
		return l.deny(l.pos, "a comment is never closed")
	case hint && changesSettings(body) && l.mySQL:
		return l.deny(l.pos, "the hints SET_VAR, MAX_EXECUTION_TIME and RESOURCE_GROUP are not allowed, as they override the limits; remove the hint")
	case !hint || changesSettings(body) || strings.ContainsAny(body, "'\"\\/*?#\x00") || strings.Count(body, "`")%2 == 1:
		l.replace(end, emptyComment)
	}
	l.pos = end
	return nil
}

func changesSettings(hint string) bool {
	return strings.Contains(hint, "SET_VAR") || strings.Contains(hint, "MAX_EXECUTION_TIME") || strings.Contains(hint, "RESOURCE_GROUP")
}
