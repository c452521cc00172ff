package masking

import (
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

type operandKind uint8

const (
	noOperand operandKind = iota
	columnOperand
	queryOperand
	literalOperand
)

// operand is a column, a subquery or a literal: one of the things that a masked column may be, or be compared with.
type operand struct {
	span
	kind   operandKind
	ref    reference // of a column
	query  span      // of a subquery
	family family    // of a literal
}

// operand reads the operand that starts at i, if there is one.
func (t *tracer) operand(i int) operand {
	if literal := t.literal(i); literal.kind != noOperand {
		return literal
	}
	switch {
	case t.isQuery(i):
		return operand{span: span{i, t.after(i)}, kind: queryOperand, query: t.inside(i)}
	case t.key(i) == "(":
		if o := t.whole(t.inside(i)); o.kind != noOperand {
			o.span = span{i, t.after(i)}
			return o
		}
	case t.isInsertedValue(i):
		if ref, end := t.reference(i + 2); t.key(end) == ")" {
			return operand{span: span{i, end + 1}, kind: columnOperand, ref: ref}
		}
	case t.isName(i):
		if ref, end := t.reference(i); t.key(end) != "(" {
			return operand{span: span{i, end}, kind: columnOperand, ref: ref}
		}
	}
	return operand{}
}

// whole returns the operand that fills a span, if there is one.
func (t *tracer) whole(s span) operand {
	if o := t.operand(s.first); o.last == s.last {
		return o
	}
	return operand{}
}

// literal reads a value that the caller knows: a literal, or one of a few functions of literals.
func (t *tracer) literal(i int) operand {
	o := operand{span: span{i, i + 1}, kind: literalOperand, family: anyFamily}
	token, next := t.token(i), t.token(i+1)
	switch {
	case token.Kind == lexer.String, token.Key == "NULL":
	case token.Kind == lexer.Number && strings.HasPrefix(t.Raw(token), "0x"):
	case token.Kind == lexer.Number, t.isAny(i, "TRUE", "FALSE"):
		o.family = number
	case t.isAny(i, "-", "+") && next.Kind == lexer.Number:
		o.last, o.family = i+2, number
	case next.Kind == lexer.String && t.isAny(i, "DATE", "TIME", "TIMESTAMP"):
		o.last, o.family = i+2, temporal
	case next.Kind == lexer.String && t.isAny(i, "X", "B", "N") && token.End == next.Start:
		o.last++
	case t.isAny(i, "_BINARY", "_UTF8", "_UTF8MB3", "_UTF8MB4", "_LATIN1", "_ASCII"):
		if o = t.literal(i + 1); o.kind != noOperand {
			o.first = i
		}
	case next.Key == "(" && t.isAny(i, "LOWER", "UPPER", "TRIM", "CONCAT", "UNHEX", "UUID_TO_BIN", "INET6_ATON"):
		o.last = t.after(i + 1)
		for _, argument := range t.split(t.inside(i + 1)) {
			if t.literal(argument.first).last != argument.last {
				return operand{}
			}
		}
	default:
		return operand{}
	}
	return o
}

// valueOf traces an operand, and returns the column whose values it has.
func (t *tracer) valueOf(o operand, sc *scope) column {
	switch o.kind {
	case columnOperand:
		return t.resolve(sc, o.ref)
	case queryOperand:
		result := t.query(o.query, sc)
		t.doubtful = t.doubtful || result.starred
		if len(result.columns) != 1 || result.unordered {
			c := result.strongest()
			t.misuse(c, "one of several columns of a subquery that is compared or computed with")
			return column{mask: c.mask, origin: c.origin}
		}
		c := result.columns[0]
		c.from = nil
		return c
	}
	return column{family: o.family}
}

// compare checks a test for equality between two values, of which either may be masked.
func (t *trace) compare(a, b column) {
	masked := stronger(a, b)
	switch {
	case masked.mask == domain.Unmasked:
		return
	case masked.mask == domain.Secret:
		t.misuse(masked, "compared")
	case a.family == computed || b.family == computed:
		t.misuse(masked, "compared with a computed value")
	case a.family != b.family && a.family != anyFamily && b.family != anyFamily:
		// The server would convert it, and so compare only a part, such as the digits that a text starts with.
		t.misuse(masked, "compared with a value of another type (put a text in quotes)")
	}
	t.compares, t.used = true, masked
}

var units = []string{"MICROSECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"}

// isUnit reports whether the word at i is a unit of INTERVAL.
func (t *tracer) isUnit(i int) bool { return t.isAny(i, units...) }
