package advice

import (
	"slices"
	"strings"
)

// comparison is how a condition narrows a column, from the best for an index to the worst.
type comparison int

const (
	equal comparison = iota
	isNull
	oneOf
	inRange
	leadingWildcard // LIKE '%...'
	inExpression    // the column is an argument, not a side of the comparison
)

// term is one of the parts, joined by AND, of a WHERE or an ON.
type term struct {
	columns []column
	filter  string  // its SQL, if a sample of one table can be tested with it
	outer   string  // the alias of the table in whose outer join's ON it is
	share   float64 // of the rows, or of the pairs of rows, that it keeps
}

// condition is what a term says about one column.
type condition struct {
	column
	comparison
	term     *term
	needs    []column // on the other side
	toNumber bool     // the other side is a number
	choice   bool     // it is one side of an OR between columns, so not every row meets it
}

// joins reports whether the column must equal something from another table.
func (c condition) joins() bool { return c.comparison == equal && len(c.needs) > 0 }

// readTerms adds the terms of a WHERE, or of the ON by which the table outer is joined.
func (b *block) readTerms(nodes []node, outer string) {
	if parts := split(unwrap(nodes), "and"); len(parts) > 1 && len(split(unwrap(nodes), "or")) == 1 {
		for _, part := range parts {
			b.readTerms(part, outer)
		}
		return
	}
	t := &term{columns: columnsIn(nodes), outer: outer}
	if !slices.ContainsFunc(t.columns, func(c column) bool { return c.alias != t.columns[0].alias }) {
		t.filter, _ = asFilter(nodes)
	}
	b.terms = append(b.terms, t)
	for _, c := range readConditions(nodes) {
		c.term = t
		b.conditions = append(b.conditions, c)
	}
}

func readConditions(nodes []node) []condition {
	nodes = unwrap(nodes)
	if choices := split(nodes, "or"); len(choices) > 1 {
		return readChoices(choices)
	}
	var conditions []condition
	if parts := split(nodes, "and"); len(parts) > 1 {
		for _, part := range parts {
			conditions = append(conditions, readConditions(part)...)
		}
		return conditions
	}
	at := slices.IndexFunc(nodes, func(n node) bool { return isOperator(n.text) })
	if at < 1 || at == len(nodes)-1 || nodes[at-1].text == "not" || nodes[at+1].text == "not" {
		return nil
	}
	left, operator, right := nodes[:at], nodes[at].text, nodes[at+1:]
	conditions = compare(left, operator, right)
	if strings.ContainsAny(operator, "<=>") {
		conditions = append(conditions, compare(right, operator, left)...)
	}
	return conditions
}

// readChoices reads an OR. One index serves it if every choice narrows the same column,
// and several merged do if each narrows some column of the same table.
func readChoices(choices [][]node) []condition {
	var sides []condition
	oneColumn := true
	for i, choice := range choices {
		if sides = append(sides, readConditions(choice)...); len(sides) != i+1 || sides[i].alias != sides[0].alias {
			return nil
		}
		oneColumn = oneColumn && sides[i].column == sides[0].column
	}
	merged := condition{column: sides[0].column, comparison: oneOf}
	for i, side := range sides {
		merged.comparison, merged.toNumber = max(merged.comparison, side.comparison), merged.toNumber || side.toNumber
		sides[i].choice = true
	}
	if oneColumn {
		return []condition{merged}
	}
	return sides
}

func isOperator(word string) bool {
	switch word {
	case "=", "<=>", "<", "<=", ">", ">=", "between", "like", "in", "is":
		return true
	}
	return false
}

// compare returns what a comparison says about the column on its subject side, if anything.
func compare(subject []node, operator string, other []node) []condition {
	columns := columnsIn(subject)
	c := condition{needs: columnsIn(other), comparison: inRange}
	isOwn := func(needed column) bool { return needed.alias == columns[0].alias }
	if len(columns) != 1 || slices.ContainsFunc(c.needs, isOwn) {
		return nil
	}
	c.column = columns[0]
	first := ""
	if value := unwrap(other); len(value) > 0 {
		first = value[0].text
		c.toNumber = operator != "like" && '0' <= first[0] && first[0] <= '9'
	}
	switch _, bare := asColumn(subject); {
	case !bare:
		c.comparison = inExpression
	case operator == "=", operator == "<=>":
		c.comparison = equal
	case operator == "is" && first == "null":
		c.comparison = isNull
	case operator == "in":
		c.comparison = oneOf
	case operator == "like" && startsWithWildcard(other):
		c.comparison = leadingWildcard
	}
	return []condition{c}
}

// startsWithWildcard also knows CONCAT('%', ?), which the server may wrap in <cache>().
func startsWithWildcard(nodes []node) bool {
	for len(nodes) == 2 && nodes[1].text == "(" {
		nodes = nodes[1].children
	}
	return len(nodes) > 0 && (strings.HasPrefix(nodes[0].text, "'%") || strings.HasPrefix(nodes[0].text, "'_"))
}
