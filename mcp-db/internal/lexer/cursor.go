package lexer

import "slices"

// Cursor moves through the tokens of a Source.
type Cursor struct {
	Source
	Pos int // the index of the next token
}

// Read returns a cursor at the start of text that the server printed.
func Read(printed string) *Cursor { return &Cursor{Source: Printed(printed)} }

// Peek returns the token n ahead; n may be negative. Outside the text its Kind is End.
func (c *Cursor) Peek(n int) Token {
	if i := c.Pos + n; 0 <= i && i < len(c.Tokens) {
		return c.Tokens[i]
	}
	return Token{Start: len(c.Text), End: len(c.Text)}
}

// Next moves past a token and returns it.
func (c *Cursor) Next() Token {
	t := c.Peek(0)
	c.Pos = min(c.Pos+1, len(c.Tokens))
	return t
}

// AtEnd reports whether no token is left.
func (c *Cursor) AtEnd() bool { return c.Pos >= len(c.Tokens) }

// At reports whether the next tokens are these upper-case words or symbols.
func (c *Cursor) At(keys ...string) bool {
	for i, key := range keys {
		if c.Peek(i).Key != key {
			return false
		}
	}
	return true
}

// Accept moves past the words or symbols if they come next.
func (c *Cursor) Accept(keys ...string) bool {
	found := c.At(keys...)
	if found {
		c.Pos += len(keys)
	}
	return found
}

// AcceptAny moves past one of the words or symbols if it comes next.
func (c *Cursor) AcceptAny(keys ...string) bool {
	found := slices.Contains(keys, c.Peek(0).Key)
	if found {
		c.Pos++
	}
	return found
}

// Find moves past the next place where the words or symbols follow each other, or else to the end.
func (c *Cursor) Find(keys ...string) bool {
	for ; !c.AtEnd(); c.Pos++ {
		if c.Accept(keys...) {
			return true
		}
	}
	return false
}

// Skip moves past one token, or past a pair of brackets with all that they hold.
func (c *Cursor) Skip() {
	for depth := 0; !c.AtEnd(); {
		switch c.Next().Key {
		case "(", "{":
			depth++
		case ")", "}":
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// Names moves past names with a separator between them, as in a.b.c or a, b, c, and returns what they spell.
func (c *Cursor) Names(separator string) []string {
	var names []string
	for c.Peek(0).IsName() {
		names = append(names, c.Name(c.Next()))
		if !c.Peek(1).IsName() || !c.Accept(separator) {
			break
		}
	}
	return names
}
