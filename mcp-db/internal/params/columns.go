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
	// renamed has the lower-case names that follow AS, if the statement can refer to those.
	renamed map[string]bool
}

func newColumns(statement *lexer.Source, tables []*domain.Table) columns {
	found := columns{byAlias: map[string][]*domain.Table{}, renamed: map[string]bool{}}
	seesRenamed := false
	for c := (lexer.Cursor{Source: *statement}); !c.AtEnd(); c.Next() {
		seesRenamed = seesRenamed || c.At("HAVING") || c.At("WITH") || c.At("FROM", "(") || c.At("JOIN", "(") ||
			c.At(",", "(", "SELECT")
		if !c.Peek(0).IsName() {
			continue
		}
		name := strings.ToLower(c.Name(c.Peek(0)))
		if c.Peek(-1).Key == "AS" {
			found.renamed[name] = true
		}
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

// find returns the column for a name such as id, o.id or shop.orders.id, or nil.
func (c *columns) find(path []string) *domain.Column {
	name := path[len(path)-1]
	var tables []*domain.Table
	if len(path) > 1 {
		tables = c.byAlias[strings.ToLower(path[len(path)-2])]
	}
	if tables == nil && !c.renamed[strings.ToLower(name)] {
		tables = c.tables
	}
	var binary, text, other *domain.Column
	for _, table := range tables {
		switch column := table.Column(name); {
		case column == nil:
		case isBinary(*column):
			binary = column
		case holdsText(column):
			text = column
		default:
			other = column
		}
	}
	if binary != nil && text != nil {
		return nil
	}
	return cmp.Or(binary, text, other)
}

func isBinary(column domain.Column) bool { return column.Type.Kind == domain.Binary }
