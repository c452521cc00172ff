package changes

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// MaxComputedBytes bounds the computed values that one call holds in memory.
const MaxComputedBytes = 64 << 20

// ErrSyntax is the server's number for SQL that it cannot parse.
const ErrSyntax = 1064

// Source is a result column of a caller's SQL, whose values will be stored.
type Source struct {
	Name    string
	kind    domain.Kind
	instant bool
}

// Probe returns the result columns of a caller's query without running it. It uses a read-only
// session, where the server refuses a query that could reach a stored function that writes.
func Probe(ctx context.Context, db *mariadb.DB, query mariadb.Query) (sources []Source, err error) {
	query.SQL = "SELECT * FROM (" + query.SQL + "\n) mcp_source LIMIT 0"
	err = db.Read(ctx, query, func(ctx context.Context, s *mariadb.Session, statement string) error {
		rows, err := s.QueryContext(ctx, statement)
		if err != nil {
			return err
		}
		defer rows.Close()
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		sources = make([]Source, len(types))
		for i, t := range types {
			sources[i] = Source{t.Name(), domain.KindOf(t.DatabaseTypeName()), t.DatabaseTypeName() == "TIMESTAMP"}
		}
		return rows.Err()
	})
	return sources, err
}

// CheckReadOnly has the server refuse a query that could reach a stored function that writes, without running it.
func CheckReadOnly(ctx context.Context, db *mariadb.DB, query mariadb.Query) error {
	query.SQL = "SELECT 1 FROM DUAL WHERE FALSE AND EXISTS (" + query.SQL + "\n)"
	return db.Read(ctx, query, func(ctx context.Context, s *mariadb.Session, statement string) error {
		s.Retire() // the server may still work out a constant part of it, such as a view of one row
		_, err := s.ExecContext(ctx, statement)
		return err
	})
}

// InRepeatedHour is the condition that a TIMESTAMP's local time would be read back as another instant.
func InRepeatedHour(timestamp string) string {
	return "UNIX_TIMESTAMP(" + timestamp + ")<>UNIX_TIMESTAMP(CAST(" + timestamp + " AS DATETIME(6)))"
}

// repeatedHour stands for such a TIMESTAMP.
const repeatedHour = "repeated hour"

// read is SQL that sends the value of an expression exactly.
func (s Source) read(expression string, target *domain.Column) string {
	switch {
	case s.kind == domain.Bit:
		return "CAST(" + expression + " AS UNSIGNED)"
	case s.instant && target.Type.Name == "timestamp":
		return "IF(" + InRepeatedHour(expression) + ",'" + repeatedHour + "'," + expression + ")"
	}
	return domain.Type{Kind: s.kind}.Select(expression)
}

// literal stores what read sent, under the same rules as a value that the caller passed.
func (s Source) literal(raw []byte, target *domain.Column) (values.Literal, error) {
	kind := s.kind
	switch {
	case raw == nil:
		return values.Null, nil
	case kind == domain.Bit:
		kind = domain.Decimal
	case kind == domain.Binary || target.Type.Kind == domain.Binary:
		return values.Restored(domain.Type{Kind: domain.Binary}, raw), nil
	case kind == domain.Float && target.Type.Kind == domain.Double:
		kind = domain.Double
	case s.instant && string(raw) == repeatedHour:
		return "", contracts.Errorf(contracts.Invalid, "column %q would get a TIMESTAMP from the hour that repeats when the clocks go back, and "+
			"could be an hour off; leave those rows out, or accept that with CAST(... AS DATETIME(6))", target.Name)
	}
	return values.Stored(target.Type, target.Name, values.AppendJSON(kind, nil, raw))
}

// allowance counts the bytes of computed values against MaxComputedBytes.
type allowance int

func (a *allowance) spend(value values.Literal) error {
	const overhead = 16 // a string's header
	if *a += allowance(len(value) + overhead); *a > MaxComputedBytes {
		return contracts.Errorf(contracts.Denied, "the computed values take more than %d MB; change fewer rows in each call", MaxComputedBytes>>20)
	}
	return nil
}

// SelectRows runs a caller's query read-only, and returns its rows as values for the columns.
func SelectRows(ctx context.Context, db *mariadb.DB, query mariadb.Query, sources []Source, columns []*domain.Column) ([]NewRow, error) {
	reads := make([]string, len(sources))
	for i, source := range sources {
		reads[i] = source.read(domain.QuoteName(source.Name), columns[i])
	}
	var rows []NewRow
	var err error
	limit, inner := fmt.Sprintf("\nLIMIT %d", MaxRows+1), query.SQL
	// A subquery keeps its order only under a LIMIT. The server rejects ours if the query has its own.
	for _, innerLimit := range []string{limit, "\n"} {
		query.SQL = "SELECT " + strings.Join(reads, ",") + " FROM (" + inner + innerLimit + ") mcp_source" + limit
		err = db.Read(ctx, query, func(ctx context.Context, s *mariadb.Session, statement string) (err error) {
			rows, err = readRows(ctx, s, statement, sources, columns)
			return err
		})
		if dbpool.Number(err) != ErrSyntax {
			break
		}
	}
	return rows, err
}

func readRows(ctx context.Context, s *mariadb.Session, statement string, sources []Source, columns []*domain.Column) (rows []NewRow, err error) {
	var held allowance
	err = each(ctx, s, statement, func(raw []sql.RawBytes) (err error) {
		if len(rows) == MaxRows {
			return contracts.Errorf(contracts.Denied, "select returns more than %d rows, the most that one call changes; "+
				"copy them in batches, with a range of keys in its WHERE", MaxRows)
		}
		row := NewRow{Columns: columns, Values: make([]values.Literal, len(columns))}
		for i, source := range sources {
			if row.Values[i], err = source.literal(raw[i], columns[i]); err != nil {
				return err
			}
			if err := held.spend(row.Values[i]); err != nil {
				return err
			}
		}
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, checkWarnings(ctx, s)
}

// checkWarnings refuses computed values that the server got only by guessing or cutting. It would
// stop a write for that, but merely warns a query.
func checkWarnings(ctx context.Context, s *mariadb.Session) error {
	return each(ctx, s, "SHOW WARNINGS", func(row []sql.RawBytes) error {
		const deprecated, deprecatedForGood = "1287", "1681"
		if code := string(row[1]); string(row[0]) == "Note" || code == deprecated || code == deprecatedForGood {
			return nil
		}
		s.Retire() // MariaDB keeps a warning until a statement reads a table
		return contracts.Errorf(contracts.Invalid, "a value could not be computed exactly: %s; make the SQL handle that case", contracts.Private(string(row[2])))
	})
}
