package service

import (
	"context"
	"fmt"

	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/reply"
)

const (
	// A page holds at most this many tables: fewer when each must be opened.
	maxNamedTables, maxOpenedTables = 1000, 300
	// Rows are counted exactly in a table below maxCountedRows, until one call has counted about maxCountedTotal.
	maxCountedRows, maxCountedTotal = 100_000, 1_000_000
)

// Paging says where a page of a listing stands.
type Paging struct {
	Total      int    `json:"total"`
	NextOffset int    `json:"next_offset,omitempty"`
	Truncated  bool   `json:"truncated,omitempty"`
	Note       string `json:"truncated_note,omitempty"`
}

// window returns up to limit names from offset on.
func window(names []string, offset, limit int) []string {
	names = names[min(offset, len(names)):]
	return names[:min(limit, len(names))]
}

// pageOf keeps the items that the reply's size allows, and says where they stand.
func pageOf[Item any](size reply.Size, items []Item, offset, total int) ([]Item, Paging) {
	items = reply.First(size, items)
	paging := Paging{Total: total}
	if next := offset + len(items); next < total {
		paging.NextOffset, paging.Truncated = next, true
		paging.Note = fmt.Sprintf("%d more tables follow: call again with offset %d.", total-next, next)
	}
	return items, paging
}

// TableList is the reply of db_tables.
type TableList struct {
	Database string       `json:"database"`
	Tables   []TableEntry `json:"tables"`
	Paging
}

// TableEntry is one table or view. A view has no row count, since counting would run its query.
type TableEntry struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	RowCount  *int64 `json:"row_count,omitempty"`
	Estimated bool   `json:"estimated,omitempty"`
}

// Tables lists a page of a database's tables and views.
func (s *Service) Tables(ctx context.Context, database string, countRows bool, offset int) (list TableList, err error) {
	in, err := s.scope(ctx, database)
	if err != nil {
		return list, err
	}
	err = s.db.Inspect(ctx, in.call(), func(ctx context.Context, session *mariadb.Session) error {
		all, err := in.visibleTables(ctx, session, in.database)
		if err != nil {
			return err
		}
		names, read := window(all, offset, maxNamedTables), session.Types
		if countRows {
			names, read = window(all, offset, maxOpenedTables), session.Statuses
		}
		statuses, err := read(ctx, in.database, names)
		if err != nil {
			return err
		}
		entries := make([]TableEntry, len(names))
		for i, name := range names {
			status := statuses[name]
			entries[i] = TableEntry{Name: name, Type: status.Type, RowCount: status.Rows, Estimated: status.Rows != nil}
		}
		countSmallTables(ctx, session, in.database, entries)
		list, err = reply.Fitted(ctx, func(size reply.Size) TableList {
			tables, paging := pageOf(size, entries, offset, len(all))
			return TableList{in.database, tables, paging}
		})
		return err
	})
	return list, err
}

// countSmallTables puts exact counts in the place of estimates, where counting is quick.
func countSmallTables(ctx context.Context, session *mariadb.Session, database string, entries []TableEntry) {
	var small []*TableEntry
	var names []string
	var total int64
	for i, entry := range entries {
		if entry.Estimated && *entry.RowCount < maxCountedRows && total+*entry.RowCount <= maxCountedTotal {
			small, names, total = append(small, &entries[i]), append(names, entry.Name), total+*entry.RowCount
		}
	}
	// If a table is locked or unreadable, the estimates stand, and are marked as such.
	counts, _ := session.CountRows(ctx, database, names, maxCountedRows)
	for i, count := range counts {
		small[i].RowCount, small[i].Estimated = &count, count == maxCountedRows
	}
}
