package lexer

import (
	"iter"
	"slices"
	"strings"
)

// Statements cuts a script at its semicolons, and yields each statement that has tokens. All of them share the
// script's Text, so offsets count from its start. The first error ends the sequence, and so does a statement whose
// Size exceeds most, of which only the first token is yielded.
//
// Unlike Lex, it takes executable comments, which migration files are full of. One that the server would run is read
// as code and sent without its comment marks, and any other is emptied, so the guard still judges what is sent.
func Statements(script string, mode Mode, most Size) iter.Seq2[Source, error] {
	return func(yield func(Source, error) bool) {
		l := newScanner(script, mode)
		l.script = true
		for l.pos < len(script) {
			l.edits = nil
			size, first, tokens := l.measure()
			if l.Size = size; size.Exceeds(most) {
				l.Tokens = []Token{first}
				yield(l.Source, nil)
				return
			}
			l.Tokens = make([]Token, 0, tokens)
			err := l.run()
			if n := len(l.Tokens); n > 0 && l.Tokens[n-1].Key == ";" {
				l.Tokens = l.Tokens[:n-1]
			}
			if (err != nil || len(l.Tokens) > 0) && !yield(l.Source, err) || err != nil {
				return
			}
		}
	}
}

// Tokens yields a script's tokens one at a time, up to its first fault.
func Tokens(script string, mode Mode) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := newScanner(script, mode)
		l.script = true
		l.skim(yield)
	}
}

// Bind has Render write SQL literals in the places of the placeholders, one for each.
func (s *Source) Bind(literals []string) {
	s.edits = slices.Clone(s.edits)
	for i, e := range s.edits {
		if e.placeholder {
			s.edits[i] = edit{start: e.start, end: e.end, text: strings.Replace(e.text, "?", literals[0], 1)}
			literals = literals[1:]
		}
	}
}

// WithoutLiterals returns SQL with a ? for each string and number, and no comments. The SQL need not be valid: what
// follows a quote that is never closed goes too, as in a statement that the server has cut short.
func WithoutLiterals(sql string) string {
	l := newScanner(sql, Mode{})
	l.printed = true
	var text strings.Builder
	for written := 0; l.pos < len(sql); l.Tokens = l.Tokens[:0] {
		if start := l.pos; sql[start] == '#' {
			_ = l.lineComment() // it fails only in a script
		} else if l.scan() != nil {
			if strings.IndexByte("'\"`/", sql[start]) >= 0 {
				l.emit(String, len(sql))
			} else {
				l.emit(Symbol, l.pos+1)
			}
		}
		for _, t := range l.Tokens {
			if t.Start > written && written > 0 {
				text.WriteByte(' ')
			}
			if written = t.End; t.Kind == String || t.Kind == Number {
				text.WriteByte('?')
			} else {
				text.WriteString(l.Raw(t))
			}
		}
	}
	return text.String()
}
