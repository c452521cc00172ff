// Package lexer is the only code that cuts SQL into tokens or statements.
//
// Lex reads a caller's SQL exactly as the server will, and refuses text that servers read in different ways.
// Printed reads what the server itself has printed, and refuses nothing.
package lexer

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mcp-servers/shared/contracts"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	End    Kind = iota // past the last token
	Word               // bare, and a keyword if SQL has one of that spelling
	Name               // bare, but never a keyword, as it touches a dot
	Quoted             // a name in quotes
	String
	Number // also \N, the short NULL
	Variable
	Placeholder
	Symbol  // an operator or a punctuation mark
	Comment // only in Source.Comments
)

// Token is a part of a Source's text.
type Token struct {
	// Key is the upper-case text of a Word or Symbol. Other tokens have none, so they never pass for syntax.
	Key        string
	Start, End int
	Kind       Kind
}

// IsName reports whether the token could name something.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Name || t.Kind == Quoted }

// Mode holds what changes the reading of a caller's SQL.
type Mode struct {
	MySQL   bool
	Version int // the server's, as executable comments give it: 101106 for 10.11.6
	// ANSIQuotes makes "text" a name. It is sent in backticks, so sessions need not follow the server in this.
	ANSIQuotes bool
	Percent    bool // the placeholders are %s, so %% means %
}

// Source is a text and its tokens.
type Source struct {
	Text     string
	Tokens   []Token
	Comments []Token // kept only by Printed
	Size     Size    // given only by Statements

	mode  Mode
	upper string // Text with its ASCII letters in upper case, at the same offsets
	edits []edit // in the order of the text
}

// Lex cuts a caller's SQL into tokens, with balanced brackets. With an error, it returns the tokens up to the cause.
func Lex(text string, mode Mode) (Source, error) {
	l := newScanner(text, mode)
	err := l.run()
	return l.Source, err
}

// Printed cuts text that the server wrote, such as a definition, a grant or a rewritten query, into tokens.
// The content of an executable comment counts as code, and a character that SQL doesn't have is a Symbol.
func Printed(text string) Source {
	l := newScanner(text, Mode{})
	l.printed = true
	for l.pos < len(text) {
		if l.scan() != nil {
			l.emit(Symbol, l.pos+1)
		}
	}
	return l.Source
}

// Raw returns a token as it is written.
func (s *Source) Raw(t Token) string { return s.Text[t.Start:t.End] }

// Name returns what a name or string spells, without its quotes. A string's backslash escapes stay as they are.
func (s *Source) Name(t Token) string {
	text := s.Raw(t)
	if t.Kind != Quoted && t.Kind != String {
		return text
	}
	if s.mode.Percent {
		text = strings.ReplaceAll(text, "%%", "%")
	}
	quote := text[:1]
	if text = text[1 : len(text)-1]; strings.Contains(text, quote) {
		return strings.ReplaceAll(text, quote+quote, quote)
	}
	return text
}

// UpperName is Name in ASCII upper case, for comparing with the server's own vocabulary.
func (s *Source) UpperName(t Token) string {
	if t.Kind == Quoted || t.Kind == String {
		return Upper(s.Name(t))
	}
	return s.upper[t.Start:t.End]
}

// Deny returns a refusal that says where in the text the cause is.
func (s *Source) Deny(offset int, format string, args ...any) error {
	before, rest := s.Text[:offset], s.Text[offset:]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	var near any = "the end"
	if rest != "" {
		near = contracts.Private(fmt.Sprintf("%.30q", rest)) // it may hold a value
	}
	return contracts.Errorf(contracts.Denied, "%s (position %d: line %d, column %d, at %s)",
		fmt.Sprintf(format, args...), 1+utf8.RuneCountInString(before), line, column, near)
}

// Upper puts ASCII letters in upper case. Unlike strings.ToUpper, it turns no other letter into one of them.
func Upper(text string) string {
	upper := []byte(text)
	for i, c := range upper {
		if 'a' <= c && c <= 'z' {
			upper[i] -= 'a' - 'A'
		}
	}
	return string(upper)
}
