package foreign

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Attachments is what other programs keep about some rows of the shared tables.
type Attachments struct {
	// Columns holds the values of their columns in those rows, and their odd values in ours, by table and id.
	Columns map[Table]map[int64]domain.Row
	// Tables holds their own rows that deleting ours would delete or unlink.
	Tables []domain.ArchivedTable
}

// cascade follows a deletion through the foreign keys of other programs' tables.
type cascade struct {
	*Catalogue
	found Attachments
	// deleted holds the rows met so far, by table and key.
	deleted map[string]bool
}

// deletedRows are rows of one table, with at least the columns that others refer to.
type deletedRows struct {
	table Table
	rows  []domain.Row
}

// Attachments reads what other programs keep about the rows of the shared tables that have these ids.
func (c *Catalogue) Attachments(ids map[Table][]int64) (Attachments, error) {
	walk := cascade{c, Attachments{Columns: map[Table]map[int64]domain.Row{}}, map[string]bool{}}
	var queue []deletedRows
	for _, table := range []Table{Tasks, Assignments, Results} {
		rows, err := walk.readShared(table, ids[table])
		if err == nil {
			err = walk.readOdd(table, ids[table])
		}
		if err != nil {
			return Attachments{}, err
		}
		queue = append(queue, deletedRows{table, rows})
	}
	for i := 0; i < len(queue); i++ {
		for _, key := range c.keys {
			if key.parent != queue[i].table || len(queue[i].rows) == 0 {
				continue
			}
			rows, err := walk.follow(key, queue[i].rows)
			if err != nil {
				return Attachments{}, err
			}
			queue = append(queue, deletedRows{key.table, rows})
		}
	}
	return walk.found, nil
}

// readShared notes other programs' columns in rows of a shared table, and gives those rows as foreign keys see them.
func (c *cascade) readShared(table Table, ids []int64) ([]domain.Row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	all, err := c.columnsOf(table)
	if err != nil {
		return nil, err
	}
	referenced := map[string]bool{}
	for _, key := range c.keys {
		if key.parent == table {
			maps.Copy(referenced, domain.SetOf(key.referenced))
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(all), func(column column) bool {
		return c.isOwn(table, column.Name) && !referenced[column.Name] && column.Name != "id"
	})
	c.found.Columns[table] = map[int64]domain.Row{}
	if len(wanted) == 1 && len(referenced) == 0 {
		return nil, nil
	}
	rows, err := c.rowsWithIDs(table, wanted, "id", ids)
	for _, row := range rows {
		c.deleted[identity(table, keyOf(row, all))] = true
		extra := maps.Clone(row)
		maps.DeleteFunc(extra, func(name string, _ domain.Cell) bool { return c.isOwn(table, name) })
		id, _ := row["id"].Value.(int64)
		c.found.Columns[table][id] = extra
	}
	return rows, err
}

// readOdd notes the odd values that other programs have put in our own columns of a shared table.
func (c *cascade) readOdd(table Table, ids []int64) error {
	read, conditions := []column{{Name: "id", Type: "bigint"}}, []string{"FALSE"}
	for _, column := range c.columns[table] {
		if condition := c.tx.Dialect.mayBeOdd[column.Type]; condition != "" && c.isOwn(table, column.Name) {
			read = append(read, column)
			conditions = append(conditions, fmt.Sprintf(condition, dbpool.QuoteName(column.Name)))
		}
	}
	for chunk := range slices.Chunk(ids, ListChunk) {
		rows, err := c.rows(table, read, "id IN (?) AND ("+strings.Join(conditions, " OR ")+")", chunk)
		if err != nil {
			return err
		}
		for _, row := range rows {
			id, _ := row["id"].Value.(int64)
			for _, column := range read {
				if !column.isOdd(row[column.Name]) {
					delete(row, column.Name)
				}
			}
			maps.Copy(row, c.found.Columns[table][id])
			c.found.Columns[table][id] = row
		}
	}
	return nil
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
	children = slices.DeleteFunc(children, func(row domain.Row) bool {
		return c.deleted[identity(key.table, keyOf(row, columns))]
	})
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
		where, args := matching(reference)
		rows, err := c.rows(key.table, columns, where, args...)
		if err != nil {
			return nil, err
		}
		children = append(children, rows...)
	}
	rows, err := c.rowsWithIDs(key.table, columns, key.columns[0], ids)
	return append(children, rows...), err
}

func (c *cascade) archivedTable(table Table) *domain.ArchivedTable {
	i := slices.IndexFunc(c.found.Tables, func(t domain.ArchivedTable) bool { return t.Name == table.String() })
	if i < 0 {
		i, c.found.Tables = len(c.found.Tables), append(c.found.Tables, domain.ArchivedTable{Name: table.String()})
	}
	return &c.found.Tables[i]
}

// keyOf gives a row's primary key, or all of it if the table has none.
func keyOf(row domain.Row, columns []column) domain.Row {
	key := domain.Row{}
	for _, column := range columns {
		if column.InPrimaryKey {
			key[column.Name] = row[column.Name]
		}
	}
	if len(key) == 0 {
		return maps.Clone(row)
	}
	return key
}

// identity is a map key for some values of a table.
func identity(table Table, values domain.Row) string {
	// Only SQLite's infinite floats fail to encode, and they fail the backup itself too.
	encoded, _ := json.Marshal(values)
	return table.String() + string(encoded)
}
