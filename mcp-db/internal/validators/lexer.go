package validators

import (
	"strings"
)

// maxNesting bounds brackets within brackets, and so the depth of the walker's recursion.
const maxNesting = 256

type tokenKind uint8

const (
	tokenEnd    tokenKind = iota
	tokenWord             // bare, and a keyword if SQL has one of that spelling
	tokenName             // bare, but never a keyword, as it touches a dot
	tokenQuoted           // in backticks
	tokenString
	tokenNumber // also \N, the short NULL
	tokenVariable
	tokenPlaceholder
	tokenSymbol
)

type token struct {
	// key is the upper-case text of a word or symbol. Other tokens have none, so they never pass for syntax.
	key        string
	start, end int
	kind       tokenKind
}

func (t token) isName() bool {
	return t.kind == tokenWord || t.kind == tokenName || t.kind == tokenQuoted
}

// lexer cuts text into tokens where the server does, given utf8mb4 and the sql_mode that the pool pins.
type lexer struct {
	source
	mySQL    bool
	pos      int
	brackets []int // where each open bracket is
}

func (l *lexer) run() error {
	for l.pos < len(l.text) {
		if err := l.scan(); err != nil {
			return err
		}
	}
	if n := len(l.brackets); n > 0 {
		return l.deny(l.brackets[n-1], "a bracket is never closed")
	}
	return nil
}

func (l *lexer) scan() error {
	switch c := l.text[l.pos]; {
	case c == ' ' || '\t' <= c && c <= '\r':
		l.pos++
	case isDigit(c):
		return l.number()
	case isNameByte(c):
		l.word()
	case c == '\'' || c == '"':
		return l.quoted(tokenString)
	case c == '`':
		return l.quoted(tokenQuoted)
	case c == '#', c == '-' && l.peek(1) == '-' && (l.peek(2) <= ' ' || l.peek(2) == 0x7f):
		l.lineComment()
	case c == '/' && l.peek(1) == '*':
		return l.blockComment()
	case c == '.':
		return l.dot()
	case c == '@':
		l.variable()
	case c == '?':
		l.placeholder(1)
	case c == '%':
		l.percentSign()
	case c == '(' || c == '{' || c == ')' || c == '}':
		return l.bracket(c)
	case c == '\\' && l.peek(1) == 'N':
		l.emit(tokenNumber, l.pos+2)
	case c == ':' && l.peek(1) == '=':
		l.emit(tokenSymbol, l.pos+2)
	case strings.IndexByte(",;=<>!+-*/&|^~", c) >= 0:
		l.emit(tokenSymbol, l.pos+1)
	default:
		return l.deny(l.pos, "the character %q has no meaning outside a string; names are quoted with backticks, and placeholders are ? or %%s", c)
	}
	return nil
}

// peek returns the byte n ahead, or 0 past the end.
func (l *lexer) peek(n int) byte { return l.byteAt(l.pos + n) }

func (l *lexer) skip(from int, in func(byte) bool) int {
	for in(l.byteAt(from)) {
		from++
	}
	return from
}

func (l *lexer) emit(kind tokenKind, end int) {
	t := token{kind: kind, start: l.pos, end: end}
	if kind == tokenWord || kind == tokenSymbol {
		t.key = l.upper[l.pos:end]
	}
	l.tokens = append(l.tokens, t)
	l.pos = end
}

// word reads a bare word. Before ".name" it is a name whatever it spells, and that name may start with a digit.
func (l *lexer) word() {
	end := l.skip(l.pos, isNameByte)
	if l.byteAt(end) == '.' && isNameByte(l.byteAt(end+1)) {
		l.dottedNames()
		return
	}
	l.emit(tokenWord, end)
}

func (l *lexer) dottedNames() {
	for {
		l.emit(tokenName, l.skip(l.pos, isNameByte))
		if l.peek(0) != '.' || !isNameByte(l.peek(1)) {
			return
		}
		l.emit(tokenSymbol, l.pos+1)
	}
}

