package changes

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

const (
	// maxComputedBytes bounds the computed values that one statement holds in memory.
	maxComputedBytes = 64 << 20
	// maxSelectedRows bounds the rows that db_insert takes from a query.
	maxSelectedRows = 10_000
)

// source is a result column of a caller's SQL, whose values will be stored.
type source struct {
	name    string
	kind    domain.Kind
	scale   int64 // of a decimal
	instant bool
}

// sourcesOf returns the result columns of a query that gives no rows.
func sourcesOf(ctx context.Context, s *mariadb.Session, query string) ([]source, error) {
	rows, err := s.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return describe(rows)
}

func describe(rows *sql.Rows) ([]source, error) {
	types, err := rows.ColumnTypes()
	sources := make([]source, len(types))
	for i, t := range types {
		_, scale, _ := t.DecimalSize()
		sources[i] = source{t.Name(), domain.KindOf(t.DatabaseTypeName()), scale, t.DatabaseTypeName() == "TIMESTAMP"}
	}
	return sources, err
}

// CheckReadOnly has the server refuse the queries that could reach a stored function that writes, without running
// them. A name that is missing, or a wrong number of arguments, is left to the statement that they stand for.
func CheckReadOnly(ctx context.Context, db *mariadb.DB, call mariadb.Call, queries []string) error {
	const noSuchFunction, argumentCount, builtIn = 1305, 1318, 1630
	harmless := []uint16{dbpool.ErrUnknownTable, noSuchFunction, argumentCount, builtIn}
	return db.Read(ctx, mariadb.Query{Call: call}, func(ctx context.Context, s *mariadb.Session, prefix string) error {
		s.Retire() // the server may still work out a constant part of one, such as a view of one row
		for _, query := range queries {
			_, err := s.ExecContext(ctx, prefix+"SELECT 1 FROM DUAL WHERE FALSE AND EXISTS ("+query+")")
			if err != nil && !slices.Contains(harmless, dbpool.Number(err)) && !lacksRight(err) {
				return err
			}
		}
		return nil
	})
}

// lacksRight is also true of a function that the account may not call, as it may not call one that does not exist.
func lacksRight(err error) bool {
	return dbpool.LacksPrivilege(err) || dbpool.Number(err) == errExecuteDenied
}

// InRepeatedHour is the condition that a TIMESTAMP's local time would be read back as another instant.
func InRepeatedHour(timestamp string) string {
	return "UNIX_TIMESTAMP(" + timestamp + ")<>UNIX_TIMESTAMP(CAST(" + timestamp + " AS DATETIME(6)))"
}

// repeatedHour stands for such a TIMESTAMP.
const repeatedHour = "repeated hour"

// read is SQL that sends the value of an expression exactly.
func (s source) read(expression string, target *domain.Column) string {
	switch {
	case s.kind == domain.Bit:
		return "CAST(" + expression + " AS UNSIGNED)"
	case s.instant && target.Type.Name == "timestamp":
		return "IF(" + InRepeatedHour(expression) + ",'" + repeatedHour + "'," + expression + ")"
	}
	return domain.Type{Kind: s.kind}.Select(expression)
}

// mayRound reports whether a column could take one of the source's values in another form, without an error.
func (s source) mayRound(t domain.Type) bool {
	if t.Kind == domain.Integer || t.Kind == domain.Decimal {
		return s.kind != domain.Integer && (s.kind != domain.Decimal || s.scale > int64(t.Scale))
	}
	return t.Kind != domain.Binary && t.Kind != domain.JSON && t.Name != "longtext"
}

// literal stores what read sent. With exact, the rules are those for a value that the caller passed.
func (s source) literal(raw []byte, target *domain.Column, exact bool) (values.Literal, error) {
	kind := s.kind
	switch {
	case raw == nil:
		return values.Null, nil
	case kind == domain.Bit:
		kind = domain.Decimal
	case kind == domain.Binary || target.Type.Kind == domain.Binary && target.Type.Name != "vector":
		return values.Restored(domain.Type{Kind: domain.Binary}, raw), nil
	case kind == domain.Float && target.Type.Kind == domain.Double:
		kind = domain.Double
	case s.instant && string(raw) == repeatedHour:
		return "", contracts.Errorf(contracts.Invalid, "column %q would get a TIMESTAMP from the hour that repeats when "+
			"the clocks go back, and could be an hour off; leave those rows out, or accept that with "+
			"CAST(... AS DATETIME(6))", target.Name)
	}
	switch {
	case exact:
		return values.Stored(target.Type, target.Name, values.AppendJSON(kind, nil, raw))
	case target.Type.Kind == domain.Text:
		return values.Quote(string(raw)), nil
	}
	return values.Restored(domain.Type{Kind: kind}, raw), nil
}

// allowance counts the bytes of computed values against maxComputedBytes.
type allowance int

