package advice

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// block is what one SELECT asks of its tables.
type block struct {
	id         int64                  // as in the plan
	tables     map[string]domain.Name // by alias
	optional   map[string]bool        // the aliases on the inner side of an outer join
	fixed      bool                   // STRAIGHT_JOIN fixes the order of the tables
	columns    []column               // all that it names
	terms      []*term
	conditions []condition
	selected   [][]node
	order      []sortKey // of GROUP BY if there is one, else of ORDER BY
	grouped    bool
	limited    bool
	wanted     float64 // the rows after which its join can stop, or 0 if all are needed
}

// sortKey has no column if it is an expression.
type sortKey struct {
	column
	descending bool
}

// readBlocks finds every SELECT in nodes, at any depth.
func readBlocks(nodes []node) []*block {
	if len(nodes) == 0 {
		return nil
	}
	var blocks []*block
	var current *block
	id, start := int64(1), 0
	for i, n := range slices.Concat(nodes, []node{{text: "union"}}) { // which ends the last clause
		blocks = append(blocks, readBlocks(n.children)...)
		if number, found := strings.CutPrefix(n.text, "select#"); found {
			id, _ = strconv.ParseInt(number, 10, 64)
		}
		if !startsClause(n.text) {
			continue
		}
		if current != nil {
			current.readClause(nodes[start].text, nodes[start+1:i])
		}
		if start = i; n.text == "select" {
			current = &block{id: id, tables: map[string]domain.Name{}, optional: map[string]bool{}}
			blocks = append(blocks, current)
		}
	}
	return blocks
}

func startsClause(word string) bool {
	switch word {
	case "select", "from", "where", "group", "having", "window", "order", "limit", "fetch",
		"union", "except", "intersect":
		return true
	}
	return false
}

func (b *block) readClause(keyword string, nodes []node) {
	b.columns = append(b.columns, columnsIn(nodes)...)
	b.fixed = b.fixed || slices.ContainsFunc(nodes, func(n node) bool { return n.text == "straight_join" })
	switch keyword {
	case "select":
		b.selected = split(nodes, ",")
	case "from":
		b.readTables(nodes)
	case "where":
		b.readTerms(nodes, "")
	case "group", "order":
		if !b.grouped && len(nodes) > 0 {
			b.grouped = keyword == "group"
			for _, key := range split(nodes[1:], ",") {
				b.order = append(b.order, b.readSortKey(key))
			}
		}
	case "limit", "fetch":
		b.limited = true
		if b.grouped || slices.ContainsFunc(b.selected, needsEveryRow) {
			return
		}
		for _, n := range nodes { // the count, and any offset
			number, _ := strconv.ParseFloat(n.text, 64)
			b.wanted += number
		}
	}
}

// needsEveryRow reports whether an entry of the select list sums rows up.
func needsEveryRow(entry []node) bool {
	return slices.ContainsFunc(entry, func(n node) bool {
		switch n.text {
		case "distinct", "count", "sum", "avg", "min", "max", "group_concat", "over", "sql_calc_found_rows":
			return true
		}
		return needsEveryRow(n.children)
	})
}

// extremeOf returns the column whose MIN or MAX an entry of the select list is, if any.
func extremeOf(entry []node) string {
	if len(entry) < 2 || entry[0].text != "min" && entry[0].text != "max" || len(entry) > 2 && entry[2].text != "as" {
		return ""
	}
	c, _ := asColumn(entry[1].children)
	return c.name
}

// readTables reads a FROM clause or a part of one, and returns the last alias in it.
func (b *block) readTables(nodes []node) (last string) {
	isOuter := false
	for i, n := range nodes {
		switch {
		case n.text == "join":
			isOuter = i > 0 && nodes[i-1].text == "left"
		case i > 0 && nodes[i-1].text == "on" && isOuter:
			b.optional[last] = true
			b.readTerms(n.children, last)
		case i > 0 && nodes[i-1].text == "on":
			b.readTerms(n.children, "")
		case len(n.names) == 1:
			last = n.names[0]
		case len(n.names) == 2:
			alias, rest := n.names[1], nodes[i+1:]
			beforeAlias := []string{"partition", "(", "for", "system_time", "all"}
			for len(rest) > 0 && slices.Contains(beforeAlias, rest[0].text) {
				rest = rest[1:]
			}
			if len(rest) > 0 && len(rest[0].names) == 1 {
				alias = rest[0].names[0]
			}
			b.tables[alias] = domain.Name{Database: n.names[0], Name: n.names[1]}
			last = alias
		case !slices.ContainsFunc(n.children, func(n node) bool { return n.text == "select" }):
			last = cmp.Or(b.readTables(n.children), last)
		}
	}
	return last
}

func (b *block) readSortKey(nodes []node) sortKey {
	var key sortKey
	if last := len(nodes) - 1; last > 0 && nodes[last].text == "desc" {
		key.descending, nodes = true, nodes[:last]
	}
	key.column, _ = asColumn(nodes)
	if len(nodes) != 1 || key.name != "" {
		return key
	}
	// A position or an alias stands for an entry of the select list, which reads: expression AS `alias`.
	for i, entry := range b.selected {
		if n := len(entry); n >= 3 && (nodes[0].text == strconv.Itoa(i+1) || nodes[0].text == entry[n-1].text) {
			key.column, _ = asColumn(entry[:n-2])
		}
	}
	return key
}
