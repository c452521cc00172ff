package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
)

const (
	maxIndexColumns = 5
	// manyRows is how many rows a lookup must read before a wider index is worth its upkeep.
	manyRows = 100
	// prefixLength keeps maxIndexColumns long strings within the smallest limit on a key, which is 1,000 bytes.
	prefixLength = 48
)

// index is one that would serve a step.
type index struct {
	table  *domain.Table
	parts  []domain.IndexPart
	equals int // how many leading parts are compared for equality, and so may come in any order
}

// helpfulIndexes returns the indexes that a step lacks.
func (s step) helpfulIndexes() []index {
	scans := s.scansTable() || s.scansIndex()
	if !scans && !s.sorts() && (s.rows() < manyRows || !s.notes("Using where")) {
		return nil
	}
	own := s.indexFor(func(c condition) bool { return !involves(c, s.after) })
	indexes := []index{own}
	if len(own.parts) == 0 && scans && len(s.before) == 0 {
		indexes = append(s.indexesToMerge(), s.indexesToTurnJoin()...)
	}
	return slices.DeleteFunc(indexes, func(i index) bool { return len(i.parts) == 0 || i.exists() })
}

// indexesToMerge serves an OR between columns, which needs an index for every one of them.
func (s step) indexesToMerge() []index {
	var indexes []index
	for _, c := range s.conditions() {
		if i := (index{table: s.table}); c.choice {
			if s.obstacle(c) != "" || !i.add(domain.IndexPart{Column: c.name}) {
				return nil
			}
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// indexesToTurnJoin serves a join that scans its first table because only a later one is narrowed:
// with an index for that filter and one for the way back, the server can start from the other end.
func (s step) indexesToTurnJoin() []index {
	for i, later := range s.after {
		if later.table == nil {
			continue
		}
		filter := later.indexFor(func(c condition) bool { return len(c.needs) == 0 && !c.outer && c.comparison != isNull })
		back := s.indexFor(func(c condition) bool { return !c.outer && involves(c, s.after[i:i+1]) })
		if len(filter.parts) > 0 && len(back.parts) > 0 {
			return []index{filter, back}
		}
	}
	return nil
}

func involves(c condition, steps []step) bool {
	return slices.ContainsFunc(c.needs, func(needed column) bool {
		return slices.ContainsFunc(steps, func(s step) bool { return s.Alias == needed.alias || s.isDerived(needed) })
	})
}

// isDerived reports whether the step may be the subquery or CTE that has a column. The plan gives such a table only a number.
func (s step) isDerived(c column) bool {
	return c.derived && strings.HasPrefix(s.Alias, "<derived")
}

// sorts also counts a scan of an index for its order, which a narrower index must not lose.
func (s step) sorts() bool {
	return s.notes("Using filesort") || s.notes("Using temporary") || s.scansIndex() && s.block.limited
}

// indexFor orders columns as a B-tree can use them: the equal ones, then lists and one range, or else the sort order.
func (s step) indexFor(usable func(condition) bool) index {
	conditions := slices.DeleteFunc(s.conditions(), func(c condition) bool { return c.choice || !usable(c) || s.obstacle(c) != "" })
	slices.SortStableFunc(conditions, func(a, b condition) int { return cmp.Compare(a.comparison, b.comparison) })
	order := s.sortOrder()
	i := index{table: s.table}
	for _, c := range conditions {
		if c.comparison <= isNull {
			i.add(domain.IndexPart{Column: c.name})
			i.equals = len(i.parts)
			continue
		}
		if len(order) > 0 && strings.EqualFold(order[0].Column, c.name) {
			break // the sort order serves this condition too
		}
		order = nil
		if i.add(domain.IndexPart{Column: c.name}) && c.comparison == inRange {
			break
		}
	}
	// To return a whole table in order, the server would rather sort than jump about by an index.
	if len(conditions) > 0 || s.block.limited || s.block.grouped {
		for _, part := range order {
			i.add(part)
		}
	}
	return i
}

// sortOrder returns the parts of an index that would spare the step its sort, or nil if none can.
func (s step) sortOrder() []domain.IndexPart {
	if !s.sorts() {
		return nil
	}
	var parts []domain.IndexPart
	for _, key := range s.block.order {
		c := s.table.Column(key.name)
		if key.alias != s.Alias || c == nil || isLarge(c) {
			return nil
		}
		// An index can be read backwards, so only a change of direction counts.
		parts = append(parts, domain.IndexPart{Column: c.Name, Descending: key.descending != s.block.order[0].descending})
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
	for n, wanted := range i.parts {
		if n < i.equals {
			if !slices.ContainsFunc(parts[:i.equals], func(p domain.IndexPart) bool { return p.Column == wanted.Column }) {
				return false
			}
		} else if parts[n].Column != wanted.Column || (parts[n].Descending != parts[i.equals].Descending) != wanted.Descending {
			return false
		}
	}
	return true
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
		if c := i.table.Column(part.Column); isLarge(c) || room < 0 && c.Type.Size > prefixLength && c.Type.Kind != domain.Decimal {
			parts[n].Prefix = prefixLength
		}
	}
	stem := strings.TrimSpace(fmt.Sprintf("%.*s", maxNameLength-4, strings.Join(words, "_")))
	name := stem
	for n := 2; slices.ContainsFunc(taken, func(other domain.Index) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = fmt.Sprintf("%s_%d", stem, n)
	}
	return domain.Index{Name: name, Parts: parts}
}

// suggest turns indexes into statements, leaving out any that a longer one makes needless.
func (a *Advice) suggest(indexes []index, policy *config.Policy) {
	slices.SortStableFunc(indexes, func(a, b index) int { return cmp.Compare(len(b.parts), len(a.parts)) })
	suggested := map[string][]domain.Index{}
	for _, i := range indexes {
		table := i.table.Quoted()
		if slices.ContainsFunc(suggested[table], func(other domain.Index) bool { return i.servedBy(other.Parts) }) {
			continue
		}
		definition := i.definition(slices.Concat(i.table.Indexes, suggested[table]))
		suggested[table] = append(suggested[table], definition)
		if policy.CanWrite(i.table.Database, i.table.Name) {
			a.Suggestions = append(a.Suggestions, i.table.CreateIndex(definition))
		} else {
			a.Findings = append(a.Findings, fmt.Sprintf("an index on %s (%s) would help, but the policy lets no tool change that table",
				i.table.Name, strings.Join(definition.PartNames(), ", ")))
		}
	}
}