func (l *lexer) dot() error {
	if isDigit(l.peek(1)) {
		return l.fraction(l.pos)
	}
	l.emit(tokenSymbol, l.pos+1)
	if isNameByte(l.peek(0)) {
		l.dottedNames()
	}
	return nil
}

// number reads what starts with a digit. A fraction or an exponent ends a number even
// if letters follow (1.FROM, 1e1FROM); otherwise letters make a name of it (1FROM).
func (l *lexer) number() error {
	if end := l.radixNumber(); end > 0 {
		l.emit(tokenNumber, end)
		return nil
	}
	end := l.skip(l.pos, isDigit)
	switch next := l.byteAt(end); {
	case next == '.':
		return l.fraction(end)
	case !isNameByte(next) || l.exponent(end) > end:
		l.emit(tokenNumber, l.exponent(end))
	default:
		l.dottedNames()
	}
	return nil
}

// radixNumber returns the end of a number such as 0x1F or 0b10, or 0.
func (l *lexer) radixNumber() int {
	digits := "01"
	if l.peek(1) == 'x' {
		digits = "0123456789abcdefABCDEF"
	}
	if l.peek(0) != '0' || l.peek(1) != 'x' && l.peek(1) != 'b' {
		return 0
	}
	end := l.skip(l.pos+2, func(c byte) bool { return strings.IndexByte(digits, c) >= 0 })
	if end == l.pos+2 || isNameByte(l.byteAt(end)) {
		return 0
	}
	return end
}

func (l *lexer) fraction(dot int) error {
	digits := l.skip(dot+1, isDigit)
	end := l.exponent(digits)
	if end == digits && l.byteAt(end)|0x20 == 'e' {
		// Some servers silently drop such a number, and so read the text around it as joined.
		return l.deny(l.pos, "a number's exponent has no digits; put a space between the number and the word after it")
	}
	l.emit(tokenNumber, end)
	return nil
}

// exponent returns the end of the exponent that starts at from, or from if there is none.
func (l *lexer) exponent(from int) int {
	digits := from + 1
	if sign := l.byteAt(digits); sign == '+' || sign == '-' {
		digits++
	}
	if l.byteAt(from)|0x20 != 'e' || !isDigit(l.byteAt(digits)) {
		return from
	}
	return l.skip(digits, isDigit)
}

// variable reads @name, in which dots are letters, or @@name and @@scope.name. A quoted name is a token of its own.
func (l *lexer) variable() {
	if l.peek(1) != '@' {
		l.emit(tokenVariable, l.skip(l.pos+1, func(c byte) bool { return c == '.' || isNameByte(c) }))
		return
	}
	end := l.skip(l.pos+2, isNameByte)
	for l.byteAt(end) == '.' && isNameByte(l.byteAt(end+1)) {
		end = l.skip(end+1, isNameByte)
	}
	l.emit(tokenVariable, end)
}

func (l *lexer) quoted(kind tokenKind) error {
	quote := l.peek(0)
	for i := l.pos + 1; i < len(l.text); i++ {
		switch c := l.text[i]; {
		case c == '\\' && kind == tokenString, c == quote && l.byteAt(i+1) == quote:
			i++
		case c == quote:
			if text := l.text[l.pos : i+1]; l.percent && strings.Contains(text, "%%") {
				l.replace(i+1, strings.ReplaceAll(text, "%%", "%"))
			}
			l.emit(kind, i+1)
			return nil
		}
	}
	return l.deny(l.pos, "the quote %c is never closed; within quotes, write it twice", quote)
}

func (l *lexer) bracket(c byte) error {
	open := len(l.brackets)
	switch {
	case c == '(' || c == '{':
		if open == maxNesting {
			return l.deny(l.pos, "brackets are nested more than %d deep", maxNesting)
		}
		l.brackets = append(l.brackets, l.pos)
	case open == 0 || (c == ')') != (l.text[l.brackets[open-1]] == '('):
		return l.deny(l.pos, "the bracket %c closes nothing", c)
	default:
		l.brackets = l.brackets[:open-1]
	}
	l.emit(tokenSymbol, l.pos+1)
	return nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
