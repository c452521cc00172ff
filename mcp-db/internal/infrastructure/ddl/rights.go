package ddl

import (
	"cmp"
	"context"
	"slices"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/definition"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
	"mcp-servers/shared/dbpool"
)

// absent names a table that never exists. A statement on it tests a right, which the server checks before it looks
// for the table.
func absent(database string) domain.Name {
	return domain.Name{Database: database, Name: config.UndoTable + "_0"}
}

// needs returns an Obstacle if the account may not run a statement, which must be one that cannot succeed.
func (s *session) needs(ctx context.Context, statement, rights, database string) error {
	switch err := s.do(ctx, statement); {
	case dbpool.LacksPrivilege(err):
		return changes.Obstaclef("the account lacks a right that the undo needs; grant it %s on %s.*",
			rights, domain.QuoteName(database))
	case err != nil && !rejected(err):
		return err
	}
	return nil
}

func (s *session) mayLock(ctx context.Context, database string) error {
	return s.needs(ctx, "LOCK TABLES "+absent(database).Quoted()+" WRITE", "LOCK TABLES and SELECT", database)
}

func (s *session) mayDrop(ctx context.Context, database string) error {
	return s.needs(ctx, "DROP TABLE "+absent(database).Quoted(), "DROP", database)
}

func (s *session) mayRename(ctx context.Context, database string) error {
	table := absent(database).Quoted()
	return s.needs(ctx, "RENAME TABLE "+table+" TO "+table, "ALTER, DROP, CREATE and INSERT", database)
}

// mayKeep checks the rights to keep a table or its values, and to bring them back.
func (s *session) mayKeep(ctx context.Context, table domain.Name) error {
	if err := s.openScratch(ctx); err != nil {
		return err
	}
	for _, database := range slices.Compact([]string{table.Database, s.home}) {
		none := absent(database).Quoted()
		err := cmp.Or(s.mayLock(ctx, database), s.mayRename(ctx, database),
			s.needs(ctx, "UPDATE "+none+" SET n=1", "UPDATE", database))
		if err != nil {
			return err
		}
	}
	obstacle, err := changes.HiddenFrom(ctx, s.Session, table)
	if err == nil && obstacle != "" {
		return obstacle
	}
	return err
}

// mayRefer checks the right to add foreign keys again, which only MySQL asks for.
func (s *session) mayRefer(ctx context.Context, child domain.Name, keys []definition.ForeignKey) error {
	for i := 0; i < len(keys) && !s.MariaDB; i++ {
		statement := "ALTER TABLE " + absent(child.Database).Quoted() + " ADD " + keys[i].SQL()
		if err := s.needs(ctx, statement, "ALTER and REFERENCES", keys[i].Parent.Database); err != nil {
			return err
		}
	}
	return nil
}
