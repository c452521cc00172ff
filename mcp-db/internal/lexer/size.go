package lexer

import "unicode/utf8"

// Size is how large a statement of a script is.
type Size struct {
	Rows   int // after the VALUES of an INSERT or REPLACE
	Length int // in characters, less the plain values of those rows
}

// Exceeds reports whether either part is larger than in most.
func (s Size) Exceeds(most Size) bool { return s.Rows > most.Rows || s.Length > most.Length }

const (
	plainTokens = 3    // the most in a plain value, as in -1 or _binary x'00'
	mostColumns = 4096 // of a table on any server
)

// measure reads ahead to the end of the statement. It keeps no tokens, which take many times the memory of their text.
func (l scanner) measure() (size Size, first Token, tokens int) {
	l.Tokens, l.brackets = nil, nil
	var rows rowCounter
	var last Token
	for t := range l.skim {
		if tokens++; tokens == 1 {
			first, last = t, t
		} else if t.Key != ";" {
			if first.Key == "INSERT" || first.Key == "REPLACE" {
				rows.add(t, last.Key, len(l.brackets), utf8.RuneCountInString(l.Text[last.End:t.End]))
			}
			last = t
		}
		if t.Key == ";" {
			break
		}
	}
	return Size{rows.rows, utf8.RuneCountInString(l.Text[first.Start:last.End]) - rows.plain}, first, tokens
}

// skim yields the tokens up to the text's end or first fault. It keeps only the last, on which the next may depend.
func (l *scanner) skim(yield func(Token) bool) {
	for l.pos < len(l.Text) {
		kept := len(l.Tokens)
		if l.edits = l.edits[:0]; l.scan() != nil {
			return
		}
		for _, t := range l.Tokens[kept:] {
			if !yield(t) {
				return
			}
			if l.Tokens = l.Tokens[:0]; t.Key != ";" {
				l.Tokens = append(l.Tokens, t)
			}
		}
	}
}

// rowCounter follows the tokens of an INSERT.
type rowCounter struct {
	rows, plain int // plain counts characters

	inList, inRow  bool
	column         int
	tokens, length int // of the value so far
}

// add takes a token, the Key of the one before, the brackets that are open after it, and the characters up to its end.
func (c *rowCounter) add(t Token, previous string, depth, length int) {
	switch {
	case c.inRow && (depth == 0 || depth == 1 && t.Key == ","):
		if c.column++; c.tokens <= plainTokens && c.column <= mostColumns {
			c.plain += c.length + length
		}
		c.inRow, c.tokens, c.length = depth > 0, 0, 0
	case c.inRow:
		c.tokens, c.length = c.tokens+1, c.length+length
	case c.inList && t.Key == "(":
		c.rows, c.plain, c.inRow, c.column = c.rows+1, c.plain+length, true, 0
	case c.inList && (t.Key == "," && previous == ")" || t.Key == "ROW" && previous != "ROW"):
		c.plain += length
	default:
		c.inList = depth == 0 && c.rows == 0 && (t.Key == "VALUES" || t.Key == "VALUE")
	}
}
