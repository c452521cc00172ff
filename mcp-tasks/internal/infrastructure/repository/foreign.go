package repository

import (
	"context"
	"slices"

	sqlite3 "modernc.org/sqlite/lib"

	"mcp-servers/mcp-tasks/internal/infrastructure/foreign"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// forForeign lends the transaction to the code that deals with other programs' tables.
func (tx *Tx) forForeign() foreign.Transaction {
	return foreign.Transaction{
		Dialect: tx.dialect.catalogue, Query: tx.each, Exec: tx.run,
		ViolatesConstraint: violatesConstraint, Locking: tx.locking(),
		OwnColumns: map[foreign.Table][]string{
			foreign.Tasks:       append(tx.taskRecord(&contracts.Task{}).columns, "id", "waits_on", "awaited"),
			foreign.Assignments: append(tx.assignmentRecord(&contracts.TaskAssignment{}).columns, "id"),
			foreign.Results:     append(tx.resultRecord(&contracts.TaskResult{}).columns, "id"),
		},
	}
}

// violatesConstraint reports whether the database refused just the statement, and the transaction goes on.
func violatesConstraint(err error) bool {
	const notNull, noDefault, noParent = 1048, 1364, 1452
	return sqliteCode(err)&primaryCode == sqlite3.SQLITE_CONSTRAINT ||
		slices.Contains([]uint16{dbpool.ErrDuplicateKey, notNull, noDefault, noParent}, dbpool.Number(err))
}

// StoredContract is a row of a contracts table, which another program keeps.
type StoredContract struct {
	Name    string
	Version string
	Status  string
	YAML    string
}

// Contracts gives the rows of the contracts table, with at most chars characters of each text.
// There are none if the table is absent, or is about something else.
func (s *Store) Contracts(ctx context.Context, chars int) (rows []StoredContract, err error) {
	err = s.Read(ctx, func(tx *Tx) error {
		present, err := foreign.HasColumns(tx.forForeign(), "contracts", "name", "version", "status", "yaml_content")
		if err != nil || !present {
			return err
		}
		rows, err = selectAll[StoredContract](tx, `SELECT COALESCE(name, '') AS name, COALESCE(version, '') AS version,
				COALESCE(status, '') AS status, COALESCE(SUBSTR(yaml_content, 1, ?), '') AS yaml
			FROM contracts ORDER BY contracts.name, contracts.version`, chars)
		return err
	})
	return rows, err
}
