package lexer

import (
	"strconv"
	"strings"
)

// emptyComment stands in for each comment in the text that is sent, so that no server can find code in one.
// A space wouldn't do: after two minus signs it starts a comment.
const emptyComment = "/**/"

// atDashComment reports whether two minus signs start a comment. The server wants a space after
// them, but the clients that run scripts need none before a statement, where they can mean nothing else.
func (l *scanner) atDashComment() bool {
	return l.peek(1) == '-' && (l.peek(2) <= ' ' || l.peek(2) == 0x7f || l.script && len(l.Tokens) == 0)
}

func (l *scanner) lineComment() error {
	comment, _, _ := strings.Cut(l.Text[l.pos:], "\n")
	if l.script && strings.Contains(strings.TrimSpace(comment), "\r") {
		return l.fault(l.pos, "a comment's line ends with a carriage return alone, so the server would take "+
			"the next line for a part of it; save the script with LF or CRLF line ends")
	}
	l.dropComment(l.pos + len(comment))
	return nil
}

func (l *scanner) dropComment(end int) {
	l.replace(end, emptyComment)
	l.pos = end
}

func (l *scanner) blockComment() error {
	executable := l.peek(2) == '!' || l.peek(2) == 'M' && l.peek(3) == '!'
	if executable && l.opened {
		return l.fault(l.pos, "an executable comment within another is not allowed; write its content as plain SQL")
	}
	body, _, closed := strings.Cut(l.upper[l.pos+2:], "*/")
	end := l.pos + len(body) + len(emptyComment)
	hint := strings.HasPrefix(body, "+")
	switch {
	case executable && !l.script && !l.printed:
		return l.fault(l.pos, "an executable comment is not allowed; write its content as plain SQL, or remove it")
	case !closed:
		return l.fault(l.pos, "a comment is never closed")
	case executable:
		l.executableComment(end)
	case l.printed:
		l.Comments = append(l.Comments, Token{Kind: Comment, Start: l.pos, End: end})
		l.pos = end
	case hint && changesSettings(body) && l.mode.MySQL:
		return l.fault(l.pos, "the hints SET_VAR, MAX_EXECUTION_TIME and RESOURCE_GROUP are not allowed, "+
			"as they override the limits; remove the hint")
	case hint && isHarmless(body):
		l.pos = end
	default:
		l.dropComment(end)
	}
	return nil
}

func changesSettings(hint string) bool {
	return strings.Contains(hint, "SET_VAR") || strings.Contains(hint, "MAX_EXECUTION_TIME") ||
		strings.Contains(hint, "RESOURCE_GROUP")
}

// isHarmless reports whether a hint changes no setting, and ends at the same place for every server.
func isHarmless(hint string) bool {
	return !changesSettings(hint) && !strings.ContainsAny(hint, "'\"\\/*?#\x00") && strings.Count(hint, "`")%2 == 0
}

// executableComment moves into a comment that ends at end if the server would run it, and else past it.
func (l *scanner) executableComment(end int) {
	const fewestDigits, mostDigits = 5, 6
	forMariaDB := l.peek(2) == 'M'
	content := l.pos + strings.IndexByte(l.Text[l.pos:], '!') + 1
	version := 0
	if digits := min(l.skip(content, isDigit)-content, mostDigits); digits >= fewestDigits {
		version, _ = strconv.Atoi(l.Text[content : content+digits])
		content += digits
	}
	if l.printed || l.mode.runs(version, forMariaDB) {
		l.opened = true
		end = content
	}
	l.dropComment(end)
}

// runs reports whether the server runs a comment that is marked with a version.
func (m Mode) runs(version int, forMariaDB bool) bool {
	const firstMySQLOnly, firstMariaDB = 50700, 100000
	if m.MySQL {
		return !forMariaDB && version <= m.Version
	}
	return version <= m.Version && (forMariaDB || version < firstMySQLOnly || version >= firstMariaDB)
}

func (l *scanner) closeComment() {
	l.opened = false
	l.dropComment(l.pos + len("*/"))
}
