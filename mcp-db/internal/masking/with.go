package masking

import (
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// cte is a member of a WITH list.
type cte struct {
	name      string
	list      *cte      // the first member of its list
	names     []string  // of its columns, if it lists them
	relation  *relation // nil until it is known
	defining  bool      // the tracer is in its definition
	usedEarly bool      // a member of its RECURSIVE list used it before it was known
	recursed  bool      // its own definition uses it
}

// learn records the columns that the CTE's query gives.
func (c *cte) learn(t *trace, result *relation) {
	if c == nil {
		return
	}
	if c.relation = result; c.names != nil {
		c.relation = t.renamed(result, c.names)
	}
}

// with traces the WITH list at the start of a span, leaves its members visible, and returns the index after it.
func (t *tracer) with(s span, outer *scope) int {
	i := s.first + 1
	recursive := t.key(i) == "RECURSIVE"
	if recursive {
		i++
	}
	var members []*cte
	var bodies, cycles []int
	for more := true; more && i < s.last; i++ {
		member := &cte{name: t.name(i)}
		if i++; t.key(i) == "(" {
			member.names, i = t.names(i), t.after(i)
		}
		if t.key(i) != "AS" || t.key(i+1) != "(" {
			break
		}
		members, bodies, i = append(members, member), append(bodies, i+1), t.after(i+1)
		member.list = members[0]
		if cycles = append(cycles, i); t.key(i) == "CYCLE" {
			i = t.find(span{i, s.last}, func(i int) bool { return t.key(i) == "RESTRICT" }) + 1
		}
		if more = t.key(i) == ","; !more {
			i--
		}
	}
	if recursive {
		t.ctes = append(t.ctes, members...)
	}
	for n, member := range members {
		t.define(member, t.inside(bodies[n]), outer)
		if t.key(cycles[n]) == "CYCLE" {
			t.misuse(member.relation.strongest(), "part of a CTE with CYCLE")
		}
		if !recursive {
			t.ctes = append(t.ctes, member)
		}
	}
	return i
}

func (t *tracer) define(member *cte, body span, outer *scope) {
	enclosing := t.inList
	member.defining, t.inList = true, member.list
	result := t.recursiveQuery(body, outer, member)
	member.defining, t.inList = false, enclosing
	first := member.relation
	member.learn(t.trace, result)
	for i, c := range member.relation.columns {
		// Its recursive part was traced with the masks of its first part, so it must not have added any.
		if member.usedEarly || member.recursed && (i >= len(first.columns) || c.mask > first.columns[i].mask) {
			t.lose(c, "in a recursive CTE, but not in the same column of its first SELECT")
		}
	}
}

// cte returns what a table's name means if it is that of a CTE, and else nil.
func (t *tracer) cte(name string) *relation {
	var found *cte
	doubt := false
	for _, c := range t.ctes {
		if strings.EqualFold(c.name, name) {
			// The servers differ in whether letter case counts, and in whether a definition sees the CTEs of an outer
			// list.
			doubt = doubt || found != nil || c.name != name || t.inList != nil && t.inList != c.list
			found = c
		}
	}
	if found == nil {
		return nil
	}
	if doubt {
		t.doubtNamesakes(name, found)
	}
	found.recursed = found.recursed || found.defining
	if found.relation == nil {
		found.usedEarly = true
		return opaque(column{})
	}
	return found.relation
}

// doubtNamesakes refuses masked columns in all else that the server could take for a CTE, and in it if there is any.
func (t *tracer) doubtNamesakes(name string, meant *cte) {
	var others []*relation
	if stored := t.stored(domain.Name{Database: t.database, Name: name}); stored.unknown == nil {
		others = append(others, stored)
	}
	for _, c := range t.ctes {
		if c != meant && c.relation != nil && strings.EqualFold(c.name, name) {
			others = append(others, c.relation)
		}
	}
	if len(others) > 0 && meant.relation != nil {
		others = append(others, meant.relation)
	}
	for _, r := range others {
		t.doubtful = true
		t.lose(r.strongest(), "reached through a name that both a CTE and something else have; rename the CTE")
	}
}
