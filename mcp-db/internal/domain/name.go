// Package domain describes what a database holds: names, tables, columns and types. It talks to nothing.
package domain

import (
	"slices"
	"strings"
)

// Name is a table, view, sequence or function in a database. Undo records store it under these JSON keys.
type Name struct {
	Database string `json:"database"`
	Name     string `json:"table"`
}

// String is the name as messages show it.
func (n Name) String() string { return n.Database + "." + n.Name }

// Quoted is the name as SQL.
func (n Name) Quoted() string { return QuoteName(n.Database) + "." + QuoteName(n.Name) }

// QuoteName returns one name as SQL.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteAll returns names as an SQL list.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = QuoteName(name)
	}
	return strings.Join(quoted, ",")
}

// HasName reports whether a list of columns holds a name, which the server compares in any letter case.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Union adds to a list the items that it lacks.
func Union[Item comparable](list []Item, more ...Item) []Item {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
