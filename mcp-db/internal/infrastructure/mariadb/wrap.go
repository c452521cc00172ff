package mariadb

import (
	"bytes"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/dbpool"
)

// readWrapped reads the query through wrap. A subquery keeps its order, and on MariaDB its OFFSET, only under
// a limit, so one is added. The server rejects both forms if the query has its own, which serves as well.
func (r *reader) readWrapped(ctx context.Context, s *Session) error {
	const syntaxError = 1064
	query := withoutOuterOptions(r.SQL)
	if hasWords(query, "ORDER", "BY") || hasWords(query, "OFFSET") {
		for _, limit := range []string{"%s\nLIMIT %d", "%s\nFETCH FIRST %d ROWS ONLY"} {
			err := r.fetchWrapped(ctx, s, fmt.Sprintf(limit, query, r.MaxRows+1))
			if dbpool.Number(err) != syntaxError {
				return err
			}
		}
	}
	return r.fetchWrapped(ctx, s, query)
}

// fetchWrapped numbers the columns, as their own names may repeat. MySQL loses those
// numbers for some queries, such as one WITH ROLLUP, and then the names must do.
func (r *reader) fetchWrapped(ctx context.Context, s *Session, query string) error {
	numbers, names := make([]string, len(r.columns)), make([]string, len(r.columns))
	for i, column := range r.columns {
		numbers[i], names[i] = fmt.Sprintf("c%d", i), domain.QuoteName(column.Name)
	}
	err := r.fetch(ctx, s, "WITH mcp_result ("+strings.Join(numbers, ", ")+") AS "+r.wrap(query, numbers))
	if dbpool.Number(err) == dbpool.ErrUnknownColumn {
		err = r.fetch(ctx, s, "WITH mcp_result AS "+r.wrap(query, names))
	}
	return err
}

// checkTotals refuses a wrapped result that may lack the rows of ROLLUP. MySQL reads only the
// first row of a subquery in which it expects one group, as with WHERE on a whole key.
func (r *reader) checkTotals(s *Session) error {
	if s.MariaDB || r.result.Len() != 1 || !hasWords(r.SQL, "WITH", "ROLLUP") && !hasWords(r.SQL, "ROLLUP", "(") {
		return nil
	}
	return contracts.Errorf(contracts.Failed,
		"this result must be read through a subquery, where MySQL can lose the totals of ROLLUP; "+
			"leave out ROLLUP, or select BIT values as CAST(... AS UNSIGNED), "+
			"FLOAT ones as CAST(... AS DOUBLE) and huge ones as LEFT(..., 1000)")
}

// wrap has the server cut each value that may be huge to what a reply can show, and send its length in a
// column after the others. It also turns BIT into a plain integer, and FLOAT into an exact DOUBLE.
func (r *reader) wrap(query string, names []string) string {
	var cells, lengths []string
	for i, column := range r.columns {
		switch name := names[i]; {
		case unbounded(column.Kind):
			// A row may have hundreds of such columns, which share the reply.
			kept := min(r.Budget, (maxRowBytes+r.Budget)/len(r.columns))
			cells = append(cells, fmt.Sprintf("LEFT(%s, %d)", name, kept))
			lengths = append(lengths, "CHAR_LENGTH("+name+")")
		case column.Kind == domain.Bit:
			cells = append(cells, "CAST("+name+" AS UNSIGNED)")
		default:
			cells = append(cells, domain.Type{Kind: column.Kind}.Select(name))
		}
	}
	return "(" + query + "\n) SELECT " + strings.Join(append(cells, lengths...), ", ") + " FROM mcp_result"
}

// unwrap gives a row of a wrapped query the columns of the query itself.
func (r *reader) unwrap(row []driver.Value) []driver.Value {
	if !r.wrapped {
		return row
	}
	r.bits.see(row)
	lengths := row[len(r.columns):]
	for i, column := range r.columns {
		raw, isBytes := row[i].([]byte)
		if unbounded(column.Kind) {
			if length, _ := lengths[0].(int64); length > 0 {
				row[i] = values.Start{Bytes: raw, Length: int(length)}
			}
			lengths = lengths[1:]
		} else if column.Kind == domain.Bit && isBytes {
			row[i] = string(raw) // the driver gives the digits of an integer beyond int64
		}
	}
	return row[:len(r.columns)]
}

// ambiguousBits is a BIT value that the first read could not decide. The wrapped read must show one of its
// readings, because MariaDB garbles some computed BIT values on their way through a subquery.
type ambiguousBits struct {
	column   int
	readings []string // nil once one has been seen
}

func (u *ambiguousBits) see(row []driver.Value) {
	if u.readings == nil {
		return
	}
	number := bytes.Trim(values.AppendJSON(domain.Integer, nil, row[u.column]), `"`)
	if slices.Contains(u.readings, string(number)) {
		u.readings = nil
	}
}

func (u *ambiguousBits) check(columns []values.Column) error {
	if u.readings == nil {
		return nil
	}
	return contracts.Errorf(contracts.Failed,
		"the server does not send the BIT values of %q in a form that can be read exactly; "+
			"select CAST(... AS UNSIGNED) in its place", columns[u.column].Name)
}

func unbounded(kind domain.Kind) bool {
	return kind == domain.Text || kind == domain.Binary || kind == domain.JSON
}
