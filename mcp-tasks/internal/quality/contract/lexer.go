package contract

import (
	"slices"
	"strings"
)

type language int

const (
	golang language = iota
	php
	python
	script // JavaScript and TypeScript
)

type tokenKind int

const (
	end tokenKind = iota
	word
	quoted
	mark
)

type token struct {
	kind tokenKind
	text string // without its quotes, when quoted
	line int
}

// is reports whether the token is one of the given words or marks.
func (t token) is(texts ...string) bool { return t.kind != quoted && slices.Contains(texts, t.text) }

// isKeyword compares in any letter case, as PHP does.
func (t token) isKeyword(text string) bool { return t.kind == word && strings.EqualFold(t.text, text) }

// lexer splits source code just well enough to tell imports from comments and strings that look
// like them. It accepts any text. In Python, the end of a line is the mark "\n".
// In PHP, ?> is the mark ";".
type lexer struct {
	rest     string
	language language
	line     int
	braces   int // how many are open
	// templates holds, for each open ${ of a template string, the braces that were open around it.
	templates []int
	last      token
}

func newLexer(text string, language language) *lexer {
	l := &lexer{rest: text, language: language, line: 1}
	if language == php {
		l.through("<?")
	}
	return l
}

func (l *lexer) next() token {
	l.skipBlanks()
	t := token{kind: mark, line: l.line}
	switch n := l.wordLength(); {
	case l.rest == "":
		t.kind = end
	case n > 0:
		t.kind, t.text = word, l.take(n)
	case l.at(`"`), l.at("'"), l.at("`"), l.at("/") && l.startsRegex():
		t.kind, t.text = quoted, l.quoted(l.openingQuote())
	case l.at("}") && len(l.templates) > 0 && l.templates[len(l.templates)-1] == l.braces:
		l.take(1)
		l.templates = l.templates[:len(l.templates)-1]
		t.kind, t.text = quoted, l.quoted("`")
	case l.language == php && l.at("?>"):
		t.text = ";"
		l.through("<?")
	case l.language == script && l.at("..."):
		t.text = l.take(3)
	case l.language == php && l.at("<<<"):
		t.kind = quoted
		l.skipHeredoc()
	default:
		switch t.text = l.take(1); t.text {
		case "{":
			l.braces++
		case "}":
			l.braces--
		}
	}
	l.last = t
	return t
}

func (l *lexer) at(prefix string) bool { return strings.HasPrefix(l.rest, prefix) }

func (l *lexer) take(n int) string {
	taken := l.rest[:min(n, len(l.rest))]
	l.rest = l.rest[len(taken):]
	l.line += strings.Count(taken, "\n")
	return taken
}

// through moves past the next closer, or to the end.
func (l *lexer) through(closer string) {
	before, _, _ := strings.Cut(l.rest, closer)
	l.take(len(before) + len(closer))
}

func (l *lexer) skipBlanks() {
	for l.rest != "" {
		switch c := l.rest[0]; {
		case c == ' ', c == '\t', c == '\r':
			l.rest = l.rest[1:]
		case c == '\n' && l.language != python:
			l.take(1)
		case l.language == python && l.at("\\\n"):
			l.take(2)
		case l.language != python && l.at("/*"):
			l.take(2)
			l.through("*/")
		case l.language != python && l.at("//"),
			c == '#' && (l.language == python || l.language == php && !l.at("#[")):
			l.skipLineComment()
		default:
			return
		}
	}
}

func (l *lexer) skipLineComment() {
	n := 0
	for n < len(l.rest) && l.rest[n] != '\n' && (l.language != php || !strings.HasPrefix(l.rest[n:], "?>")) {
		n++
	}
	l.take(n)
}

// wordLength measures a name together with the separators that qualify it in PHP and Python.
func (l *lexer) wordLength() int {
	for n := range len(l.rest) {
		c := l.rest[n]
		joins := c == '\\' && l.language == php || c == '.' && l.language == python && n > 0
		if !isNameByte(c) && !joins && (c != '$' || l.language != script) {
			return n
		}
	}
	return len(l.rest)
}

func isNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// startsRegex tells a regular expression from a division, and from a closing JSX tag, by what precedes it.
func (l *lexer) startsRegex() bool {
	afterOperator := l.last.kind == mark && !strings.Contains(")]}<", l.last.text)
	return l.language == script && (afterOperator || l.last.is("return"))
}

func (l *lexer) openingQuote() string {
	if l.language == python && (l.at(`"""`) || l.at("'''")) {
		return l.take(3)
	}
	return l.take(1)
}

// quoted reads the rest of a string, or of a template up to its next ${. A string that can't span lines
// ends with its line, so a stray quote hides nothing below it.
func (l *lexer) quoted(quote string) string {
	spansLines := l.language == php || quote == "`" || len(quote) == 3
	inClass := false // a slash inside [...] doesn't end a regular expression
	for n := 0; n < len(l.rest); n++ {
		switch c := l.rest[n]; {
		case c == '\\':
			n++
		case c == '\n' && !spansLines:
			return l.take(n)
		case quote == "`" && strings.HasPrefix(l.rest[n:], "${"):
			l.templates = append(l.templates, l.braces)
			return l.take(n + 2)[:n]
		case quote == "/" && (c == '[' || c == ']'):
			inClass = c == '['
		case !inClass && strings.HasPrefix(l.rest[n:], quote):
			return l.take(n + len(quote))[:n]
		}
	}
	return l.take(len(l.rest))
}

func (l *lexer) skipHeredoc() {
	opening, _, _ := strings.Cut(l.rest, "\n")
	label := strings.Trim(opening, "<'\" \t")
	for l.through("\n"); l.rest != ""; l.through("\n") {
		l.rest = strings.TrimLeft(l.rest, " \t")
		if l.rest[:l.wordLength()] == label {
			l.take(len(label))
			return
		}
	}
}
