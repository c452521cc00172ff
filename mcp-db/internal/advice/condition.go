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

// condition is one of the terms, joined by AND, that every row must meet.
type condition struct {
	column
	comparison
	needs    []column // on the other side
	toNumber bool     // the other side is a number
	choice   bool     // it is one side of an OR between columns, so not every row meets it
	outer    bool     // it is in the ON of an outer join
}

func readConditions(nodes []node, outer bool) []condition {
	nodes = unwrap(nodes)
	if choices := split(nodes, "or"); len(choices) > 1 {
		return readChoices(choices, outer)
	}
	var conditions []condition
	if terms := split(nodes, "and"); len(terms) > 1 {
		for _, term := range terms {
			conditions = append(conditions, readConditions(term, outer)...)
		}
		return conditions
	}
	at := slices.IndexFunc(nodes, func(n node) bool { return isOperator(n.text) })
	if at < 1 || at == len(nodes)-1 || nodes[at-1].text == "not" || nodes[at+1].text == "not" {
		return nil
	}
	left, operator, right := nodes[:at], nodes[at].text, nodes[at+1:]
	conditions = compare(left, operator, right, outer)
	if strings.ContainsAny(operator, "<=>") {
		conditions = append(conditions, compare(right, operator, left, outer)...)
	}
	return conditions
}

// readChoices reads an OR. One index serves it if every choice narrows the same column,
// and several merged do if each narrows some column of the same table.
func readChoices(choices [][]node, outer bool) []condition {
	var terms []condition
	oneColumn := true
	for i, choice := range choices {
		if terms = append(terms, readConditions(choice, outer)...); len(terms) != i+1 || terms[i].alias != terms[0].alias {
			return nil
		}
		oneColumn = oneColumn && terms[i].column == terms[0].column
	}
	merged := condition{column: terms[0].column, comparison: oneOf, outer: outer}
	for i, term := range terms {
		merged.comparison, merged.toNumber = max(merged.comparison, term.comparison), merged.toNumber || term.toNumber
		terms[i].choice = true
	}
	if oneColumn {
		return []condition{merged}
	}
	return terms
}

func isOperator(word string) bool {
	switch word {
	case "=", "<=>", "<", "<=", ">", ">=", "between", "like", "in", "is":
		return true
	}
	return false
}

// compare returns what a comparison says about the column on its subject side, if anything.
func compare(subject []node, operator string, other []node, outer bool) []condition {
	columns := columnsIn(subject)
	c := condition{needs: columnsIn(other), outer: outer, comparison: inRange}
	if len(columns) != 1 || slices.ContainsFunc(c.needs, func(n column) bool { return n.alias == columns[0].alias }) {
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
