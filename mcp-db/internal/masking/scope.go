package masking

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// source is a table in a FROM clause.
type source struct {
	alias string
	*relation
}

// scope is one SELECT, with the names that its expressions can use.
type scope struct {
	outer   *scope
	sources []*source
	outputs relation
	merged  bool // a join merges columns, by USING or NATURAL
	// exact is set in the select list and in WHERE, where a name surely means the column of a source that has it.
	// Elsewhere the servers also look at aliases, or at only some of the sources and then at an outer query.
	exact bool
}

// reference is a column's name as an expression writes it.
type reference struct {
	table, name string
	hasDatabase bool
}

// resolve returns the most strongly masked of the columns that a reference could mean.
func (t *trace) resolve(sc *scope, ref reference) column {
	var best column
	found, tableFound := false, false
	consider := func(c column) {
		if !found || c.mask > best.mask {
			best = c
		} else if c.family != best.family && best.mask == domain.Unmasked {
			best.family = computed
		}
		found = true
	}
	for ; sc != nil; sc = sc.outer {
		sure := false
		for _, s := range sc.sources {
			if ref.table != "" && !strings.EqualFold(s.alias, ref.table) {
				continue
			}
			tableFound = ref.table != ""
			listed := s.find(ref.name, consider)
			sure = sure || listed && !ref.hasDatabase && (ref.table == "" || s.alias == ref.table)
			if !listed && s.unknown != nil {
				if c := s.unknown(ref.name); c.mask != domain.Unmasked || tableFound {
					consider(c)
				}
			}
		}
		if sure && sc.exact {
			break
		}
		for _, c := range sc.outputs.columns {
			if ref.table == "" && c.answersTo(ref.name) {
				// The name could also be that of a column that is newer than its table's description.
				t.doubtful = t.doubtful || !found && t.Policy.MayMask(ref.name)
				consider(c)
			}
		}
	}
	if !found {
		t.unplaced(ref.name, !tableFound)
	}
	if !found && t.Provisional {
		best.family = anyFamily
	}
	t.used = stronger(t.used, best)
	return best
}

// find gives each column of the source that has a name to found, and reports whether there was one.
func (s *source) find(name string, found func(column)) (listed bool) {
	// _rowid is another name for a key of one integer.
	if len(s.key) == 1 && strings.EqualFold(name, "_rowid") {
		s.find(s.key[0], found)
	}
	for _, c := range s.columns {
		if c.answersTo(name) {
			c.from, c.field = s, c.name
			found(c)
			listed = true
		}
	}
	return listed
}

// unplaced notes a name that is no known column: a keyword, a slip, or a column that is newer than its description.
func (t *trace) unplaced(name string, anyTable bool) {
	// A new column is masked by its name, or by being computed from a masked one, whatever it is called.
	word := lexer.Upper(name)
	t.doubtful = t.doubtful || t.Policy.MayMask(name) || config.IsBareName(name) ||
		len(t.masked) > 0 && word != "END" && !slices.Contains(units, word)
	if anyTable {
		t.checkUnresolved(name)
		t.unresolved = append(t.unresolved, name)
	}
}

// star adds the columns of * or table.* to the scope's outputs.
func (sc *scope) star(table string) {
	out, matches := &sc.outputs, 0
	for in := sc; in != nil && matches == 0; in = in.outer {
		for _, s := range in.sources {
			if table != "" && !strings.EqualFold(s.alias, table) {
				continue
			}
			matches++
			out.unordered = out.unordered || s.unordered
			if s.unknown != nil {
				out.unknown = strongerOf(out.unknown, s.unknown)
			}
			out.columns = slices.Grow(out.columns, len(s.columns))
			for _, c := range s.columns {
				if c.from, c.field = s, c.name; !c.invisible {
					out.columns = append(out.columns, c)
				}
			}
		}
	}
	if matches == 0 && table != "" { // it may be a table whose alias was not recognised
		sc.star("")
	}
	out.starred = true
	out.unordered = out.unordered || table == "" && sc.merged || table != "" && matches != 1
}

func strongerOf(a, b func(string) column) func(string) column {
	if a == nil {
		return b
	}
	return func(name string) column { return stronger(a(name), b(name)) }
}

// hasKey reports whether the outputs identify a row of a source, so that its other columns can't tell rows apart.
func (sc *scope) hasKey(s *source) bool {
	if s == nil {
		return false
	}
	var fields []string
	for _, c := range sc.outputs.columns {
		if c.from == s && c.mask != domain.Secret {
			fields = append(fields, c.field)
		}
	}
	for _, name := range s.key {
		if !domain.HasName(fields, name) {
			return false
		}
	}
	return len(s.key) > 0
}
