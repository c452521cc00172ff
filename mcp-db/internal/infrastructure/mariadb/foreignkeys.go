package mariadb

import (
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// keyClause is a foreign key, and its place in the text that defines it.
type keyClause struct {
	domain.ForeignKey
	start, end int
}

// ForeignKeysOf reads the foreign keys from the CREATE TABLE statement of a table in a database.
func ForeignKeysOf(definition, database string) (keys []domain.ForeignKey) {
	for _, clause := range keyClauses(definition, database) {
		keys = append(keys, clause.ForeignKey)
	}
	return keys
}

// HideParents returns a CREATE TABLE statement with a comment in place of each foreign key whose parent is hidden.
func HideParents(definition, database string, hidden func(parent domain.Name) bool) string {
	const comment = "/* a foreign key to a table that the policy hides */"
	for _, clause := range slices.Backward(keyClauses(definition, database)) {
		if hidden(clause.Parent) {
			definition = definition[:clause.start] + comment + definition[clause.end:]
		}
	}
	return definition
}

func keyClauses(definition, database string) (clauses []keyClause) {
	for c := lexer.Read(definition); c.Find("CONSTRAINT"); {
		clause := keyClause{start: c.Peek(-1).Start}
		if clause.Name = c.Name(c.Next()); !c.Accept("FOREIGN", "KEY", "(") {
			continue
		}
		clause.Columns = c.Names(",")
		if !c.Accept(")", "REFERENCES") {
			continue
		}
		parent := append([]string{database, database}, c.Names(".")...)
		clause.Parent = domain.Name{Database: parent[len(parent)-2], Name: parent[len(parent)-1]}
		c.Accept("(")
		clause.ParentColumns = c.Names(",")
		c.Accept(")")
		clause.OnDelete = keyRule(c, "DELETE")
		clause.OnUpdate = keyRule(c, "UPDATE")
		clause.end = c.Peek(-1).End
		clauses = append(clauses, clause)
	}
	return clauses
}

func keyRule(c *lexer.Cursor, event string) string {
	if !c.Accept("ON", event) {
		return "RESTRICT"
	}
	rule := c.Next().Key
	if rule == "NO" || rule == "SET" {
		rule += " " + c.Next().Key
	}
	return rule
}
