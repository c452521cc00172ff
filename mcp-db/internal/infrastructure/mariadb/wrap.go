package mariadb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	"mcp-servers/mcp-db/internal/infrastructure/values"
	"mcp-servers/shared/dbpool"
)

// readWrapped reads the query through wrap. A subquery keeps its order only under a LIMIT, so one is
// added; the server rejects that if the query has its own, which serves as well.
func (r *reader) readWrapped(ctx context.Context, s *Session) error {
	const syntaxError = 1064
	if strings.Contains(strings.ToLower(r.SQL), "order") {
		err := r.fetch(ctx, s, r.wrap(fmt.Sprintf("%s\nLIMIT %d", r.SQL, r.MaxRows+1)))
		if dbpool.Number(err) != syntaxError {
			return err
		}
	}
	return r.fetch(ctx, s, r.wrap(r.SQL))
}

// wrap has the server cut each value that may be huge to what a reply can show, and send its length in a
// column after the others. It also turns BIT into a plain integer, and FLOAT into an exact DOUBLE.
func (r *reader) wrap(query string) string {
	var names, cells, lengths []string
	for i, column := range r.columns {
		name := fmt.Sprintf("c%d", i)
		names = append(names, name)
		switch {
		case unbounded(column.Kind):
			// A row may have hundreds of such columns, which share the reply.
			cells = append(cells, fmt.Sprintf("LEFT(%s, %d)", name, min(r.Budget, maxRowBytes/len(r.columns)+r.Budget/len(r.columns))))
			lengths = append(lengths, "CHAR_LENGTH("+name+")")
		case column.Kind == values.Bit:
			cells = append(cells, "CAST("+name+" AS UNSIGNED)")
		default:
			cells = append(cells, values.Type{Kind: column.Kind}.Select(name))
		}
	}
	return "WITH mcp_result (" + strings.Join(names, ", ") + ") AS (" + query + "\n) SELECT " +
		strings.Join(append(cells, lengths...), ", ") + " FROM mcp_result"
}

// unwrap gives a row of a wrapped query the columns of the query itself.
func (r *reader) unwrap(row []driver.Value) []driver.Value {
	if !r.wrapped {
		return row
	}
	lengths := row[len(r.columns):]
	for i, column := range r.columns {
		raw, isBytes := row[i].([]byte)
		if unbounded(column.Kind) {
			if length, _ := lengths[0].(int64); length > 0 {
				row[i] = values.Start{Bytes: raw, Length: int(length)}
			}
			lengths = lengths[1:]
		} else if column.Kind == values.Bit && isBytes {
			row[i] = string(raw) // the driver gives the digits of an integer beyond int64
		}
	}
	return row[:len(r.columns)]
}

func unbounded(kind values.Kind) bool {
	return kind == values.Text || kind == values.Binary || kind == values.JSON
}
