package changes

import (
	"context"
	"path"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// HiddenFrom returns an Obstacle if the account's rights hide triggers of a table, or tables that may refer to it.
func HiddenFrom(ctx context.Context, s *mariadb.Session, table domain.Name) (Obstacle, error) {
	if obstacle, err := hiddenTriggers(ctx, s, table); obstacle != "" || err != nil {
		return obstacle, err
	}
	return hiddenTables(ctx, s, table.Database)
}

// hiddenTriggers is about MySQL, which shows an account without the TRIGGER privilege no sign of a trigger.
func hiddenTriggers(ctx context.Context, s *mariadb.Session, table domain.Name) (Obstacle, error) {
	if s.MariaDB {
		return "", nil
	}
	grants, err := s.Grants(ctx)
	for _, grant := range grants {
		inDatabase, _ := path.Match(strings.NewReplacer("%", "*", "_", "?").Replace(grant.Database), table.Database)
		if (inDatabase || grant.Database == table.Database) && (grant.Table == "*" || grant.Table == table.Name) &&
			(slices.Contains(grant.Privileges, "TRIGGER") || slices.Contains(grant.Privileges, "ALL PRIVILEGES")) {
			return "", nil
		}
	}
	return Obstaclef("the account cannot see whether table %q has a trigger; grant it TRIGGER on %s.*",
		table.Name, domain.QuoteName(table.Database)), err
}

// hiddenTables asks whether the account sees every foreign key from a database's tables.
func hiddenTables(ctx context.Context, s *mariadb.Session, database string) (Obstacle, error) {
	// The server says that a table does not exist only to an account that could read it if it did.
	_, err := s.ExecContext(ctx, "SELECT 1 FROM "+domain.Name{Database: database, Name: "mcp_undo_0"}.Quoted())
	if dbpool.LacksPrivilege(err) {
		_, err = s.ExecContext(ctx, "SELECT 1 FROM information_schema.INNODB_TRX LIMIT 1") // needs PROCESS
	}
	switch {
	case dbpool.LacksPrivilege(err):
		return Obstaclef("the account cannot see every table of database %q, and one may have a foreign key to this; "+
			"grant it SELECT on %s.*, or PROCESS", database, domain.QuoteName(database)), nil
	case dbpool.Number(err) == dbpool.ErrUnknownTable:
		return "", nil
	}
	return "", err
}
