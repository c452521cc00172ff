package masking

import (
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// query traces a whole query, and returns its result.
func (t *tracer) query(s span, outer *scope) *relation {
	return t.recursiveQuery(s, outer, nil)
}

// recursiveQuery tells the CTE that the query defines, if any, of its columns as soon as its first part has given them.
func (t *tracer) recursiveQuery(s span, outer *scope, defines *cte) *relation {
	defer func(visible int) { t.ctes = t.ctes[:visible] }(len(t.ctes))
	if t.key(s.first) == "WITH" {
		s.first = t.with(s, outer)
	}
	var result *relation
	for distinct := false; ; {
		end := t.find(s, t.isSetOperator)
		part := span{s.first, end}
		if end == s.last && (result != nil || t.key(s.first) == "(") {
			part.last = t.find(part, func(i int) bool { return t.startsClause(i) && t.isAny(i, "ORDER", "LIMIT") })
		}
		if next := t.term(part, outer); result == nil {
			result = next
			defines.learn(t.trace, result)
		} else {
			result = t.combine(result, next, distinct)
		}
		if end == s.last {
			// Names here are left unresolved, as they could mean columns of the result or of the tables.
			t.expression(span{part.last, end}, &scope{outputs: unnamed(result)})
			return result
		}
		distinct = t.key(end) != "UNION" || t.key(end+1) != "ALL"
		if s.first = end + 1; t.isAny(s.first, "ALL", "DISTINCT") {
			s.first++
		}
	}
}

// unnamed returns a relation whose columns can be found only by their places.
func unnamed(r *relation) relation {
	result := relation{unordered: r.unordered, starred: r.starred, columns: make([]column, len(r.columns))}
	for i, c := range r.columns {
		result.columns[i] = column{mask: c.mask, origin: c.origin}
	}
	return result
}

// term traces one side of a UNION.
func (t *tracer) term(s span, outer *scope) *relation {
	sc := &scope{outer: outer}
	switch t.key(s.first) {
	case "SELECT":
		t.selection(span{s.first + 1, s.last}, sc)
	case "(":
		result := t.query(t.inside(s.first), outer)
		t.expression(span{t.after(s.first), s.last}, &scope{outputs: unnamed(result)})
		return result
	case "TABLE":
		rest := t.addSource(s.first+1, sc)
		sc.star("")
		t.used = stronger(t.used, sc.outputs.strongest())
		t.expression(span{rest, s.last}, sc)
	default: // VALUES
		return opaque(t.computing(func() { t.expression(s, sc) }))
	}
	return &sc.outputs
}

// opaque is a relation whose columns are not known, and are all like one.
func opaque(like column) *relation {
	r := &relation{unordered: true, unknown: func(string) column { return like }}
	if like.mask != domain.Unmasked {
		r.columns = []column{like}
	}
	return r
}

// combine returns the result of UNION, EXCEPT or INTERSECT. One that is distinct compares the rows.
func (t *tracer) combine(left, right *relation, distinct bool) *relation {
	leftKnown, rightKnown := t.byPlace(left), t.byPlace(right)
	if !leftKnown || !rightKnown || len(left.columns) != len(right.columns) {
		c := stronger(left.strongest(), right.strongest())
		t.misuse(c, "combined with columns that can't be matched by their places; list as many on each side")
		return opaque(c)
	}
	result := &relation{}
	for i, a := range left.columns {
		b := right.columns[i]
		c := stronger(a, b)
		switch {
		case a.null:
			c = b
		case b.null:
		case a.mask != b.mask || a.family != b.family && c.mask != domain.Unmasked:
			t.misuse(c, "combined in one column with values that are not masked alike")
		case a.family != b.family:
			c.family = computed
		}
		if distinct && c.mask == domain.Secret {
			t.misuse(c, "compared, to find equal rows; use UNION ALL")
		}
		if c.name, c.from = a.name, nil; a.place != b.place {
			c.place = nil
		}
		result.columns = append(result.columns, c)
		if c.name == "" && !t.printed {
			t.misuse(c, "in a column that has no name; give it one with AS, in the first SELECT")
		}
	}
	t.note(result.columns...)
	return result
}

// startsClause reports whether a clause that follows FROM starts at i.
func (t *tracer) startsClause(i int) bool {
	switch t.key(i) {
	case "WHERE", "HAVING", "LIMIT", "FETCH", "PROCEDURE":
		return true
	case "GROUP", "ORDER":
		return t.key(i+1) == "BY" && t.key(i-1) != "FOR" // USE INDEX FOR ORDER BY
	case "WINDOW":
		return t.key(i+2) == "AS" && t.key(i+3) == "("
	case "OFFSET":
		return t.isAny(i+2, "ROW", "ROWS")
	}
	return false
}

func (t *tracer) startsFrom(i int) bool {
	ofNthValue := t.isAny(i+1, "FIRST", "LAST") && (t.key(i+2) == "OVER" || t.key(i+3) == "NULLS")
	return t.key(i) == "FROM" && !ofNthValue
}

// selection traces what follows SELECT.
func (t *tracer) selection(s span, sc *scope) {
	distinct := false
	for ; t.isSelectOption(s.first); s.first++ {
		distinct = distinct || t.isAny(s.first, "DISTINCT", "DISTINCTROW")
	}
	clauses := t.find(s, t.startsClause)
	from := t.find(span{s.first, clauses}, t.startsFrom)
	joins := t.tables(span{from + 1, clauses}, sc)

	// An expression can use any alias, so the columns that pass as they are come first.
	sc.exact = true
	expressions := map[int]span{}
	for _, item := range t.split(span{s.first, from}) {
		if rest := t.item(item, sc); rest.first < rest.last {
			expressions[len(sc.outputs.columns)-1] = rest
		}
		if t.tooLarge(sc) {
			sc.outputs.columns = nil
			return
		}
	}
	for i := range sc.outputs.columns {
		if rest, found := expressions[i]; found {
			c := t.computing(func() { t.expression(rest, sc) })
			sc.outputs.columns[i].mask, sc.outputs.columns[i].origin = c.mask, c.origin
		}
	}
	t.note(sc.outputs.columns...)
	t.used = stronger(t.used, sc.outputs.strongest())
	for _, c := range sc.outputs.columns {
		if distinct && c.mask == domain.Secret && !sc.hasKey(c.from) {
			t.misuse(c, "compared, by DISTINCT; leave it out, or select its table's key too")
		}
	}
	if t.key(clauses) == "WHERE" && clauses < s.last {
		where := span{clauses + 1, t.find(span{clauses + 1, s.last}, t.startsClause)}
		t.expression(where, sc)
		clauses = where.last
	}
	sc.exact = false
	for _, condition := range append(joins, span{clauses, s.last}) {
		t.expression(condition, sc)
	}
}

func (t *tracer) isSelectOption(i int) bool {
	return t.isAny(i, "ALL", "DISTINCT", "DISTINCTROW", "HIGH_PRIORITY", "STRAIGHT_JOIN", "SQL_SMALL_RESULT",
		"SQL_BIG_RESULT", "SQL_BUFFER_RESULT", "SQL_CACHE", "SQL_NO_CACHE", "SQL_CALC_FOUND_ROWS")
}

// item adds an entry of a select list to the scope's outputs. If it computes a value, it returns the expression.
func (t *tracer) item(s span, sc *scope) (expression span) {
	if last := s.last - 1; t.key(last) == "*" {
		table := ""
		if t.key(last-1) == "." {
			table = t.name(last - 2)
		}
		sc.star(table)
		return span{}
	}
	value, alias, hasAlias := t.cutAlias(s)
	var c column
	if o := t.whole(value); o.kind == columnOperand || o.kind == queryOperand {
		if worked := t.computing(func() { c = t.valueOf(o, sc) }); worked.mask != domain.Unmasked {
			c = worked
		}
		c.name, c.invisible = o.ref.name, false
	} else {
		c.null, expression = value.last == value.first+1 && t.key(value.first) == "NULL", value
	}
	if hasAlias {
		c.name = alias
	}
	if c.name == "" && !t.printed {
		t.misuse(c, "in a column that has no plain name; give it one with AS")
	}
	sc.outputs.columns = append(sc.outputs.columns, c)
	return expression
}

// cutAlias parts an entry of a select list from its alias, which is empty if the server would change it.
// Where it is not sure that the last word is an alias, that stays a part of the value.
func (t *tracer) cutAlias(s span) (value span, alias string, found bool) {
	const longestName = 64
	last := s.last - 1
	if last <= s.first || !t.isName(last) && t.token(last).Kind != lexer.String || t.literal(s.first).last == s.last {
		return s, "", false
	}
	switch before := t.token(last - 1); {
	case before.Key == "AS":
		value = span{s.first, last - 1}
	case before.Kind == lexer.Symbol && before.Key != ")", before.Kind == lexer.Variable, t.key(last) == "END":
		return s, "", false
	case before.Kind == lexer.Word && (last-1 > s.first || !t.isName(last-1)) && !t.isAny(last-1, "NULL", "END"):
		return s, "", false
	default:
		value = span{s.first, last}
	}
	alias = t.name(last)
	changes := func(r rune) bool { return r == '\\' || r < ' ' || r == 0x7f || r > 0xffff }
	if len(alias) > longestName || alias != strings.TrimSpace(alias) || strings.ContainsFunc(alias, changes) {
		alias = ""
	}
	return value, alias, true
}
