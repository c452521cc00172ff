package changes

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/shared/dbpool"
)

// MaxCounted is where counting the rows at stake stops.
const MaxCounted = 10_000_000

// CountRows counts the rows of a table or some of its partitions, with their history, up to MaxCounted.
func CountRows(ctx context.Context, s *mariadb.Session, t *domain.Table, partitions []string) (rows int64, err error) {
	from := t.Quoted()
	if len(partitions) > 0 {
		from += " PARTITION (" + domain.QuoteAll(partitions) + ")"
	} else if t.Versioned {
		from += " FOR SYSTEM_TIME ALL"
	}
	// A LIMIT in a subquery would fill a temporary table, so it is only used to look past the end.
	var more []int
	if err := s.SelectContext(ctx, &more, "SELECT 1 FROM "+from+" LIMIT 1 OFFSET "+strconv.Itoa(MaxCounted-1)); err != nil || len(more) > 0 {
		return MaxCounted, err
	}
	err = s.GetContext(ctx, &rows, "SELECT COUNT(*) FROM "+from)
	return rows, err
}

// Values names those of a column's values that a schema change would alter, as an SQL condition. Empty is none.
type Values string

// Nulls are a column's NULLs.
func Nulls(c *domain.Column) Values { return Values(domain.QuoteName(c.Name) + " IS NULL") }

// Unnumbered are the values that AUTO_INCREMENT replaces.
func Unnumbered(c *domain.Column) Values {
	return Nulls(c) + " OR NOT " + Values(domain.QuoteName(c.Name))
}

// CutShort are the values that end in white space for which a new type has no room.
func CutShort(c *domain.Column, now domain.Type) Values {
	return Values(now.CutsSpaceOf(domain.QuoteName(c.Name), c.Type))
}

// In reports whether a table has any of the values.
func (v Values) In(ctx context.Context, s *mariadb.Session, t *domain.Table) (found bool, err error) {
	if v != "" {
		err = s.GetContext(ctx, &found, "SELECT EXISTS (SELECT 1 FROM "+t.Quoted()+" WHERE "+string(v)+")")
	}
	return found, err
}

// IsSequence reports whether a table is one of MariaDB's sequences.
func IsSequence(ctx context.Context, s *mariadb.Session, t *domain.Table) (bool, error) {
	types, err := s.Types(ctx, t.Database, []string{t.Name})
	return types[t.Name].Type == "SEQUENCE", err
}

// PartitionedByList reports whether a table's partitions each take a list of values.
func PartitionedByList(ctx context.Context, s *mariadb.Session, t *domain.Table) (bool, error) {
	definition, _, err := s.Definition(ctx, t.ID())
	return strings.Contains(definition, "PARTITION BY LIST"), err
}

// RunDDL runs a schema change, which commits by itself. It returns the number of rows that the server wrote or copied.
func RunDDL(ctx context.Context, s *mariadb.Session, statement string) (int64, error) {
	result, err := s.ExecContext(ctx, statement)
	if dbpool.IsConnectionLost(err) {
		return 0, fmt.Errorf("%w: no answer came to the statement (%w)", ErrOutcomeUnknown, err)
	}
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
