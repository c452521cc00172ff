package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/reply"
)

// SchemaRequest says which tables of a database to outline.
type SchemaRequest struct {
	Database string
	Search   string   // keeps the tables whose name contains it, and after them those with such a column
	Tables   []string // keeps these
	Offset   *int     // asks for a page of outlines
}

// Schema is the reply of db_schema: the tables' outlines or, where those do not fit, only their sizes.
type Schema struct {
	Database  string        `json:"database"`
	Tables    []SchemaEntry `json:"tables,omitzero"`
	TableRows TableRows     `json:"table_rows,omitzero"`
	Paging
}

// TableRows encodes as one object from each table's name to its estimated rows, which for a view are null.
type TableRows []domain.TableStatus

// MarshalJSON keeps the tables' order.
func (tables TableRows) MarshalJSON() (_ []byte, err error) {
	text := []byte{'{'}
	for i, table := range tables {
		if i > 0 {
			text = append(text, ',')
		}
		if text, err = reply.Append(append(reply.AppendString(text, table.Name), ':'), table.Rows); err != nil {
			return nil, err
		}
	}
	return append(text, '}'), nil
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

// Schema outlines a database's tables in a few queries, however many there are.
func (s *Service) Schema(ctx context.Context, request SchemaRequest) (schema Schema, err error) {
	in, err := s.scope(ctx, request.Database)
	for _, name := range request.Tables {
		if err == nil {
			err = s.withAllowedNames(ctx, in, in.policy.CheckRead(in.database, name))
		}
	}
	if err != nil {
		return schema, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		names, err := in.chooseTables(ctx, session, request)
		if err != nil {
			return err
		}
		wantsOutlines := request.Offset != nil || len(request.Tables) > 0
		if wantsOutlines || len(names) <= maxOpenedTables {
			schema, err = in.outlineTables(ctx, session, names, *cmp.Or(request.Offset, new(int)))
			if err != nil || wantsOutlines || !schema.Truncated {
				return err
			}
		}
		schema, err = in.sizeTables(ctx, session, names)
		return err
	})
	return schema, err
}

// outlineTables gives a page of the named tables with their columns.
func (in scope) outlineTables(ctx context.Context, session *mariadb.Session, all []string, offset int) (Schema, error) {
	names := window(all, offset, maxOpenedTables)
	statuses, err := session.Statuses(ctx, in.database, names)
	if err != nil {
		return Schema{}, err
	}
	outlines, err := session.Outlines(ctx, in.database, names)
	if err != nil {
		return Schema{}, err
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
	return reply.Fitted(ctx, func(size reply.Size) Schema {
		tables, paging := pageOf(size, entries, offset, len(all))
		return Schema{Database: in.database, Tables: tables, Paging: paging}
	})
}

// sizeTables gives the named tables with their sizes alone.
func (in scope) sizeTables(ctx context.Context, session *mariadb.Session, all []string) (Schema, error) {
	names := window(all, 0, maxNamedTables)
	statuses, err := session.Statuses(ctx, in.database, names)
	if err != nil {
		return Schema{}, err
	}
	sizes := make(TableRows, len(names))
	for i, name := range names {
		sizes[i] = domain.TableStatus{Name: name, Rows: statuses[name].Rows}
	}
	return reply.Fitted(ctx, func(size reply.Size) Schema {
		schema := Schema{Database: in.database, TableRows: reply.First(size, sizes)}
		schema.Total, schema.Truncated = len(all), true
		schema.Note = "The columns do not fit: pass the tables that you need as tables, or use search."
		if shown := len(schema.TableRows); shown < len(all) {
			schema.Note += fmt.Sprintf(" Only %d names fit: db_tables with offset %[1]d has the rest.", shown)
		}
		return schema
	})
}

func (in scope) chooseTables(ctx context.Context, session *mariadb.Session, request SchemaRequest) ([]string, error) {
	if len(request.Tables) == 0 {
		return in.searchTables(ctx, session, request.Search)
	}
	visible, err := in.visibleTables(ctx, session, in.database)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, wanted := range request.Tables {
		i := slices.IndexFunc(visible, func(name string) bool { return in.policy.SameName(name, wanted) })
		if i < 0 {
			return nil, in.unknownTable(ctx, session, domain.Name{Database: in.database, Name: wanted})
		}
		if !slices.Contains(names, visible[i]) {
			names = append(names, visible[i])
		}
	}
	return names, nil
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
		}{
			{c.Key == "PRI", " PK"}, {c.Key == "UNI", " UNIQUE"}, {c.Nullable, " NULL"},
			{c.AutoIncrement(), " auto_increment"}, {c.Generated(), " generated"},
		} {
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
	return slices.DeleteFunc(slices.Clone(table.ForeignKeys), func(key domain.ForeignKey) bool {
		return in.hides(key.Parent)
	})
}

func (in scope) hides(table domain.Name) bool { return !in.policy.CanRead(table.Database, table.Name) }
