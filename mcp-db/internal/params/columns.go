package params

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// columns finds the stored column that a name in a statement stands for. It knows nothing of scopes,
// so a name that could be two columns of different kinds is not found.
type columns struct {
	tables  []*domain.Table
	byAlias map[string][]*domain.Table // by lower-case name or alias
	// renamed has the lower-case names that the statement gives to columns, if it can refer to those. For each it
	// has the columns that get the name, or nil for anything but a plain column.
	renamed map[string][][]string
}

func newColumns(statement *lexer.Source, tables []*domain.Table) columns {
	found := columns{byAlias: map[string][]*domain.Table{}, renamed: map[string][][]string{}}
	seesRenamed := false
	for c := (lexer.Cursor{Source: *statement}); !c.AtEnd(); c.Next() {
		seesRenamed = seesRenamed || c.At("HAVING") || c.At("WITH") || c.At("FROM", "(") || c.At("JOIN", "(") ||
			c.At(",", "(", "SELECT") || c.At("LATERAL")
		found.readRenamed(c)
		if !c.Peek(0).IsName() {
			continue
		}
		name := strings.ToLower(c.Name(c.Peek(0)))
		alias := c.Peek(1)
		if alias.Key == "AS" {
			alias = c.Peek(2)
		}
		for _, table := range tables {
			if strings.EqualFold(table.Name, name) {
				found.add(table, name)
				if alias.IsName() {
					found.add(table, strings.ToLower(c.Name(alias)))
				}
			}
		}
	}
	if !seesRenamed {
		clear(found.renamed)
	}
	return found
}

// readRenamed notes the names that start at a cursor: an alias, or the list of a CTE's or derived table's columns.
func (c *columns) readRenamed(at lexer.Cursor) {
	isName := func(t lexer.Token) bool { return t.IsName() && !lexer.IsReserved(t.Key) }
	before, after := at.Peek(-1), at.Peek(1).Key
	var names, origin []string
	switch {
	case at.At("(") && isName(before):
		follows := at.Peek(-2).Key
		at.Next()
		if list := at.Names(","); at.At(")", "AS", "(") || at.At(")") && (follows == ")" || follows == "AS") {
			names = list
		}
	case isName(at.Peek(0)) && (before.Key == "AS" || isName(before) || before.Key == ")") &&
		(after == "," || after == "FROM" || after == ")"):
		names = []string{at.Name(at.Peek(0))}
		if at.Pos--; before.Key == "AS" {
			at.Pos--
		}
		for at.Peek(-1).Key == "." {
			at.Pos -= 2
		}
		if slices.Contains([]string{"SELECT", "DISTINCT", ","}, at.Peek(-1).Key) {
			origin = at.Names(".")
		}
	}
	for _, name := range names {
		c.renamed[strings.ToLower(name)] = append(c.renamed[strings.ToLower(name)], origin)
	}
}

func (c *columns) add(table *domain.Table, alias string) {
	if !slices.Contains(c.tables, table) {
		c.tables = append(c.tables, table)
	}
	if !slices.Contains(c.byAlias[alias], table) {
		c.byAlias[alias] = append(c.byAlias[alias], table)
	}
}

// table returns the one table that a name can mean, or nil.
func (c *columns) table(path []string) *domain.Table {
	if len(path) == 0 {
		return nil
	}
	if tables := c.byAlias[strings.ToLower(path[len(path)-1])]; len(tables) == 1 {
		return tables[0]
	}
	return nil
}

// stored returns the tables' columns that a name such as id, o.id or shop.orders.id may mean. Sure says that
// the name's table is one of them, so that it means nothing else.
func (c *columns) stored(path []string) (found []*domain.Column, sure bool) {
	tables := c.tables
	if len(path) > 1 && c.byAlias[strings.ToLower(path[len(path)-2])] != nil {
		tables, sure = c.byAlias[strings.ToLower(path[len(path)-2])], true
	}
	for _, table := range tables {
		if column := table.Column(path[len(path)-1]); column != nil {
			found = append(found, column)
		}
	}
	return found, sure
}

func (c *columns) origins(path []string) [][]string {
	return c.renamed[strings.ToLower(path[len(path)-1])]
}

// find returns the column that a name means, through one alias if need be, or nil.
func (c *columns) find(path []string) *domain.Column {
	candidates, sure := c.stored(path)
	for _, origin := range c.origins(path) {
		if sure {
			break
		}
		if origin == nil {
			return nil
		}
		more, sure := c.stored(origin)
		if more == nil || !sure && c.origins(origin) != nil {
			return nil
		}
		candidates = append(candidates, more...)
	}
	var binary, text, float, other *domain.Column
	for _, column := range candidates {
		switch {
		case isBinary(*column):
			binary = column
		case holdsText(column.Type.Kind):
			text = column
		case column.Type.Kind == domain.Float:
			float = column
		default:
			other = column
		}
	}
	if binary != nil && text != nil {
		return nil
	}
	return cmp.Or(binary, text, other, float)
}

func isBinary(column domain.Column) bool { return column.Type.Kind == domain.Binary }
