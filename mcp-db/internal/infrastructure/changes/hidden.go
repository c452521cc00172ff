package changes

import (
	"context"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/shared/dbpool"
)

// Without PROCESS, MariaDB's catalogue leaves out the foreign keys of tables that the account has no right to.
// The server follows them all the same, and its counters for the session show that it does.

// hiddenTables returns an Obstacle if the account cannot list the foreign keys of the table's own database.
func (tx *Tx) hiddenTables(ctx context.Context, table domain.Name) (Obstacle, error) {
	if _, err := tx.ReferencesTo(ctx, table); err != nil || !tx.lacksProcess {
		return "", err
	}
	if readsAll, err := tx.ReadsEveryTable(ctx, table.Database); readsAll || err != nil {
		return "", err
	}
	return Obstaclef("the account cannot see every table of database %q, and one may have a foreign key to this; "+
		"grant it SELECT on %s.*, or PROCESS", table.Database, domain.QuoteName(table.Database)), nil
}

// CheckChildren is for an undo that deletes or updates rows, and must first see that no other row refers to them.
// It returns an Obstacle if a table that the account may not read would follow the operation. One that would forbid it
// is none, as the server can be asked: askServer says that there may be such a table.
func (t *Table) CheckChildren(ctx context.Context, tx *Tx, operation Operation) (askServer bool, err error) {
	references, err := tx.ReferencesTo(ctx, t.ID())
	if err != nil {
		return false, err
	}
	for _, r := range references {
		if r.Hidden && r.Follows(operation) {
			return false, Obstaclef("a table that the account may not read refers to table %q; grant it SELECT on %s.*",
				t.Name, domain.QuoteName(r.Child.Database))
		}
		askServer = askServer || r.Hidden
	}
	obstacle, err := tx.unlistedKey(ctx, t.ID(), operation)
	if obstacle != "" {
		return false, obstacle
	}
	return askServer || tx.lacksProcess, err
}

// probe is a question that unlistedKey answers once for each transaction.
type probe struct {
	table     domain.Name
	operation Operation
}

// unlistedKey returns an Obstacle if deleting or updating rows of a table may cascade through a foreign key that
// ReferencesTo has not found.
func (tx *Tx) unlistedKey(ctx context.Context, table domain.Name, operation Operation) (Obstacle, error) {
	const tries = 3 // the count also rises when the server loads something into its caches
	obstacle, known := tx.probed[probe{table, operation}]
	if _, err := tx.ReferencesTo(ctx, table); err != nil || known || !tx.lacksProcess {
		return obstacle, err
	}
	obstacle = Obstaclef("a foreign key may cascade from table %q into a table that the account cannot see; "+
		"grant it PROCESS, and SELECT on any database that refers to this one", table.Name)
	for try := 0; try < tries && obstacle != "" && tx.MariaDB; try++ {
		switch listed, err := tx.opensOnlyListedTables(ctx, table, operation); {
		case listed, dbpool.LacksPrivilege(err): // without the right to the operation, there is another obstacle
			obstacle = ""
		case err != nil:
			return "", err
		}
	}
	if obstacle != "" { // the server has waited for every child, so one that was only busy shows by now
		if err := tx.checkLinksComplete(ctx); err != nil {
			return "", err
		}
	}
	tx.probed[probe{table, operation}] = obstacle
	return obstacle, nil
}
