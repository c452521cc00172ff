// Package params decides what a parameter means where its JSON does not say.
//
// Replies give binary values as "0x...", and agents pass them back. The same string can also be what a text column
// holds, so only the place where the statement uses it can tell. Likewise 1.1 may be the FLOAT that a reply showed so,
// which the server takes for 1.10000002.
package params

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// Meaning is how a statement uses a parameter.
type Meaning int

// The meanings.
const (
	Text    Meaning = iota
	Bytes           // it meets a binary column
	Digits          // the statement converts from or to hexadecimal itself, without the 0x
	Unclear         // it may meet bytes or text
)

// Use is the meaning of one placeholder.
type Use struct {
	Meaning
	Column *domain.Column // for Bytes, if it meets one column
	Stored bool           // it is assigned to that column, and not compared with it
	// MayMeetID says that it may meet a binary column as it is, though it is not known which.
	MayMeetID bool
	// MeetsFloat says that it is compared with FLOAT columns, and that nothing is computed on the way.
	// MayMeetInteger says that it may be meant for an integer beside them, as in (score, id) > (?, ?).
	MeetsFloat, MayMeetInteger bool
}

// Uses returns the use of each placeholder of a script. The tables are those that it names and that exist.
// Quoted is a binary column, if any, that the script itself compares with a string such as '0x00ff'.
func Uses(script []lexer.Source, tables []*domain.Table) (uses []Use, quoted *domain.Column) {
	hasBinary := func(t *domain.Table) bool { return slices.ContainsFunc(t.Columns, isBinary) }
	mayMeetBytes := slices.ContainsFunc(tables, hasBinary) || slices.ContainsFunc(script, func(s lexer.Source) bool {
		return slices.ContainsFunc(s.Tokens, func(t lexer.Token) bool { return makesBytes[t.Key] })
	})
	for _, statement := range script {
		r := reader{Cursor: lexer.Cursor{Source: statement}, columns: newColumns(&statement, tables)}
		r.mayMeetBytes, r.uses, r.quoted = mayMeetBytes, uses, quoted
		r.readInsertedRows()
		for !r.AtEnd() {
			r.readList(nil, "")
			r.Next()
		}
		uses, quoted = r.uses, r.quoted
	}
	return uses, quoted
}

// term is what one comparison, assignment or entry of a list holds, apart from the terms inside it.
type term struct {
	placeholders []int // indexes into reader.uses
	binary       []*domain.Column
	others       []domain.Kind // of the columns that are not binary
	compares     bool          // it has a comparison or an assignment
	unknown      bool          // it has a name or variable whose type is not known
	bytesMade    bool          // it calls one of makesBytes
	hex          bool          // it calls HEX
	prefixed     bool          // it has the string '0x'
	quotesBytes  bool          // it has a string such as '0x00ff'
	stores       bool          // it is an assignment, or a value of an inserted row
	computes     bool          // it has arithmetic, or a function that may turn a value into something else
}

func (t *term) absorb(inner term) {
	t.placeholders, t.binary = append(t.placeholders, inner.placeholders...), append(t.binary, inner.binary...)
	t.others = append(t.others, inner.others...)
	t.unknown, t.bytesMade = t.unknown || inner.unknown, t.bytesMade || inner.bytesMade
	t.hex, t.prefixed, t.computes = t.hex || inner.hex, t.prefixed || inner.prefixed, t.computes || inner.computes
	t.quotesBytes = t.quotesBytes || inner.quotesBytes
}

func (t *term) add(column *domain.Column) {
	switch {
	case column == nil:
		t.unknown = true
	case column.Type.Kind == domain.Binary:
		t.binary = append(t.binary, column)
	default:
		t.others = append(t.others, column.Type.Kind)
	}
}

// use is the meaning of the term's placeholders, in a statement that may have bytes elsewhere.
func (t *term) use(mayMeetBytes bool) Use {
	has := func(kind domain.Kind) bool { return slices.Contains(t.others, kind) }
	use := t.useOfHex(mayMeetBytes)
	use.MeetsFloat = has(domain.Float) && !has(domain.Double) && !has(domain.Decimal) &&
		t.compares && !t.stores && !t.unknown && !t.computes
	use.MayMeetInteger = has(domain.Integer) || has(domain.Bit)
	return use
}

func (t *term) useOfHex(mayMeetBytes bool) Use {
	text, direct := slices.ContainsFunc(t.others, holdsText), !t.unknown && !t.computes
	switch {
	case t.hex && t.prefixed:
		return Use{Meaning: Text}
	case t.hex:
		return Use{Meaning: Digits}
	case len(t.binary) == 1 && !text && direct:
		return Use{Meaning: Bytes, Column: t.binary[0], Stored: t.stores}
	case len(t.binary) > 1 && !text && direct:
		return Use{Meaning: Bytes, MayMeetID: true}
	case !mayMeetBytes, text && len(t.binary) == 0 && !t.unknown && !t.bytesMade:
		return Use{Meaning: Text}
	}
	return Use{Meaning: Unclear, MayMeetID: !t.computes && (t.unknown || len(t.binary) > 0)}
}

func holdsText(kind domain.Kind) bool {
	return slices.Contains([]domain.Kind{domain.Text, domain.JSON, domain.Enum, domain.Set}, kind)
}
