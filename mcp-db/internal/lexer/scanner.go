package lexer

import (
	"errors"
	"strings"
)

// MaxNesting bounds brackets within brackets, and so the depth of the guard's recursion.
const MaxNesting = 256

// scanner cuts text into tokens where the server does, given utf8mb4 and the sql_mode that the pool pins.
type scanner struct {
	Source
	printed  bool // see Printed
	script   bool // see Statements
	pos      int
	brackets []int // where each open bracket is
	opened   bool  // within an executable comment whose content counts as code
}

func newScanner(text string, mode Mode) scanner {
	tokens := make([]Token, 0, min(len(text)/3+4, 1024))
	return scanner{Source: Source{Text: text, Tokens: tokens, mode: mode, upper: Upper(text)}}
}

func (l *scanner) run() error {
	for l.pos < len(l.Text) {
		if err := l.scan(); err != nil {
			return err
		}
		if n := len(l.Tokens); l.script && n > 0 && l.Tokens[n-1].Key == ";" {
			break
		}
	}
	if l.opened {
		return l.fault(l.pos, "an executable comment must end before its statement does")
	}
	if n := len(l.brackets); n > 0 {
		return l.fault(l.brackets[n-1], "a bracket is never closed")
	}
	return nil
}

func (l *scanner) scan() error {
	switch c := l.Text[l.pos]; {
	case c == ' ' || '\t' <= c && c <= '\r':
		l.pos++
	case isDigit(c):
		return l.number()
	case isNameByte(c):
		l.word()
	case c == '\'', c == '"' && !l.mode.ANSIQuotes:
		return l.quoted(String)
	case c == '`', c == '"':
		return l.quoted(Quoted)
	case c == '#' && !l.printed, c == '-' && l.atDashComment():
		return l.lineComment()
	case c == '/' && l.peek(1) == '*':
		return l.blockComment()
	case c == '*' && l.peek(1) == '/' && l.opened:
		l.closeComment()
	case c == '.':
		return l.dot()
	case c == '@':
		l.variable()
	case c == '?':
		l.placeholder(1)
	case c == '%' && !l.printed:
		l.percentSign()
	case c == '(' || c == '{' || c == ')' || c == '}':
		return l.bracket(c)
	case c == '\\' && l.peek(1) == 'N':
		l.emit(Number, l.pos+2)
	case c == ':' && l.peek(1) == '=':
		l.emit(Symbol, l.pos+2)
	case strings.IndexByte(",;=<>!+-*/&|^~", c) >= 0:
		l.operator()
	default:
		return l.fault(l.pos, "the character %q has no meaning outside a string; "+
			"names are quoted with backticks, and placeholders are ? or %%s", c)
	}
	return nil
}

var errUnreadable = errors.New("the text is not SQL")

// fault is Deny, but for text that is read on regardless, where finding the line of each fault would take too long.
func (l *scanner) fault(offset int, format string, args ...any) error {
	if l.printed {
		return errUnreadable
	}
	return l.Deny(offset, format, args...)
}

// peek returns the byte n ahead, or 0 past the end.
func (l *scanner) peek(n int) byte { return l.byteAt(l.pos + n) }

// byteAt returns 0 past the end.
func (l *scanner) byteAt(i int) byte {
	if i < len(l.Text) {
		return l.Text[i]
	}
	return 0
}

func (l *scanner) operator() {
	for _, long := range [...]string{"<=>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", "->>", "->"} {
		if l.peek(0) == long[0] && strings.HasPrefix(l.Text[l.pos:], long) {
			l.emit(Symbol, l.pos+len(long))
			return
		}
	}
	l.emit(Symbol, l.pos+1)
}

func (l *scanner) skip(from int, in func(byte) bool) int {
	for in(l.byteAt(from)) {
		from++
	}
	return from
}

func (l *scanner) emit(kind Kind, end int) {
	t := Token{Kind: kind, Start: l.pos, End: end}
	if kind == Word || kind == Symbol {
		t.Key = l.upper[l.pos:end]
	}
	l.Tokens = append(l.Tokens, t)
	l.pos = end
}

// word reads a bare word. Before ".name" it is a name whatever it spells, and that name may start with a digit.
func (l *scanner) word() {
	end := l.skip(l.pos, isNameByte)
	if l.byteAt(end) == '.' && isNameByte(l.byteAt(end+1)) {
		l.dottedNames()
		return
	}
	l.emit(Word, end)
}

