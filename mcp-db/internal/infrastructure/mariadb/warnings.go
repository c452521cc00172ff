package mariadb

import (
	"context"
	"strings"

	"github.com/go-sql-driver/mysql"

	"mcp-servers/shared/dbpool"
)

// errTableSkipped is a lock wait that names no table, as the policy may hide it.
var errTableSkipped error = &mysql.MySQLError{Number: dbpool.ErrLockWaitTimeout, Message: "a table is being altered"}

// CheckNoneSkipped follows a query on information_schema whose missing rows would be taken for a fact. MariaDB leaves
// out a table that a schema change has locked, with only a warning.
func (s *Session) CheckNoneSkipped(ctx context.Context) error {
	const skippedForDDL = 1684
	if !s.MariaDB {
		return nil
	}
	warnings, err := s.warnings(ctx)
	for _, w := range warnings {
		if w.Code == skippedForDDL || w.Code == dbpool.ErrLockWaitTimeout || w.Code == dbpool.ErrDeadlock {
			s.Retire() // MariaDB keeps a warning until a statement reads a table
			return errTableSkipped
		}
	}
	return err
}

// cutWarning returns the server's warning, if any, that the last result is incomplete.
func (s *Session) cutWarning(ctx context.Context) (string, error) {
	const groupConcatCut, packetOverflow = 1260, 1301
	warnings, err := s.warnings(ctx)
	if err != nil {
		return "", err
	}
	for _, w := range warnings {
		if w.Code == groupConcatCut || w.Code == packetOverflow || strings.Contains(w.Message, "may be incomplete") {
			s.Retire() // MariaDB keeps a warning until a statement reads a table
			return w.Message, nil
		}
	}
	return "", nil
}

type warning struct {
	Code    int    `db:"Code"`
	Message string `db:"Message"`
}

// warnings are those of the session's last statement.
func (s *Session) warnings(ctx context.Context) (warnings []warning, err error) {
	err = s.SelectContext(ctx, &warnings, "SHOW WARNINGS LIMIT 1024") // or the query's limit on rows would apply
	return warnings, err
}
