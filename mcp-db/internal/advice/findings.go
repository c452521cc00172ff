package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// findings names what is slow about a step on a stored table.
func (s *step) findings() []string {
	var found []string
	add := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	switch {
	case s.scansTable() && len(s.before()) > 0:
		add("full scan of %s: about %d rows are compared with each row from the tables before it", s.name(), s.rows())
	case s.scansTable():
		add("full scan of %s: about %d rows are read", s.name(), s.rows())
	case s.scansIndex() && s.block.limited && !s.notes("Using filesort"):
		add("scan of index %s of %s: rows are read until enough match, which may be all of them",
			s.Key, s.name())
	case s.scansIndex():
		add("full scan of index %s of %s: about %d entries are read", s.Key, s.name(), s.rows())
	}
	if s.notes("Using filesort") {
		add("filesort on %s: every matching row is sorted before the first is returned, as no index gives the order",
			s.name())
	}
	if s.notes("Using temporary") {
		add("temporary table for %s: the rows are gathered before they are grouped or sorted", s.name())
	}
	if !s.scansTable() && !s.scansIndex() {
		return found
	}
	var explained []string
	for _, c := range s.conditions() {
		obstacle := s.obstacle(c)
		if obstacle == "" {
			continue
		}
		subject := "no index can serve " + s.table.Name + "." + c.name
		i := slices.IndexFunc(s.table.Indexes, func(index domain.Index) bool { return startsWith(index, c.name) })
		if i >= 0 {
			subject = "unused index " + s.table.Indexes[i].Name + " of " + s.name()
			explained = append(explained, s.table.Indexes[i].Name)
		}
		add("%s: %s", subject, obstacle)
	}
	for _, index := range s.table.Indexes {
		if index.Name != s.Key && !slices.Contains(explained, index.Name) && s.couldUse(index) {
			add("unused index %s of %s: the server expects the scan to cost less, as the table is small, "+
				"many rows match, or an OR involves other columns", index.Name, s.name())
		}
	}
	return slices.Compact(found)
}

// couldUse leaves out an index that only joins a later table, since some table has to be read first.
func (s *step) couldUse(index domain.Index) bool {
	return slices.Contains(strings.Split(s.PossibleKeys, ","), index.Name) &&
		slices.ContainsFunc(s.conditions(), func(c condition) bool {
			return startsWith(index, c.name) && s.decides(c.term, s.before())
		})
}

func startsWith(index domain.Index, column string) bool {
	return index.Type != "FULLTEXT" && strings.EqualFold(index.Parts[0].Column, column)
}

// conditions are those on the step's own table.
func (s *step) conditions() []condition {
	if s.table == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.block.conditions), func(c condition) bool {
		return c.alias != s.Alias || s.table.Column(c.name) == nil
	})
}

// usableConditions are those that an index can serve once the earlier tables have been read, the best first.
func (s *step) usableConditions(earlier join) []condition {
	usable := slices.DeleteFunc(s.conditions(), func(c condition) bool {
		return c.choice || !s.decides(c.term, earlier) || s.obstacle(c) != ""
	})
	slices.SortStableFunc(usable, func(a, b condition) int {
		if a.comparison == inRange && b.comparison == inRange {
			return cmp.Compare(a.term.share, b.term.share)
		}
		return cmp.Compare(a.comparison, b.comparison)
	})
	return usable
}

// obstacle says what keeps an index from serving a condition, and what to write instead.
func (s *step) obstacle(c condition) string {
	switch {
	case c.comparison == inExpression:
		return c.name + " is inside an expression; compare the bare column, with a range if need be"
	case c.comparison == leadingWildcard:
		return "the LIKE pattern for " + c.name + " starts with a wildcard; " +
			"match a prefix, or use a FULLTEXT index with MATCH ... AGAINST"
	case c.toNumber && isString(s.table.Column(c.name)):
		return c.name + " is text but is compared with a number; pass the value as a string"
	}
	return ""
}

func isString(c *domain.Column) bool {
	return strings.HasSuffix(c.Type.Name, "char") || strings.HasSuffix(c.Type.Name, "text")
}
