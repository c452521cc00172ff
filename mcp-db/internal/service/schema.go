package service

import (
	"context"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/reply"
)

// Schema is the reply of db_schema.
type Schema struct {
	Database string        `json:"database"`
	Tables   []SchemaEntry `json:"tables"`
	Paging
}

// SchemaEntry outlines one table or view.
type SchemaEntry struct {
	Name        string  `json:"TABLE_NAME"`
	Rows        *int64  `json:"TABLE_ROWS"` // the server's estimate
	Created     *string `json:"CREATE_TIME"`
	View        bool    `json:"view,omitempty"`
	Columns     string  `json:"columns"`
	ForeignKeys string  `json:"foreign_keys,omitempty"`
}

// Schema outlines a page of a database's tables in at most five queries. With search, it keeps the tables
// whose name contains that text, and after them those with such a column.
func (s *Service) Schema(ctx context.Context, database, search string, offset int) (schema Schema, err error) {
	in, err := s.scope(ctx, database)
	if err != nil {
		return schema, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		all, err := in.searchTables(ctx, session, search)
		if err != nil {
			return err
		}
		names := window(all, offset, maxOpenedTables)
		statuses, err := session.Statuses(ctx, in.database, names)
		if err != nil {
			return err
		}
		outlines, err := session.Outlines(ctx, in.database, names)
		if err != nil {
			return err
		}
		entries := make([]SchemaEntry, len(names))
		// One table, with both its lines, must always fit, or paging would stop at it.
		room := reply.Size(reply.Budget(ctx) / 3)
		for i, name := range names {
			status, table := statuses[name], outlines[name]
			entries[i] = SchemaEntry{
				Name: name, Rows: status.Rows, Created: status.Created, View: status.IsView(),
				Columns: oneLine(columnOutlines(table), room), ForeignKeys: oneLine(in.keyOutlines(table), room),
			}
		}
		schema, err = reply.Fitted(ctx, func(size reply.Size) Schema {
			tables, paging := pageOf(size, entries, offset, len(all))
			return Schema{in.database, tables, paging}
		})
		return err
	})
	return schema, err
}

func (in scope) searchTables(ctx context.Context, session *mariadb.Session, search string) ([]string, error) {
	names, err := in.visibleTables(ctx, session, in.database)
	if err != nil || search == "" {
		return names, err
	}
	withColumn, err := session.TablesWithColumn(ctx, in.database, search)
	var byName, byColumn []string
	search = strings.ToLower(search)
	for _, name := range names {
		if strings.Contains(strings.ToLower(name), search) {
			byName = append(byName, name)
		} else if withColumn[name] {
			byColumn = append(byColumn, name)
		}
	}
	return slices.Concat(byName, byColumn), err
}

// oneLine joins items within room bytes, and says so if some are left out.
func oneLine(items []string, room reply.Size) string {
	const separator = ", "
	line := strings.Join(items, separator)
	if kept := room.Text(line); len(kept) < len(line) {
		return kept[:max(0, strings.LastIndex(kept, separator))] + ", ... (cut; db_describe has the rest)"
	}
	return line
}

// columnOutlines gives each column as in "id int(11) PK auto_increment" or "note text NULL".
func columnOutlines(table *domain.Table) []string {
	outlines := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		outlines[i] = c.Name + " " + c.Type.Declared
		for _, mark := range []struct {
			holds bool
			text  string
		}{{c.Key == "PRI", " PK"}, {c.Key == "UNI", " UNIQUE"}, {c.Nullable, " NULL"}, {c.AutoIncrement(), " auto_increment"}, {c.Generated(), " generated"}} {
			if mark.holds {
				outlines[i] += mark.text
			}
		}
	}
	return outlines
}

// keyOutlines gives each foreign key as in "customer_id -> customer(id)".
func (in scope) keyOutlines(table *domain.Table) []string {
	var outlines []string
	for _, key := range in.visibleKeys(table) {
		columns, parent := strings.Join(key.Columns, ","), key.Parent.Name
		if len(key.Columns) > 1 {
			columns = "(" + columns + ")"
		}
		if !in.policy.SameName(key.Parent.Database, table.Database) {
			parent = key.Parent.Database + "." + parent
		}
		outlines = append(outlines, columns+" -> "+parent+"("+strings.Join(key.ParentColumns, ",")+")")
	}
	return outlines
}

// visibleKeys leaves out the foreign keys that would name a table that the policy hides.
func (in scope) visibleKeys(table *domain.Table) []domain.ForeignKey {
	return slices.DeleteFunc(slices.Clone(table.ForeignKeys), func(key domain.ForeignKey) bool { return in.hides(key.Parent) })
}

func (in scope) hides(table domain.Name) bool { return !in.policy.CanRead(table.Database, table.Name) }
