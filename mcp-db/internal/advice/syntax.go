package advice

import (
	"regexp"
	"strings"
	"sync"
)

// node is a token of the server's rewritten query, or a pair of brackets with its content.
type node struct {
	text     string   // "(" for brackets; words are in lower case
	names    []string // the parts of a quoted name
	children []node
}

const quotedName = "`(?:[^`]|``)*`"

// The server prints queries in one regular style, so this needs none of the guard's care. Nor does safety rest on it.
var (
	namePattern  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedName) })
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(quotedName + `(?:\.` + quotedName + `)*|'(?s:[^'\\]|\\.)*'|select#\d+|<\w+>|[\w.]+|<=>|[<>]=|<>|\S`)
	})
)

func parse(text string) []node {
	open := [][]node{nil}
	for _, token := range tokenPattern().FindAllString(text, -1) {
		n := node{text: strings.ToLower(token)}
		switch {
		case token == "(":
			open = append(open, nil)
			continue
		case token == ")" && len(open) > 1:
			n, open = node{text: "(", children: open[len(open)-1]}, open[:len(open)-1]
		case token[0] == '`':
			for _, name := range namePattern().FindAllString(token, -1) {
				n.names = append(n.names, strings.ReplaceAll(name[1:len(name)-1], "``", "`"))
			}
		}
		open[len(open)-1] = append(open[len(open)-1], n)
	}
	return open[0]
}

// split cuts nodes at a word or symbol. The AND of a BETWEEN is no separator.
func split(nodes []node, separator string) [][]node {
	var parts [][]node
	start, between := 0, false
	for i, n := range nodes {
		switch {
		case n.text == "between":
			between = true
		case n.text == "and" && between:
			between = false
		case n.text == separator:
			parts, start = append(parts, nodes[start:i]), i+1
		}
	}
	return append(parts, nodes[start:])
}

// unwrap removes the brackets that hold all of nodes.
func unwrap(nodes []node) []node {
	for len(nodes) == 1 && nodes[0].text == "(" {
		nodes = nodes[0].children
	}
	return nodes
}

// column is a column of the table that has an alias in the query.
type column struct {
	alias, name string
	derived     bool // the table is in no database
}

// asColumn reports whether nodes are a bare column.
func asColumn(nodes []node) (column, bool) {
	if nodes = unwrap(nodes); len(nodes) != 1 || len(nodes[0].names) < 2 {
		return column{}, false
	}
	names := nodes[0].names
	return column{names[len(names)-2], names[len(names)-1], len(names) == 2}, true
}

// columnsIn lists the columns of an expression, without those of its subqueries.
func columnsIn(nodes []node) []column {
	var columns []column
	for i, n := range nodes {
		if n.text == "select" {
			break
		}
		if c, ok := asColumn(nodes[i : i+1]); ok {
			columns = append(columns, c)
		} else {
			columns = append(columns, columnsIn(n.children)...)
		}
	}
	return columns
}
