package ddl

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/journal"
)

// scratchPrefix starts the name of each table that lasts for one call. A connection's id follows, under which name
// the connection also holds a lock: tables whose lock is free were left by a process that died.
const scratchPrefix = config.UndoTable + "_try_"

var scratchNumber atomic.Int64

// scratchSpace hands out names for short-lived tables, views and constraints, beside the journal.
type scratchSpace struct {
	journal *journal.Journal
	home    string // the journal's database
	owner   string
	tables  []domain.Name
}

// openScratch returns an Obstacle if there can be no journal. It must run before any table is locked.
func (s *session) openScratch(ctx context.Context) (err error) {
	if s.owner != "" {
		return nil
	}
	if s.home, err = s.journal.Prepare(ctx, s.Session); err != nil {
		return err
	}
	var abandoned []string
	err = s.SelectContext(ctx, &abandoned, `SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ?
		AND TABLE_NAME LIKE ? AND IS_FREE_LOCK(SUBSTRING_INDEX(TABLE_NAME, '_', 4))`,
		s.home, strings.ReplaceAll(scratchPrefix, "_", `\_`)+"%")
	if err != nil {
		return err
	}
	for _, name := range abandoned {
		s.tables = append(s.tables, domain.Name{Database: s.home, Name: name})
	}
	s.dropScratch(ctx)
	if err := s.GetContext(ctx, &s.owner, "SELECT CONCAT(?, CONNECTION_ID())", scratchPrefix); err != nil {
		return err
	}
	_, err = s.ExecContext(ctx, "DO GET_LOCK(?, 0)", s.owner)
	return err
}

// uniqueName ends in a letter, so that none is the start of another.
func (space *scratchSpace) uniqueName() string {
	return fmt.Sprintf("%s_%dx", space.owner, scratchNumber.Add(1))
}

// newScratch names a table that dropScratch will remove.
func (s *session) newScratch(ctx context.Context) (domain.Name, error) {
	if err := s.openScratch(ctx); err != nil {
		return domain.Name{}, err
	}
	s.tables = append(s.tables, domain.Name{Database: s.home, Name: s.uniqueName()})
	return s.tables[len(s.tables)-1], nil
}

// dropScratch leaves what it cannot drop to the next openScratch.
func (s *session) dropScratch(ctx context.Context) {
	if len(s.tables) > 0 {
		_ = s.dropTables(ctx, s.tables...)
		for _, name := range s.tables {
			_ = s.do(ctx, "DROP VIEW IF EXISTS "+name.Quoted())
		}
		s.tables = nil
	}
}

func (s *session) dropTables(ctx context.Context, tables ...domain.Name) error {
	if len(tables) == 0 {
		return nil
	}
	return s.do(ctx, "DROP TABLE IF EXISTS "+list(tables, domain.Name.Quoted))
}

// list joins the SQL for each item with commas.
func list[Item any](items []Item, sql func(Item) string) string { return joined(items, sql, ",") }

func joined[Item any](items []Item, sql func(Item) string, separator string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return strings.Join(parts, separator)
}
