package mariadb

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/lexer"
)

// mayBeCutSilently reports whether a query may use something that the server cuts short with only a warning.
func mayBeCutSilently(query string) bool {
	upper := lexer.Upper(query)
	words := []string{"RECURSIVE", "EXAMINED", "GROUP_CONCAT", "JSON_ARRAYAGG", "JSON_OBJECTAGG", "REPEAT"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(upper, word) })
}

// assignsVariables reports whether a query sets a user variable.
func assignsVariables(query string) bool {
	return strings.Contains(query, ":=") && hasWords(query, ":=")
}

// hasWords reports whether upper-case words follow each other somewhere in a query.
func hasWords(query string, words ...string) bool { return lexer.Read(query).Find(words...) }

// withoutOuterOptions drops the options of SELECT that no subquery may have. None of them changes the rows.
func withoutOuterOptions(query string) string {
	c := lexer.Read(query)
	if !c.Accept("SELECT") {
		return query
	}
	kept, from := "", 0
	for {
		switch t := c.Next(); t.Key {
		case "ALL", "DISTINCT", "DISTINCTROW", "STRAIGHT_JOIN", "SQL_SMALL_RESULT", "SQL_BIG_RESULT":
		case "SQL_NO_CACHE", "SQL_CACHE", "SQL_CALC_FOUND_ROWS", "SQL_BUFFER_RESULT", "HIGH_PRIORITY":
			kept, from = kept+query[from:t.Start], t.End
		default:
			return kept + query[from:]
		}
	}
}
