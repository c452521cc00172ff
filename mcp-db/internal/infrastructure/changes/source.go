package changes

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/mariadb"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
)

// maxComputedBytes bounds the computed values that one statement holds in memory.
const maxComputedBytes = 64 << 20

// source is a result column of a caller's SQL, whose values will be stored.
type source struct {
	name    string
	kind    domain.Kind
	scale   int64 // of a decimal
	instant bool
}

// sourcesOf returns the result columns of a query that gives no rows.
func sourcesOf(ctx context.Context, s *mariadb.Session, query string) (sources []source, err error) {
	err = s.Raw(func(conn any) error {
		rows, err := conn.(driver.QueryerContext).QueryContext(ctx, query, nil)
		if err != nil {
			return err
		}
		sources = describe(rows)
		return rows.Close()
	})
	return sources, err
}

func describe(rows driver.Rows) (sources []source) {
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		_, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		sources = append(sources, source{name, domain.KindOf(typeName), scale, typeName == "TIMESTAMP"})
	}
	return sources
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
		if missing := target.Type.Size - len(raw); target.Type.Name == "binary" && missing > 0 {
			raw = slices.Concat(raw, make([]byte, missing)) // as it will be stored, and so be found
		}
		return values.Restored(domain.Type{Kind: domain.Binary}, raw), nil
	case kind == domain.Float && target.Type.Kind == domain.Double:
		kind = domain.Double
	case s.instant && string(raw) == repeatedHour:
		return "", contracts.Errorf(contracts.Invalid,
			"column %q would get a TIMESTAMP from the hour that repeats when "+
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
		return contracts.Errorf(contracts.Denied,
			"the computed values take more than %d MB; change fewer rows in each "+
				"call, or copy them with a plain INSERT ... SELECT in db_apply", maxComputedBytes>>20)
	}
	return nil
}

// converter makes a literal of a value in one of a result's columns.
type converter func(column int, raw []byte) (values.Literal, error)

func (a *allowance) row(cells []sql.RawBytes, convert converter) ([]domain.Fragment, error) {
	row := make([]domain.Fragment, len(cells))
	for i, raw := range cells {
		value, err := convert(i, raw)
		if err == nil {
			row[i], err = Constant(value), a.spend(value)
		}
		if err != nil {
			return nil, err
		}
	}
	return row, nil
}

// Constant is a value as part of a statement.
func Constant(value values.Literal) domain.Fragment {
	return domain.Fragment{SQL: string(value), Constant: true}
}

// literals runs a query in the transaction, and returns its rows as values for the columns.
func (tx *Tx) literals(
	ctx context.Context, query string, columns []*domain.Column,
) (rows [][]domain.Fragment, err error) {
	var sources []source
	var held allowance
	add := func(cells []sql.RawBytes) error {
		if len(rows) == MaxRows {
			return &TooManyError{Rows: MaxRows + 1, AtLeast: true}
		}
		row, err := held.row(cells, func(i int, raw []byte) (values.Literal, error) {
			if sources[i].kind == domain.Bit {
				return values.Restored(domain.Type{Kind: domain.Bit}, raw), nil
			}
			return sources[i].literal(raw, columns[i], false)
		})
		rows = append(rows, row)
		return err
	}
	err = tx.Raw(func(conn any) error {
		// It is prepared because the text protocol prints a FLOAT to six digits only.
		prepared, err := conn.(driver.ConnPrepareContext).PrepareContext(ctx, query)
		if err != nil {
			return err
		}
		defer func() { _ = prepared.Close() }()
		result, err := prepared.(driver.StmtQueryContext).QueryContext(ctx, nil)
		if err != nil {
			return err
		}
		if sources, err = describe(result), errColumnCount; len(sources) == len(columns) {
			err = eachRow(result, add)
		}
		return cmp.Or(err, result.Close())
	})
	return rows, err
}
