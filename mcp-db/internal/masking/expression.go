package masking

import (
	"strconv"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// list is the kind of list that an expression is an entry of.
type list uint8

const (
	noList    list = iota
	groupList      // GROUP BY or PARTITION BY
	orderList
)

// level is what the tracer knows within one pair of brackets.
type level struct {
	span
	list list
	// starts says that a condition can start at the next token: what precedes binds less tightly than a comparison.
	starts bool
	// betweens counts those whose AND is still to come. It is unsure if that AND can't be told from another.
	betweens int
	unsure   bool
}

// expression traces an expression, a list of them, or the clauses that end a query.
func (t *tracer) expression(s span, sc *scope) {
	t.walk(level{span: s, starts: true}, sc)
}

func (t *tracer) walk(l level, sc *scope) {
	defer func(exact bool) { sc.exact = exact }(sc.exact)
	for i := l.first; i < l.last; {
		if l.list != noList && t.isAny(i-1, "BY", ",") {
			sc.exact = false
			t.position(i, l.list, sc)
		}
		if o := t.operand(i); o.kind != noOperand && o.last <= l.last && !t.namesNoColumn(i) {
			i, l.starts = t.use(o, &l, sc), false
			continue
		}
		i = t.other(i, &l, sc)
	}
}

// namesNoColumn reports whether the word at i is an alias, a type, a window or a clause, by the words around it.
func (t *tracer) namesNoColumn(i int) bool {
	return t.token(i).IsName() && (t.isAny(i-1, "AS", "COLLATE", "OVER") || t.startsClause(i))
}

// other moves past a token that is no operand, with the brackets that belong to it.
func (t *tracer) other(i int, l *level, sc *scope) int {
	key, started := t.key(i), l.starts
	l.starts = false
	switch key {
	case "(", "{":
		t.expression(t.inside(i), sc)
		return t.after(i)
	case "SELECT", "TABLE": // a query where none was expected
		t.misuse(t.query(span{i, l.last}, sc).strongest(), "used in some other way")
		return l.last
	case "BETWEEN":
		l.betweens++
	case "CASE", "INTERVAL", ":=":
		l.unsure = l.unsure || l.betweens > 0 && (key != "INTERVAL" || !t.isUnit(t.literal(i+1).last))
	case "AND":
		l.starts, l.betweens = l.betweens == 0 && !l.unsure, max(l.betweens-1, 0)
	case "NOT":
		l.starts = started
	case "OR", "XOR", "&&", ",", "ON", "WHEN", "THEN", "ELSE", "WHERE":
		l.starts = true
	case "BY":
		if l.starts, l.list = true, groupList; t.key(i-1) == "ORDER" {
			l.list = orderList
		}
	case "HAVING", "WINDOW", "LIMIT":
		l.starts, l.list = true, noList
	case "PROCEDURE":
		t.byPlace(&sc.outputs)
		t.misuse(sc.outputs.strongest(), "given to a procedure")
	}
	if _, end := t.reference(i); t.token(i).IsName() && end < l.last && t.key(end) == "(" && !l.starts {
		return t.call(i, end, sc)
	}
	return i + 1
}

// call traces the name at i and the brackets that open after it, and returns the index after those.
func (t *tracer) call(i, open int, sc *scope) int {
	arguments, builtIn := t.inside(open), t.key(i)
	if t.key(i-1) == "." || open > i+1 {
		builtIn = ""
	}
	switch {
	case builtIn == "EXISTS" && t.isQuery(open):
		t.query(arguments, sc)
	case builtIn == "COUNT" && t.key(arguments.first) == "DISTINCT":
		for _, argument := range t.split(span{arguments.first + 1, arguments.last}) {
			if c := t.value(argument, sc); c.mask == domain.Secret {
				t.misuse(c, "compared, by COUNT(DISTINCT ...)")
			}
		}
	case builtIn == "COUNT", builtIn == "ISNULL":
		if t.key(arguments.first) == "ALL" {
			arguments.first++
		}
		t.value(arguments, sc)
	case t.isQuery(open):
		return open
	case builtIn == "POSITION": // whose IN is no test for equality
		t.walk(level{span: arguments}, sc)
	default:
		// The server prints the name of a stored function in quotes, and that of a built-in one bare.
		if t.isName(i) && (!t.printed || t.token(i).Kind == lexer.Quoted) {
			name, _ := t.objectName(i)
			t.routine(name, t.printed)
		}
		t.expression(arguments, sc)
	}
	return t.after(open)
}

// value traces an expression that may be a masked column as it is, and returns that column.
func (t *tracer) value(s span, sc *scope) column {
	if o := t.whole(s); o.kind != noOperand {
		return t.valueOf(o, sc)
	}
	t.expression(s, sc)
	return column{}
}

// use traces an operand with the test that it starts, if that is one that a masked column may take part in.
// It returns the index after all that it has traced.
func (t *tracer) use(o operand, l *level, sc *scope) int {
	c, next := t.valueOf(o, sc), o.last
	if l.starts && next < l.last {
		if t.key(next) == "IS" && (t.key(next+1) == "NULL" || t.key(next+1) == "NOT" && t.key(next+2) == "NULL") {
			return next
		}
		if others, end := t.equality(next); others != nil && t.endsCondition(end, l) {
			for _, other := range others {
				value := t.valueOf(other, sc)
				t.compare(c, value)
				t.refuseMarker(c, other)
				t.refuseMarker(value, o)
			}
			return end
		}
	}
	endsEntry := next == l.last || t.isAny(next, ",", "WITH") || t.startsClause(next)
	switch {
	case l.list == groupList && t.isAny(o.first-1, "BY", ",") && endsEntry && c.mask == domain.Personal:
	case l.list == groupList:
		t.misuse(c, "used to group rows")
	case l.list == orderList:
		t.misuse(c, "used to order rows")
	default:
		t.misuse(c, "part of an expression or a condition")
	}
	return next
}

// equality reads = or <> and an operand, or IN and a subquery or a list of operands. It returns the index after them.
func (t *tracer) equality(i int) (operands []operand, end int) {
	if t.isAny(i, "=", "<=>", "<>", "!=") {
		if o := t.operand(i + 1); o.kind != noOperand {
			return []operand{o}, o.last
		}
		return nil, 0
	}
	if t.key(i) == "NOT" {
		i++
	}
	if t.key(i) != "IN" || t.key(i+1) != "(" {
		return nil, 0
	}
	if t.isQuery(i + 1) {
		return []operand{t.operand(i + 1)}, t.after(i + 1)
	}
	for _, entry := range t.split(t.inside(i + 1)) {
		o := t.whole(entry)
		// The server compares all the entries in one type, which each of them has a say in.
		if o.kind == noOperand || o.kind != literalOperand && entry != t.inside(i+1) {
			return nil, 0
		}
		operands = append(operands, o)
	}
	return operands, t.after(i + 1)
}

// endsCondition reports whether what follows at i binds less tightly than a comparison.
func (t *tracer) endsCondition(i int, l *level) bool {
	return i == l.last || i < l.last && (t.startsClause(i) || t.isAny(i, "AND", "OR", "XOR", "&&", ",", "WHEN", "THEN",
		"ELSE", "END", "ASC", "DESC", "ON", "LEFT", "RIGHT", "INNER", "CROSS", "NATURAL", "WITH"))
}

// refuseMarker refuses a comparison of a masked column with what a reply showed in its place, which no row would match.
func (t *tracer) refuseMarker(c column, other operand) {
	for i := other.first; c.mask != domain.Unmasked && other.kind == literalOperand && i < other.last; i++ {
		if IsMarker(t.name(i)) {
			t.misuse(c, "compared with a marker, which is not its value (find the row by its key)")
		}
	}
}

// position checks an entry of ORDER BY or GROUP BY at i, if it is the number of a column of the result.
// The servers take it for one through any brackets and signs.
func (t *tracer) position(i int, kind list, sc *scope) {
	for t.isAny(i, "(", "+", "-", "{") || t.key(i-1) == "{" {
		i++
	}
	place, err := strconv.Atoi(t.name(i))
	if t.key(i) == "TRUE" {
		place = 1
	} else if err != nil || t.token(i).Kind != lexer.Number {
		return
	}
	for i++; t.isAny(i, ")", "}"); {
		i++
	}
	if !t.byPlace(&sc.outputs) || place < 1 || place > len(sc.outputs.columns) || t.isAny(i, "*", "/", "+", "-", "=") {
		return
	}
	if c := sc.outputs.columns[place-1]; kind == orderList || t.isAny(i, "ASC", "DESC") {
		t.misuse(c, "used to order rows")
	} else if c.mask == domain.Secret {
		t.misuse(c, "used to group rows")
	}
}
