package validators

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/shared/contracts"
)

// Checked is SQL that passed the guard. Only this text may be sent, never the caller's own.
type Checked struct {
	// SQL is one statement with no comment around it, no semicolon after it and no text in its comments,
	// so it can follow SET STATEMENT ... FOR or EXPLAIN, stand in brackets, or be followed by more SQL.
	SQL string
	// Placeholders holds the offset in SQL of each ?, into which every %s has been turned.
	Placeholders []int
}

// source is the text of one statement and its tokens.
type source struct {
	text    string
	upper   string // text with its ASCII letters in upper case, at the same offsets
	percent bool   // the placeholders are %s, so %% means %
	tokens  []token
	edits   []edit // in the order of the text
}

// edit is a difference between the caller's text and the text that is sent.
type edit struct {
	start, end  int
	text        string
	placeholder bool
}

// readSource cuts one statement into tokens, with balanced brackets and as many placeholders as params.
func readSource(policy *config.Policy, text string, params int) (source, error) {
	if most := policy.Limits.MaxQueryLength; len(text) > most && utf8.RuneCountInString(text) > most {
		return source{}, contracts.Errorf(contracts.Denied,
			"the SQL has %d characters, and the policy's max_query_length is %d; shorten it, or pass long values in params",
			utf8.RuneCountInString(text), most)
	}
	if !utf8.ValidString(text) {
		return source{}, contracts.Errorf(contracts.Invalid, "the SQL is not valid UTF-8; write binary values as 0x... or UNHEX(?)")
	}
	text = strings.TrimPrefix(text, "\ufeff")
	s, err := lex(text, params > 0 && strings.Contains(text, "%s"), policy.Server)
	if questionMarks, _ := s.countPlaceholders(); s.percent && questionMarks > 0 {
		s, err = lex(text, false, policy.Server)
	}
	if err == nil {
		err = s.checkSingleStatement()
	}
	if err == nil {
		err = s.checkPlaceholders(params)
	}
	return s, err
}

func lex(text string, percent bool, server config.Server) (source, error) {
	l := lexer{mySQL: server.MySQL, source: source{
		text: text, upper: upperASCII(text), percent: percent, tokens: make([]token, 0, min(len(text)/3+4, 1024)),
	}}
	err := l.run()
	return l.source, err
}

// checkSingleStatement also drops trailing semicolons.
func (s *source) checkSingleStatement() error {
	for len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].key == ";" {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	if len(s.tokens) == 0 {
		return contracts.Errorf(contracts.Invalid, "the SQL is empty, or only a comment")
	}
	for _, t := range s.tokens {
		if t.key == ";" {
			return s.deny(t.start, "a second statement is not allowed; send one statement a call")
		}
	}
	return nil
}

func (s *source) checked() Checked {
	from, to := s.tokens[0].start, s.tokens[len(s.tokens)-1].end
	if len(s.edits) == 0 {
		return Checked{SQL: s.text[from:to]}
	}
	var sql strings.Builder
	var placeholders []int
	sql.Grow(to - from)
	for _, e := range s.edits {
		if e.start < from || e.end > to {
			continue
		}
		sql.WriteString(s.text[from:e.start])
		if e.placeholder {
			placeholders = append(placeholders, sql.Len()+strings.IndexByte(e.text, '?'))
		}
		sql.WriteString(e.text)
		from = e.end
	}
	sql.WriteString(s.text[from:to])
	return Checked{SQL: sql.String(), Placeholders: placeholders}
}

// replace has the text from the lexer's position to end sent as other text.
func (l *lexer) replace(end int, text string) {
	l.edits = append(l.edits, edit{start: l.pos, end: end, text: text})
}

// byteAt returns 0 past the end.
func (s *source) byteAt(i int) byte {
	if i < len(s.text) {
		return s.text[i]
	}
	return 0
}

// name returns what a name or string token spells, as the server will get it.
func (s *source) name(t token) string {
	text := s.text[t.start:t.end]
	if t.kind != tokenQuoted && t.kind != tokenString {
		return text
	}
	if s.percent {
		text = strings.ReplaceAll(text, "%%", "%")
	}
	quote := text[:1]
	if text = text[1 : len(text)-1]; strings.Contains(text, quote) {
		return strings.ReplaceAll(text, quote+quote, quote)
	}
	return text
}

// upperName is name in ASCII upper case, for comparing with the server's own vocabulary.
func (s *source) upperName(t token) string {
	if t.kind == tokenQuoted || t.kind == tokenString {
		return upperASCII(s.name(t))
	}
	return s.upper[t.start:t.end]
}

// deny returns a refusal that says where in the caller's text the cause is.
func (s *source) deny(offset int, format string, args ...any) error {
	before, rest := s.text[:offset], s.text[offset:]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	near := "the end"
	if rest != "" {
		near = fmt.Sprintf("%.30q", rest)
	}
	return contracts.Errorf(contracts.Denied, "%s (position %d: line %d, column %d, at %s)",
		fmt.Sprintf(format, args...), 1+utf8.RuneCountInString(before), line, column, near)
}

func upperASCII(text string) string {
	var upper strings.Builder
	upper.Grow(len(text))
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		upper.WriteByte(c)
	}
	return upper.String()
}
