package service

import (
	"context"
	"fmt"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/reply"
)

// Description is the reply of db_describe: the parts of a table, or else its CREATE statement.
type Description struct {
	Table           string             `json:"table"`
	Columns         []ColumnDetail     `json:"columns,omitzero"`
	Indexes         []IndexDetail      `json:"indexes,omitzero"`
	ForeignKeys     []ForeignKeyDetail `json:"foreign_keys,omitzero"`
	CreateStatement string             `json:"create_statement,omitempty"`
	Truncated       bool               `json:"truncated,omitempty"`
	Note            string             `json:"truncated_note,omitempty"`
}

// ColumnDetail is a column as the server's DESCRIBE gives it, and its comment.
type ColumnDetail struct {
	Field, Type, Null, Key string
	Default                *string
	Extra                  string
	Comment                string `json:",omitempty"`
}

// IndexDetail is an index. Its type is left out when it is the usual B-tree.
type IndexDetail struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Unique  bool     `json:"unique"`
	Type    string   `json:"type,omitempty"`
}

// ForeignKeyDetail is a foreign key. The parent's database is left out when it is the table's own.
type ForeignKeyDetail struct {
	Name               string   `json:"name"`
	Columns            []string `json:"columns"`
	ReferencedDatabase string   `json:"referenced_database,omitempty"`
	ReferencedTable    string   `json:"referenced_table"`
	ReferencedColumns  []string `json:"referenced_columns"`
	OnDelete           string   `json:"on_delete"`
	OnUpdate           string   `json:"on_update"`
}

// Describe describes a table or view.
func (s *Service) Describe(ctx context.Context, database, name string, showCreate bool) (d Description, err error) {
	in, err := s.scope(ctx, database)
	if err == nil {
		err = s.withAllowedNames(ctx, in, in.policy.CheckRead(in.database, name))
	}
	if err != nil {
		return d, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		if showCreate {
			definition, isView, err := session.Definition(ctx, domain.Name{Database: in.database, Name: name})
			d = Description{Table: name, CreateStatement: in.visibleDefinition(definition, isView)}
			return err
		}
		described, err := session.Table(ctx, in.database, name)
		if err == nil {
			d = in.describe(described)
		}
		return err
	})
	if err != nil {
		return d, s.withSuggestions(ctx, in, err, []domain.Name{{Database: in.database, Name: name}})
	}
	return reply.Fitted(ctx, d.cutColumns)
}

// visibleDefinition puts a comment in place of the part that would name a hidden table.
func (in scope) visibleDefinition(definition string, isView bool) string {
	if !isView {
		return mariadb.HideParents(definition, in.database, in.hides)
	}
	view := validators.ReadView(in.policy.Server, in.database, definition)
	if slices.ContainsFunc(view.Tables, func(t domain.Name) bool { return validators.CheckReadable(in.policy, t) != nil }) {
		return view.Head + "/* a query of a table that the policy hides */"
	}
	return definition
}

func (in scope) describe(table *domain.Table) Description {
	d := Description{Table: table.Name, Indexes: []IndexDetail{}, ForeignKeys: []ForeignKeyDetail{}}
	for _, c := range table.Columns {
		null := "NO"
		if c.Nullable {
			null = "YES"
		}
		d.Columns = append(d.Columns, ColumnDetail{c.Name, c.Type.Declared, null, c.Key, c.Default, c.Extra, c.Comment})
	}
	for _, index := range table.Indexes {
		detail := IndexDetail{Name: index.Name, Columns: index.PartNames(), Unique: index.Unique}
		if index.Type != "BTREE" {
			detail.Type = index.Type
		}
		d.Indexes = append(d.Indexes, detail)
	}
	for _, key := range in.visibleKeys(table) {
		detail := ForeignKeyDetail{key.Name, key.Columns, key.Parent.Database, key.Parent.Name, key.ParentColumns, key.OnDelete, key.OnUpdate}
		if key.Parent.Database == table.Database {
			detail.ReferencedDatabase = ""
		}
		d.ForeignKeys = append(d.ForeignKeys, detail)
	}
	return d
}

// cutColumns leaves out the last columns of a very wide table, and keeps its keys.
func (d Description) cutColumns(size reply.Size) Description {
	if shown := reply.First(size, d.Columns); len(shown) < len(d.Columns) {
		d.Truncated, d.Note = true, fmt.Sprintf("Only %d of %d columns fit: db_select finds the rest in "+
			"information_schema.COLUMNS, with ORDINAL_POSITION > %[1]d.", len(shown), len(d.Columns))
		d.Columns = shown
	}
	return d
}
