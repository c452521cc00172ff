package advice

import (
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// node is a token of the server's rewritten query, or a pair of brackets with its content.
type node struct {
	text     string   // "(" for brackets; in lower case
	raw      string   // as it is written
	names    []string // the parts of a quoted name
	children []node
}

// parse nests the tokens of a rewritten query by their brackets. The server's comment before each SELECT,
// which gives its number in the plan, becomes a node such as "select#2".
func parse(text string) []node {
	c := lexer.Read(text)
	open := [][]node{nil}
	add := func(n node) { open[len(open)-1] = append(open[len(open)-1], n) }
	for comments := c.Comments; !c.AtEnd(); {
		start := c.Peek(0).Start
		for ; len(comments) > 0 && comments[0].Start < start; comments = comments[1:] {
			if label := strings.Trim(c.Raw(comments[0]), "/* "); strings.HasPrefix(label, "select#") {
				add(node{text: label})
			}
		}
		var names []string
		switch {
		case c.Accept("("):
			open = append(open, nil)
			continue
		case len(open) > 1 && c.Accept(")"):
			children := open[len(open)-1]
			open = open[:len(open)-1]
			add(node{text: "(", children: children})
			continue
		case c.Peek(0).Kind == lexer.Quoted:
			names = c.Names(".")
		case c.At("<") && c.Peek(1).Kind == lexer.Word && c.Peek(2).Key == ">":
			c.Pos += 3 // one of the optimizer's own functions, such as <cache>
		default:
			c.Next()
		}
		raw := text[start:c.Peek(-1).End]
		add(node{text: strings.ToLower(raw), raw: raw, names: names})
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

// asFilter returns a condition on one table as SQL that a query of that table alone can test. It is not ok
// for one that has a subquery, a stored function, a variable or one of the optimizer's own functions.
func asFilter(nodes []node) (sql string, ok bool) {
	var text strings.Builder
	for i, n := range nodes {
		if i > 0 && !isGlued(nodes[i-1], n) {
			text.WriteByte(' ')
		}
		isCall := i+1 < len(nodes) && nodes[i+1].text == "("
		switch {
		case n.text == "<cache>":
		case n.text == "(":
			inner, ok := asFilter(n.children)
			if !ok {
				return "", false
			}
			text.WriteString("(" + inner + ")")
		case n.text == "select", n.text[0] == '@', isCall && (n.names != nil || len(n.text) > 3 && n.text[0] == '<'):
			return "", false
		case n.names != nil:
			text.WriteString(domain.QuoteName(n.names[len(n.names)-1]))
		default:
			text.WriteString(n.raw)
		}
	}
	return text.String(), true
}

// isGlued reports whether no space may come between two nodes, as in count(*) and x'00'.
func isGlued(before, n node) bool {
	return n.text == "(" || n.text[0] == '\'' && (before.text == "x" || before.text == "b")
}