// dottedNames reads a.b.c. It pauses in a chain far longer than any that a server takes, which skim could not hold.
func (l *scanner) dottedNames() {
	const mostParts = 256
	for part := 1; ; part++ {
		l.emit(Name, l.skip(l.pos, isNameByte))
		if l.peek(0) != '.' || !isNameByte(l.peek(1)) || part == mostParts {
			return
		}
		l.emit(Symbol, l.pos+1)
	}
}

func (l *scanner) dot() error {
	if isDigit(l.peek(1)) {
		return l.fraction(l.pos)
	}
	l.emit(Symbol, l.pos+1)
	if isNameByte(l.peek(0)) {
		l.dottedNames()
	}
	return nil
}

// number reads what starts with a digit. A fraction or an exponent ends a number even
// if letters follow (1.FROM, 1e1FROM); otherwise letters make a name of it (1FROM).
func (l *scanner) number() error {
	if end := l.radixNumber(); end > 0 {
		l.emit(Number, end)
		return nil
	}
	end := l.skip(l.pos, isDigit)
	switch next := l.byteAt(end); {
	case next == '.':
		return l.fraction(end)
	case !isNameByte(next) || l.exponent(end) > end:
		l.emit(Number, l.exponent(end))
	default:
		l.dottedNames()
	}
	return nil
}

// radixNumber returns the end of a number such as 0x1F or 0b10, or 0.
func (l *scanner) radixNumber() int {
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

func (l *scanner) fraction(dot int) error {
	digits := l.skip(dot+1, isDigit)
	end := l.exponent(digits)
	if end == digits && l.byteAt(end)|0x20 == 'e' {
		// Some servers silently drop such a number, and so read the text around it as joined.
		return l.fault(l.pos, "a number's exponent has no digits; "+
			"put a space between the number and the word after it")
	}
	l.emit(Number, end)
	return nil
}

// exponent returns the end of the exponent that starts at from, or from if there is none.
func (l *scanner) exponent(from int) int {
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
func (l *scanner) variable() {
	if l.peek(1) != '@' {
		l.emit(Variable, l.skip(l.pos+1, func(c byte) bool { return c == '.' || isNameByte(c) }))
		return
	}
	end := l.skip(l.pos+2, isNameByte)
	for l.byteAt(end) == '.' && isNameByte(l.byteAt(end+1)) {
		end = l.skip(end+1, isNameByte)
	}
	l.emit(Variable, end)
}

func (l *scanner) quoted(kind Kind) error {
	quote := l.peek(0)
	for i := l.pos + 1; i < len(l.Text); i++ {
		switch c := l.Text[i]; {
		case c == '\\' && kind == String, c == quote && l.byteAt(i+1) == quote:
			i++
		case c == quote:
			l.emit(kind, i+1)
			l.respell(l.Tokens[len(l.Tokens)-1])
			return nil
		}
	}
	return l.fault(l.pos, "the quote %c is never closed; within quotes, write it twice", quote)
}

// respell has a quoted token sent as the session will read it.
func (l *scanner) respell(t Token) {
	text := l.Raw(t)
	switch {
	case t.Kind == Quoted && text[0] == '"':
		text = "`" + strings.ReplaceAll(l.Name(t), "`", "``") + "`"
		// Two names in backticks that touch would be one.
		if t.Start > 0 && l.Text[t.Start-1] == '`' {
			text = emptyComment + text
		}
		if l.byteAt(t.End) == '`' {
			text += emptyComment
		}
	case l.mode.Percent && strings.Contains(text, "%%"):
		text = strings.ReplaceAll(text, "%%", "%")
	default:
		return
	}
	l.edits = append(l.edits, edit{start: t.Start, end: t.End, text: text})
}

func (l *scanner) bracket(c byte) error {
	open := len(l.brackets)
	switch {
	case c == '(' || c == '{':
		if open == MaxNesting {
			return l.fault(l.pos, "brackets are nested more than %d deep", MaxNesting)
		}
		l.brackets = append(l.brackets, l.pos)
	case open == 0 || (c == ')') != (l.Text[l.brackets[open-1]] == '('):
		return l.fault(l.pos, "the bracket %c closes nothing", c)
	default:
		l.brackets = l.brackets[:open-1]
	}
	l.emit(Symbol, l.pos+1)
	return nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}
