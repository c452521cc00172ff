package changes

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"

	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// each takes rows as the driver gives them, as Scan would cost more than the server's own work on a row.
// The visit must not use the session.
func each(ctx context.Context, s *mariadb.Session, statements string, visit func(row []sql.RawBytes) error) error {
	return s.Raw(func(conn any) error {
		rows, err := conn.(driver.QueryerContext).QueryContext(ctx, statements, nil)
		if err != nil {
			return err
		}
		results := rows.(driver.RowsNextResultSet)
		for err = eachRow(rows, visit); err == nil && results.HasNextResultSet(); {
			if err = results.NextResultSet(); err == nil {
				err = eachRow(rows, visit)
			}
		}
		if errors.Is(err, io.EOF) { // the last statements gave no rows
			err = nil
		}
		return cmp.Or(err, rows.Close())
	})
}

func eachRow(rows driver.Rows, visit func(row []sql.RawBytes) error) error {
	values := make([]driver.Value, len(rows.Columns()))
	row := make([]sql.RawBytes, len(values))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				row[i] = nil
			case []byte:
				row[i] = value
			default: // a number, in the fewest digits that give it back
				row[i] = fmt.Append(nil, value)
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

// Try has the server parse a statement and check the account's rights, without running it.
func Try(ctx context.Context, s *mariadb.Session, statement string) error {
	const notPreparable = 1295
	prepared, err := s.PrepareContext(ctx, statement)
	if err == nil {
		return prepared.Close()
	}
	if dbpool.Number(err) == notPreparable {
		return nil
	}
	return err
}

// ErrSyntax is the server's number for SQL that it cannot parse.
const ErrSyntax = 1064

// cutOrRounded lists the warnings by which the server says that it changed or guessed a value.
var cutOrRounded = []string{"1260", "1264", "1265", "1292", "1301", "1365", "1366", "1406", "1411", "1441", "1931"}

// CheckWarnings fails if the last statement got a value only by guessing or cutting. Even a strict server merely
// warns of that in a query, and of a rounded DECIMAL in a write.
func CheckWarnings(ctx context.Context, s *mariadb.Session) error {
	return each(ctx, s, "SHOW WARNINGS", func(row []sql.RawBytes) error {
		if !slices.Contains(cutOrRounded, string(row[1])) {
			return nil
		}
		s.Retire() // MariaDB keeps a warning until a statement reads a table
		return contracts.Errorf(contracts.Invalid,
			"a value could not be computed exactly, or would be cut or rounded: "+
				"%s; make the SQL handle that case, as with ROUND or a narrower WHERE", contracts.Private(string(row[2])))
	})
}

// Analyze runs an ANALYZE TABLE, which commits, and reports a failure in its rows.
func (tx *Tx) Analyze(ctx context.Context, statement string) error {
	const kind, text = 2, 3
	return tx.Each(ctx, statement, func(row []sql.RawBytes) error {
		if string(row[kind]) == "Error" {
			return errors.New(string(row[text]))
		}
		return nil
	})
}