func (a *allowance) spend(value values.Literal) error {
	const overhead = 16 // a string's header
	if *a += allowance(len(value) + overhead); *a > maxComputedBytes {
		return contracts.Errorf(contracts.Denied, "the computed values take more than %d MB; change fewer rows in each "+
			"call, or copy them with a plain INSERT ... SELECT in db_apply", maxComputedBytes>>20)
	}
	return nil
}

// Constant is a value as part of a statement.
func Constant(value values.Literal) domain.Fragment {
	return domain.Fragment{SQL: string(value), Constant: true}
}

// SelectRows runs a caller's query read-only, and returns its rows as exact values for the columns that
// columnsFor gives for the names of its results.
func SelectRows(ctx context.Context, db *mariadb.DB, query mariadb.Query,
	columnsFor func(names []string) ([]*domain.Column, error),
) (rows [][]domain.Fragment, err error) {
	var sources []source
	var columns []*domain.Column
	probe := query
	probe.SQL = "SELECT * FROM (" + query.SQL + "\n) mcp_source LIMIT 0"
	err = db.Read(ctx, probe, func(ctx context.Context, s *mariadb.Session, statement string) (err error) {
		sources, err = sourcesOf(ctx, s, statement)
		return err
	})
	if err == nil {
		columns, err = columnsFor(BatchOf(sources, func(s source) string { return s.name }))
	}
	if err != nil {
		return nil, err
	}
	names, reads := make([]string, len(sources)), make([]string, len(sources))
	for i, source := range sources {
		names[i] = domain.QuoteName(source.name)
		reads[i] = source.read(names[i], columns[i])
	}
	// The query itself comes first. In a subquery the server would gather all its rows before it sent one.
	plain := slices.Equal(names, reads)
	rows, err = readRows(ctx, db, query, func(i int, raw []byte) (values.Literal, error) {
		if !plain { // only the size counts
			return values.Literal(raw), nil
		}
		return sources[i].literal(raw, columns[i], true)
	})
	if err != nil || plain {
		return rows, err
	}
	// A subquery keeps its order only under a LIMIT. The server rejects ours if the query has its own.
	inner := query.SQL
	for _, limit := range []string{fmt.Sprintf("\nLIMIT %d", maxSelectedRows+1), "\n"} {
		query.SQL = "SELECT " + strings.Join(reads, ",") + " FROM (" + inner + limit + ") mcp_source"
		rows, err = readRows(ctx, db, query, func(i int, raw []byte) (values.Literal, error) {
			return sources[i].literal(raw, columns[i], true)
		})
		if dbpool.Number(err) != ErrSyntax {
			break
		}
	}
	return rows, err
}

// readRows stops the query as soon as it refuses a row.
func readRows(ctx context.Context, db *mariadb.DB, query mariadb.Query,
	convert func(column int, raw []byte) (values.Literal, error),
) (rows [][]domain.Fragment, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var held allowance
	add := func(cells []sql.RawBytes) error {
		if len(rows) == maxSelectedRows {
			return contracts.Errorf(contracts.Denied, "select returns more than %d rows, the most that db_insert takes; "+
				"use INSERT ... SELECT in db_apply", maxSelectedRows)
		}
		row := make([]domain.Fragment, len(cells))
		for i, raw := range cells {
			value, err := convert(i, raw)
			if err == nil {
				row[i], err = Constant(value), held.spend(value)
			}
			if err != nil {
				return err
			}
		}
		rows = append(rows, row)
		return nil
	}
	err = db.Read(ctx, query, func(ctx context.Context, s *mariadb.Session, statement string) error {
		rows, held = nil, 0
		err := each(ctx, s, statement, func(cells []sql.RawBytes) error {
			err := add(cells)
			if err != nil {
				stop()
			}
			return err
		})
		if err != nil {
			return err
		}
		return checkWarnings(ctx, s)
	})
	return rows, err
}

// literals runs a query in the transaction, and returns its rows as values for the columns.
func (tx *Tx) literals(ctx context.Context, query string, columns []*domain.Column) ([][]domain.Fragment, error) {
	prepared, err := tx.PrepareContext(ctx, query) // the text protocol prints a FLOAT to six digits only
	if err != nil {
		return nil, err
	}
	defer func() { _ = prepared.Close() }()
	result, err := prepared.QueryContext(ctx)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	sources, err := describe(result)
	if err != nil {
		return nil, err
	}
	if len(sources) != len(columns) {
		return nil, errColumnCount
	}
	var rows [][]domain.Fragment
	var held allowance
	err = eachRow(result, func(cells []sql.RawBytes) error {
		if len(rows) == MaxRows {
			return &TooManyError{Rows: MaxRows + 1, AtLeast: true}
		}
		row := make([]domain.Fragment, len(cells))
		for i, raw := range cells {
			value, err := sources[i].literal(raw, columns[i], false)
			if sources[i].kind == domain.Bit {
				value = values.Restored(domain.Type{Kind: domain.Bit}, raw)
			}
			if err == nil {
				row[i], err = Constant(value), held.spend(value)
			}
			if err != nil {
				return err
			}
		}
		rows = append(rows, row)
		return nil
	})
	return rows, err
}
