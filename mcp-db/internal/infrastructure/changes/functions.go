package changes

import (
	"context"
	"regexp"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// errExecuteDenied is also the error for a function that does not exist, unless the account could call any.
const errExecuteDenied = 1370

// StoredFunction returns the body of a stored function. It is empty if the account may not see it.
// For a built-in function, stored is false.
func StoredFunction(ctx context.Context, s *mariadb.Session, name domain.Name) (body string, stored bool, err error) {
	var bodies []string
	err = s.SelectContext(ctx, &bodies, `SELECT COALESCE(ROUTINE_DEFINITION, '') FROM information_schema.ROUTINES
		WHERE ROUTINE_SCHEMA = ? AND ROUTINE_NAME = ? AND ROUTINE_TYPE = 'FUNCTION'`, name.Database, name.Name)
	if err != nil || len(bodies) > 0 {
		return append(bodies, "")[0], true, err
	}
	// The catalogue leaves out functions that the account has no right to, but the parser knows them.
	if !bareName.MatchString(name.Name) {
		return "", false, nil
	}
	if _, err = s.ExecContext(ctx, "SELECT "+name.Name+"() LIMIT 0"); !dbpool.IsVerdict(err) {
		return "", false, err
	}
	return "", dbpool.Number(err) == errExecuteDenied, nil
}

var bareName = regexp.MustCompile(`^[\w[:^ascii:]]+$`)

// CheckReadOnly has the server refuse the queries that could reach a stored function that writes, without running
// them. A name that is missing, or a wrong number of arguments, is left to the statement that they stand for.
func CheckReadOnly(ctx context.Context, db *mariadb.DB, call mariadb.Call, queries []string) error {
	const noSuchFunction, argumentCount, builtIn = 1305, 1318, 1630
	harmless := []uint16{dbpool.ErrUnknownTable, noSuchFunction, argumentCount, builtIn, errExecuteDenied}
	return db.Read(ctx, mariadb.Query{Call: call}, func(ctx context.Context, s *mariadb.Session, prefix string) error {
		s.Retire() // the server may still work out a constant part of one, such as a view of one row
		for _, query := range queries {
			_, err := s.ExecContext(ctx, prefix+"SELECT 1 FROM DUAL WHERE FALSE AND EXISTS ("+query+")")
			if err != nil && !slices.Contains(harmless, dbpool.Number(err)) && !dbpool.LacksPrivilege(err) {
				return err
			}
		}
		return nil
	})
}
