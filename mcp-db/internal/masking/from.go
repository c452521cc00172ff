package masking

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
)

// tables adds the tables of a FROM clause to a scope. It returns all else that the clause holds, such as the conditions
// of joins, to be traced as expressions once every name is known.
func (t *tracer) tables(s span, sc *scope) (rest []span) {
	var using []string
	natural := false
	for i := s.first; i < s.last && !t.tooLarge(sc); i++ {
		switch {
		case t.key(i) == "{": // { OJ a LEFT JOIN b ON ... }
			rest, i = append(rest, t.tables(span{i + 2, t.partner[i]}, sc)...), t.after(i)
		case t.key(i) == "(" && !t.isQuery(i):
			rest, i = append(rest, t.tables(t.inside(i), sc)...), t.after(i)
		default:
			i = t.addSource(i, sc)
		}
		for start := i; ; i = t.after(i) {
			natural = natural || t.key(i) == "NATURAL"
			isList := t.key(i) == "(" && (t.key(i-1) == "USING" || t.endsHint(i-1))
			if ends := i >= s.last || t.leadsToTable(i); ends || isList {
				rest, start = append(rest, span{start, min(i, s.last)}), t.after(i)
				if ends {
					break
				}
			}
			if isList && t.key(i-1) == "USING" {
				using = append(using, t.names(i)...)
			} else if isList && len(sc.sources) > 0 {
				t.checkHint(sc.sources[len(sc.sources)-1], t.names(i))
			}
		}
	}
	t.joinByName(sc, using, natural)
	return rest
}

func (t *tracer) leadsToTable(i int) bool {
	return t.isAny(i, ",", "STRAIGHT_JOIN") || t.key(i) == "JOIN" && t.key(i-1) != "FOR"
}

// endsHint reports whether the list of an index hint follows the token at i.
func (t *tracer) endsHint(i int) bool {
	return t.isAny(i, "INDEX", "KEY") || t.key(i) == "JOIN" && t.key(i-1) == "FOR" ||
		t.key(i) == "BY" && t.key(i-2) == "FOR"
}

// addSource adds the table, subquery or table function at i to a scope, and returns the index after its alias.
func (t *tracer) addSource(i int, sc *scope) int {
	s, start := &source{}, i
	var stored domain.Name
	switch {
	case t.key(i) == "DUAL":
		return i + 1
	case t.key(i) == "(":
		s.relation, i = t.query(t.inside(i), sc.outer), t.after(i)
	case t.key(i) == "LATERAL" && t.key(i+1) == "(":
		s.relation, i = t.query(t.inside(i+1), sc), t.after(i+1)
	case t.key(i) == "JSON_TABLE" && t.key(i+1) == "(":
		document := t.inside(i + 1)
		document.last = t.find(document, func(i int) bool { return t.key(i) == "," })
		s.relation, i = opaque(t.computing(func() { t.expression(document, sc) })), t.after(i+1)
	default:
		if t.key(i) == "." {
			i++
		}
		name, end := t.objectName(i)
		if end == i+1 {
			s.relation = t.cte(name.Name)
		}
		if s.relation == nil {
			s.relation, stored = t.stored(name), name
		}
		s.alias, i = name.Name, end
	}
	if sc.sources = append(sc.sources, s); t.sources != nil {
		*t.sources = append(*t.sources, s)
	}
	end := t.alias(i, s, sc)
	if stored.Name != "" && stored != t.target {
		t.addHints(s, span{start, end}, sc)
	}
	return end
}

// alias reads what may follow a table up to its alias and the list of its columns, and returns the index after that.
func (t *tracer) alias(i int, s *source, sc *scope) int {
	if t.key(i) == "PARTITION" {
		i = t.after(i + 1)
	}
	if t.key(i) == "FOR" && t.key(i+1) == "SYSTEM_TIME" {
		end := t.endOfPeriod(i + 2)
		t.expression(span{i + 2, end}, sc)
		i = end
	}
	if t.isAny(i, "AS", "=") {
		i++
	}
	if !t.isName(i) || t.startsClause(i) {
		return i
	}
	if s.alias = t.name(i); t.key(i+1) != "(" {
		return i + 1
	}
	s.relation = t.renamed(s.relation, t.names(i+1))
	return t.after(i + 1)
}

// endOfPeriod returns the index after the period of FOR SYSTEM_TIME, which starts at i: where a name follows a value.
func (t *tracer) endOfPeriod(i int) int {
	for start := i; i < len(t.Tokens); i = t.after(i) {
		afterValue := t.isAny(i-1, ")", "ALL", "") || t.isUnit(i-1)
		isAlias := i > start && (t.key(i) == "AS" || afterValue && t.isName(i) && !t.isUnit(i))
		if isAlias || t.leadsToTable(i) || t.startsClause(i) || t.isSetOperator(i) ||
			t.isAny(i, ")", "}", "ON", "USING", "NATURAL", "USE", "IGNORE", "FORCE") {
			break
		}
	}
	return i
}

// joinByName checks the comparisons that USING and NATURAL make. It takes them to be between any of the scope's tables.
func (t *tracer) joinByName(sc *scope, using []string, natural bool) {
	if using == nil && !natural {
		return
	}
	sc.merged, t.doubtful = true, t.doubtful || natural
	for _, name := range using {
		listed := false
		for _, s := range sc.sources {
			listed = s.find(name, func(column) {}) || listed
		}
		t.doubtful = t.doubtful || !listed
	}
	for _, s := range sc.sources {
		for _, c := range s.columns {
			if c.mask == domain.Unmasked || !natural && !slices.ContainsFunc(using, c.answersTo) {
				continue
			}
			for _, other := range sc.sources {
				if other != s {
					t.joinColumn(c, other)
				}
			}
		}
	}
}

func (t *tracer) joinColumn(c column, other *source) {
	if other.unknown != nil {
		t.compare(c, other.unknown(c.name))
	}
	for _, namesake := range other.columns {
		// A column whose name the server makes up can have any name.
		if c.answersTo(namesake.name) || namesake.name == "" {
			t.compare(c, namesake)
		}
	}
}
