package repository

import (
	"encoding/json"
	"maps"
	"slices"

	"mcp-servers/mcp-tasks/internal/domain"
)

// cascade follows a deletion through the foreign keys of other programs' tables.
type cascade struct {
	*catalogue
	archive *domain.Archive
	// deleted holds the rows met so far, by table and key.
	deleted map[string]bool
}

// deletedRows are rows of one table, with at least the columns that others refer to.
type deletedRows struct {
	table tableName
	rows  []domain.Row
}

// archiveForeign adds what other programs keep about the archive's tasks: their own columns, and their own rows.
func (tx *Tx) archiveForeign(archive *domain.Archive, _ []int64) error {
	catalogue, err := tx.readCatalogue()
	if err != nil {
		return err
	}
	extras := map[tableName]map[int64]*domain.Row{tasksTable: {}, assignmentsTable: {}, resultsTable: {}}
	for i := range archive.Tasks {
		extras[tasksTable][archive.Tasks[i].ID] = &archive.Tasks[i].Extra
	}
	for i := range archive.Assignments {
		extras[assignmentsTable][archive.Assignments[i].ID] = &archive.Assignments[i].Extra
	}
	for i := range archive.Results {
		extras[resultsTable][archive.Results[i].ID] = &archive.Results[i].Extra
	}
	c := cascade{catalogue, archive, map[string]bool{}}
	var queue []deletedRows
	for _, table := range []tableName{tasksTable, assignmentsTable, resultsTable} {
		rows, err := c.readShared(table, extras[table])
		if err != nil {
			return err
		}
		queue = append(queue, deletedRows{table, rows})
	}
	for i := 0; i < len(queue); i++ {
		for _, key := range c.keys {
			if key.parent != queue[i].table || len(queue[i].rows) == 0 {
				continue
			}
			rows, err := c.follow(key, queue[i].rows)
			if err != nil {
				return err
			}
			queue = append(queue, deletedRows{key.table, rows})
		}
	}
	return nil
}

// readShared fills in the unknown columns of a shared table's rows, and gives those rows as foreign keys see them.
func (c *cascade) readShared(table tableName, extras map[int64]*domain.Row) ([]domain.Row, error) {
	if len(extras) == 0 {
		return nil, nil
	}
	all, err := c.columnsOf(table)
	if err != nil {
		return nil, err
	}
	own := domain.SetOf(c.tx.ownColumns(table))
	referenced := map[string]bool{}
	for _, key := range c.keys {
		if key.parent == table {
			maps.Copy(referenced, domain.SetOf(key.referenced))
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(all), func(c column) bool { return own[c.name] && !referenced[c.name] && c.name != "id" })
	if len(wanted) == 1 && len(referenced) == 0 {
		return nil, nil
	}
	rows, err := c.rowsWithIDs(table, wanted, "id", slices.Sorted(maps.Keys(extras)))
	for _, row := range rows {
		c.deleted[identity(table, keyOf(row, all))] = true
		extra := maps.Clone(row)
		maps.DeleteFunc(extra, func(name string, _ domain.Cell) bool { return own[name] })
		id, _ := row["id"].Value.(int64)
		*extras[id] = extra
	}
	return rows, err
}

// follow archives what deleting the parents does through one foreign key, and gives the rows that it deletes.
func (c *cascade) follow(key foreignKey, parents []domain.Row) (deleted []domain.Row, err error) {
	if key.onDelete != "CASCADE" && key.onDelete != "SET NULL" {
		return nil, nil
	}
	columns, err := c.columnsOf(key.table)
	if err != nil {
		return nil, err
	}
	children, err := c.children(key, columns, parents)
	// A table without a primary key may hold equal rows, so only those of earlier steps count as met.
	children = slices.DeleteFunc(children, func(row domain.Row) bool { return c.deleted[identity(key.table, keyOf(row, columns))] })
	if err != nil || len(children) == 0 {
		return nil, err
	}
	table := c.archivedTable(key.table)
	for _, row := range children {
		if key.onDelete == "CASCADE" {
			c.deleted[identity(key.table, keyOf(row, columns))] = true
			table.Rows, deleted = append(table.Rows, row), append(deleted, row)
			continue
		}
		unlinked := domain.UnlinkedRow{Key: keyOf(row, columns), Reference: domain.Row{}}
		for _, name := range key.columns {
			unlinked.Reference[name] = row[name]
			delete(unlinked.Key, name)
		}
		table.Unlinked = append(table.Unlinked, unlinked)
	}
	return deleted, nil
}

func (c *cascade) children(key foreignKey, columns []column, parents []domain.Row) ([]domain.Row, error) {
	var children []domain.Row
	var ids []int64
	for _, parent := range parents {
		if id, ok := parent[key.referenced[0]].Value.(int64); ok && len(key.columns) == 1 {
			ids = append(ids, id)
			continue
		}
		reference := domain.Row{}
		for i, name := range key.columns {
			if cell := parent[key.referenced[i]]; cell.Value != nil {
				reference[name] = cell
			}
		}
		if len(reference) < len(key.columns) {
			continue
		}
		rows, err := c.rows(key.table, columns, matching(reference))
		if err != nil {
			return nil, err
		}
		children = append(children, rows...)
	}
	rows, err := c.rowsWithIDs(key.table, columns, key.columns[0], ids)
	return append(children, rows...), err
}

func (c *cascade) archivedTable(table tableName) *domain.ArchivedTable {
	i := slices.IndexFunc(c.archive.Tables, func(archived domain.ArchivedTable) bool { return archived.Name == table.String() })
	if i < 0 {
		i, c.archive.Tables = len(c.archive.Tables), append(c.archive.Tables, domain.ArchivedTable{Name: table.String()})
	}
	return &c.archive.Tables[i]
}

// keyOf gives a row's primary key, or all of it if the table has none.
func keyOf(row domain.Row, columns []column) domain.Row {
	key := domain.Row{}
	for _, column := range columns {
		if column.key {
			key[column.name] = row[column.name]
		}
	}
	if len(key) == 0 {
		return maps.Clone(row)
	}
	return key
}

// identity is a map key for some values of a table.
func identity(table tableName, values domain.Row) string {
	// Only SQLite's infinite floats fail to encode, and they fail the backup itself too.
	encoded, _ := json.Marshal(values)
	return table.String() + string(encoded)
}
