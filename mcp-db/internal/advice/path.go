package advice

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// path is a way to find the rows of one table.
type path struct {
	rows         float64 // that it reads each time
	expectedRows float64 // what an optimizer takes that to be, if more
	terms        []*term // that its index serves
	scans        bool
	direct       bool // it needs no jump from an index to the rows
	later        bool // its table is not the first of the join
	sorted       bool // the rows come in the order that the query wants
}

func (v view) indexesOf(s *step) (indexes [][]domain.IndexPart) {
	for _, existing := range s.table.Indexes {
		if existing.Type == "BTREE" {
			indexes = append(indexes, existing.Parts)
		}
	}
	for _, added := range v.added {
		if added.table.ID() == s.table.ID() {
			indexes = append(indexes, added.parts)
		}
	}
	return indexes
}

func (v view) cheapest(s *step, earlier join) path {
	return slices.MinFunc(v.pathsTo(s, earlier), func(a, b path) int {
		return cmp.Compare(v.effort(a), v.effort(b))
	})
}

// pathsTo lists the ways to a step's rows.
func (v view) pathsTo(s *step, earlier join) []path {
	if s.table == nil {
		return []path{s.plannedPath(earlier)}
	}
	paths := []path{{rows: s.size, direct: true, scans: true}}
	for _, parts := range v.indexesOf(s) {
		if p := s.pathBy(parts, earlier); !p.scans || p.sorted {
			paths = append(paths, p)
		}
	}
	// The server may have found a use for an index in a term that is not understood here.
	if slices.Contains([]string{"const", "range", "index_merge", "fulltext"}, s.Access) {
		paths = append(paths, s.plannedPath(earlier))
	}
	return paths
}

// plannedPath is the way that the plan takes.
func (s *step) plannedPath(earlier join) path {
	if s.table != nil && s.scansTable() {
		return path{rows: s.size, direct: true, scans: true}
	}
	if s.table != nil {
		i := slices.IndexFunc(s.table.Indexes, func(index domain.Index) bool { return index.Name == s.Key })
		if i >= 0 {
			if p := s.pathBy(s.table.Indexes[i].Parts, earlier); !p.scans || s.Access == "index" {
				return p
			}
		}
	}
	return path{rows: max(float64(s.rows()), 1), direct: true}
}

func (s *step) pathBy(parts []domain.IndexPart, earlier join) path {
	used, equals := s.served(parts, earlier)
	p := path{rows: s.size, terms: used, scans: len(used) == 0, later: len(earlier) > 0}
	for _, t := range used {
		p.rows *= t.share
	}
	p.rows = max(p.rows, 1)
	// For a lookup by another table's value, an optimizer has only the index's averages, blind to a rare constant.
	if i := slices.IndexFunc(used, func(t *term) bool { return len(t.columns) > 1 }); i >= 0 {
		p.expectedRows = s.size * used[i].share / float64(len(used))
	}
	key := s.primaryKey()
	p.direct = slices.Equal(parts, key) || s.isCoveredBy(slices.Concat(parts, key))
	// InnoDB's entries end with the primary key.
	p.sorted = !p.later && givesOrder(slices.Concat(parts[equals:], key), s.wantedOrder())
	return p
}

// served returns the terms that an index narrows a step by, and how many of its parts they fix to one value.
func (s *step) served(parts []domain.IndexPart, earlier join) (used []*term, equals int) {
	usable, joined := s.usableConditions(earlier), false
	for n, part := range parts {
		i := slices.IndexFunc(usable, func(c condition) bool { return strings.EqualFold(c.name, part.Column) })
		// A lookup for each row of another table takes equal values only.
		if i < 0 || joined && usable[i].comparison > isNull {
			break
		}
		joined = joined || usable[i].joins()
		used = append(used, usable[i].term)
		if usable[i].comparison <= isNull && equals == n {
			equals++
		}
		if usable[i].comparison == inRange {
			break
		}
	}
	return used, equals
}

func (s *step) primaryKey() []domain.IndexPart {
	if len(s.table.Indexes) > 0 && s.table.Indexes[0].Name == "PRIMARY" && strings.EqualFold(s.table.Engine, "InnoDB") {
		return s.table.Indexes[0].Parts
	}
	return nil
}

// isCoveredBy reports whether the query needs no column of the step's table beyond these.
func (s *step) isCoveredBy(parts []domain.IndexPart) bool {
	return !slices.ContainsFunc(s.block.columns, func(c column) bool {
		return c.alias == s.Alias && !slices.ContainsFunc(parts, func(part domain.IndexPart) bool {
			return part.Prefix == 0 && strings.EqualFold(part.Column, c.name)
		})
	})
}

// givesOrder reports whether an index, read either way, has its entries in an order.
func givesOrder(parts, order []domain.IndexPart) bool {
	if len(order) == 0 || len(parts) < len(order) {
		return false
	}
	for n, wanted := range order {
		if parts[n].Column != wanted.Column || (parts[n].Descending != parts[0].Descending) != wanted.Descending {
			return false
		}
	}
	return true
}
