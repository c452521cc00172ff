package advice

import (
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

const (
	maxIndexColumns = 5
	// commonShare is the share of rows above which a filter is not worth a column of an index.
	commonShare = 0.6
	// prefixLength keeps maxIndexColumns long strings within the smallest limit on a key, which is 1,000 bytes.
	prefixLength = 48
)

// index is one that would serve a step.
type index struct {
	table  *domain.Table
	parts  []domain.IndexPart
	equals int // how many leading parts are compared for equality, and so may come in any order
	// before and after are the costs of its join. They are zero unless they come from the data.
	before, after cost
}

func (i index) String() string {
	return i.table.Name + " (" + strings.Join(i.definition(nil).PartNames(), ", ") + ")"
}

// candidates are the indexes that could serve a step: as the first table of its join, after the tables that are
// before it now, or after any one other table.
func (s *step) candidates() (indexes []index) {
	if s.table == nil {
		return nil
	}
	indexes = []index{s.indexFor(nil, s.wantedOrder() != nil), s.indexFor(nil, false), s.indexFor(s.before(), false)}
	for _, other := range s.join {
		if other != s {
			indexes = append(indexes, s.indexFor(join{other}, false))
		}
	}
	indexes = slices.CompactFunc(indexes, func(a, b index) bool { return slices.Equal(a.parts, b.parts) })
	return slices.DeleteFunc(indexes, func(i index) bool { return len(i.parts) == 0 || i.exists() })
}

// indexesToMerge serves an OR between columns, which needs an index for every one of them.
func (s *step) indexesToMerge() (indexes []index) {
	for _, c := range s.conditions() {
		if i := (index{table: s.table}); c.choice {
			if s.obstacle(c) != "" || !i.add(domain.IndexPart{Column: c.name}) ||
				c.term.share*truePrices.jump > worthwhile {
				return nil
			}
			indexes = append(indexes, i)
		}
	}
	return slices.DeleteFunc(indexes, index.exists)
}

// indexesForExtremes serves a query that asks only for the MIN or MAX of whole columns, which are an index's ends.
func (s *step) indexesForExtremes() (indexes []index) {
	if s.table == nil || len(s.block.tables) > 1 || len(s.join) > 1 || len(s.block.terms) > 0 || s.block.grouped {
		return nil
	}
	for _, entry := range s.block.selected {
		i, name := index{table: s.table}, extremeOf(entry)
		if c := s.table.Column(name); c == nil || isLarge(c) || !i.add(domain.IndexPart{Column: name}) {
			return nil
		}
		indexes = append(indexes, i)
	}
	return slices.DeleteFunc(indexes, index.exists)
}

// indexesNeededTogether are those of which the server uses either all or none.
func (s *step) indexesNeededTogether() []index {
	return append(s.indexesToMerge(), s.indexesForExtremes()...)
}

// indexFor orders columns as a B-tree can use them: the equal ones, and then either the sort order,
// or lists and one range.
func (s *step) indexFor(earlier join, sorted bool) index {
	i, joined := index{table: s.table}, false
	for _, c := range s.usableConditions(earlier) {
		if c.term.share > commonShare && !c.joins() {
			continue
		}
		if joined = joined || c.joins(); c.comparison > isNull && (sorted || joined) {
			break
		}
		added := i.add(domain.IndexPart{Column: c.name})
		if c.comparison <= isNull {
			i.equals = len(i.parts)
		} else if added && c.comparison == inRange {
			break
		}
	}
	for _, part := range s.wantedOrder() {
		if sorted {
			i.add(part)
		}
	}
	return i
}

// wantedOrder returns the parts of an index that would spare the step its sort, or nil if none can.
func (s *step) wantedOrder() []domain.IndexPart {
	var parts []domain.IndexPart
	for _, key := range s.block.order {
		c := s.table.Column(key.name)
		if key.alias != s.Alias || c == nil || isLarge(c) {
			return nil
		}
		// An index can be read backwards, so only a change of direction counts.
		turns := key.descending != s.block.order[0].descending
		parts = append(parts, domain.IndexPart{Column: c.Name, Descending: turns})
	}
	return parts
}

// add reports whether the index now has the column.
func (i *index) add(part domain.IndexPart) bool {
	c := i.table.Column(part.Column)
	if slices.ContainsFunc(i.parts, func(p domain.IndexPart) bool { return p.Column == c.Name }) {
		return true
	}
	spatial := c.Type.Kind == domain.Binary && !isLarge(c) && !strings.HasSuffix(c.Type.Name, "binary")
	if len(i.parts) == maxIndexColumns || c.Type.Kind == domain.JSON || spatial {
		return false
	}
	part.Column = c.Name
	i.parts = append(i.parts, part)
	return true
}

func isLarge(c *domain.Column) bool {
	return strings.HasSuffix(c.Type.Name, "text") || strings.HasSuffix(c.Type.Name, "blob")
}

// exists reports whether the table has an index that does the same.
func (i index) exists() bool {
	return slices.ContainsFunc(i.table.Indexes, func(existing domain.Index) bool {
		return existing.Type != "FULLTEXT" && i.servedBy(existing.Parts)
	})
}

func (i index) servedBy(parts []domain.IndexPart) bool {
	if len(parts) < len(i.parts) {
		return false
	}
	for _, wanted := range i.parts[:i.equals] {
		if !slices.ContainsFunc(parts[:i.equals], func(p domain.IndexPart) bool { return p.Column == wanted.Column }) {
			return false
		}
	}
	return len(i.parts) == i.equals || givesOrder(parts[i.equals:], i.parts[i.equals:])
}

// definition fits the index into the engine's limit on the length of a key, and gives it a free name.
func (i index) definition(taken []domain.Index) domain.Index {
	const bytesPerCharacter, otherPartBytes, maxNameLength = 4, 32, 64
	room := 1000
	if strings.EqualFold(i.table.Engine, "InnoDB") {
		room = 3072
	}
	parts, words := slices.Clone(i.parts), []string{"idx", i.table.Name}
	for _, part := range parts {
		room -= max(bytesPerCharacter*i.table.Column(part.Column).Type.Size, otherPartBytes)
		words = append(words, part.Column)
		if isLarge(i.table.Column(part.Column)) {
			room -= bytesPerCharacter * prefixLength
		}
	}
	for n, part := range parts {
		c := i.table.Column(part.Column)
		if isLarge(c) || room < 0 && c.Type.Size > prefixLength && c.Type.Kind != domain.Decimal {
			parts[n].Prefix = prefixLength
		}
	}
	stem := strings.TrimSpace(fmt.Sprintf("%.*s", maxNameLength-4, strings.Join(words, "_")))
	name := stem
	hasName := func(other domain.Index) bool { return strings.EqualFold(other.Name, name) }
	for n := 2; slices.ContainsFunc(taken, hasName); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	return domain.Index{Name: name, Parts: parts}
}
