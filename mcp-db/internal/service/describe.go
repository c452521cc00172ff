package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/validators"
	"mcp-servers/shared/reply"
)

// Description is the reply of db_describe: the parts of a table, or else its CREATE statement.
type Description struct {
	Table           string                  `json:"table"`
	Columns         []ColumnDetail          `json:"columns,omitzero"`
	Indexes         []IndexDetail           `json:"indexes,omitzero"`
	ForeignKeys     []ForeignKeyDetail      `json:"foreign_keys,omitzero"`
	ReferencedBy    []ReferenceDetail       `json:"referenced_by,omitempty"`
	Triggers        []domain.TriggerOutline `json:"triggers,omitempty"`
	Masked          []string                `json:"masked,omitempty"`
	CreateStatement string                  `json:"create_statement,omitempty"`
	Truncated       bool                    `json:"truncated,omitempty"`
	Note            string                  `json:"truncated_note,omitempty"`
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

// ReferenceDetail is another table's foreign key to this one. Its database is left out when it is this table's.
type ReferenceDetail struct {
	Name              string   `json:"name"`
	Database          string   `json:"database,omitempty"`
	Table             string   `json:"table"`
	Columns           []string `json:"columns"`
	ReferencedColumns []string `json:"referenced_columns"`
	OnDelete          string   `json:"on_delete"`
	OnUpdate          string   `json:"on_update"`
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
		d, err = in.describeTable(ctx, session, name)
		return err
	})
	if err != nil {
		return d, s.withSuggestions(ctx, in, err, []domain.Name{{Database: in.database, Name: name}})
	}
	return reply.Fitted(ctx, d.cut)
}

// visibleDefinition puts a comment in place of the part that would name a hidden table.
func (in scope) visibleDefinition(definition string, isView bool) string {
	if !isView {
		return mariadb.HideParents(definition, in.database, in.hides)
	}
	view := validators.ReadView(in.policy.Server, in.database, definition)
	isHidden := func(t domain.Name) bool { return validators.CheckReadable(in.policy, t) != nil }
	if slices.ContainsFunc(view.Tables, isHidden) {
		return view.Head + "/* a query of a table that the policy hides */"
	}
	return definition
}

func (in scope) describeTable(ctx context.Context, session *mariadb.Session, name string) (Description, error) {
	shared, err := session.Table(ctx, in.database, name)
	if err != nil {
		return Description{}, err
	}
	table := *shared
	table.Columns = slices.Clone(table.Columns)
	if err := session.MarkJSON(ctx, in.database, map[string]*domain.Table{name: &table}); err != nil {
		return Description{}, err
	}
	d := in.describe(&table)
	if masks, err := in.masksOn(ctx, session).Table(table.ID()); err == nil { // else reading it will say why not
		d.Masked = masks.Masked()
	}
	if table.View {
		return d, nil
	}
	if d.ReferencedBy, err = in.referencesTo(ctx, session, table.ID()); err != nil {
		return d, err
	}
	d.Triggers, err = in.triggersOf(ctx, session, table.ID())
	return d, err
}

func (in scope) referencesTo(
	ctx context.Context, session *mariadb.Session, table domain.Name,
) (details []ReferenceDetail, err error) {
	references, err := changes.References(ctx, session, table)
	for _, r := range references {
		if r.Hidden || in.hides(r.Child) {
			continue
		}
		detail := ReferenceDetail{
			r.Name, r.Child.Database, r.Child.Name, r.Columns, r.ParentColumns, r.OnDelete, r.OnUpdate,
		}
		if in.policy.SameName(detail.Database, table.Database) {
			detail.Database = ""
		}
		details = append(details, detail)
	}
	return details, err
}

func (in scope) triggersOf(
	ctx context.Context, session *mariadb.Session, table domain.Name,
) ([]domain.TriggerOutline, error) {
	triggers, err := session.TriggerOutlines(ctx, table)
	if err != nil || len(triggers) == 0 {
		return nil, err
	}
	hidden, err := in.hiddenNames(ctx, session)
	for i, trigger := range triggers {
		if in.namesHidden(hidden, trigger.Statement) {
			triggers[i].Statement = "/* it names something that the policy hides */"
		}
	}
	return triggers, err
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
		detail := ForeignKeyDetail{
			key.Name, key.Columns, key.Parent.Database, key.Parent.Name, key.ParentColumns, key.OnDelete, key.OnUpdate,
		}
		if key.Parent.Database == table.Database {
			detail.ReferencedDatabase = ""
		}
		d.ForeignKeys = append(d.ForeignKeys, detail)
	}
	return d
}

// cut shortens the triggers' statements, and leaves out the last columns and references of a very large table.
func (d Description) cut(size reply.Size) Description {
	var notes []string
	if shown := reply.First(size, d.Columns); len(shown) < len(d.Columns) {
		notes = append(notes, fmt.Sprintf("Only %d of %d columns fit: db_select finds the rest in "+
			"information_schema.COLUMNS, with ORDINAL_POSITION > %[1]d.", len(shown), len(d.Columns)))
		d.Columns = shown
	}
	if shown := reply.First(size, d.ReferencedBy); len(shown) < len(d.ReferencedBy) {
		notes = append(notes, fmt.Sprintf("Only %d of %d referring keys fit: db_select finds them in "+
			"information_schema.KEY_COLUMN_USAGE.", len(shown), len(d.ReferencedBy)))
		d.ReferencedBy = shown
	}
	d.Triggers = slices.Clone(d.Triggers)
	for i, trigger := range d.Triggers {
		if d.Triggers[i].Statement = size.Text(trigger.Statement); d.Triggers[i] != trigger {
			notes = append(notes, "A trigger's statement is cut: SHOW TRIGGERS in db_select has it.")
		}
	}
	d.Truncated, d.Note = len(notes) > 0, strings.Join(slices.Compact(notes), " ")
	return d
}
