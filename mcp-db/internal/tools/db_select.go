package tools

import (
	"context"
	"encoding/json"
	"strconv"

	"mcp-servers/mcp-db/internal/service"
	"mcp-servers/shared/contracts"
	"mcp-servers/shared/reply"
	"mcp-servers/shared/toolkit"
)

type selectArgs struct {
	Query   string              `json:"query" desc:"With ? for each of params." arg:"required,audit"`
	Params  []json.RawMessage   `json:"params" desc:"Values for the ?s, in order."`
	MaxRows int                 `json:"max_rows" desc:"Most rows to return." min:"1" default:"100"`
	Format  contracts.RowFormat `json:"format" desc:"table names the columns once, so more rows fit." default:"objects"`
	inDatabase
}

func dbSelect(s *service.Service) toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name: "db_select",
		Description: "Run one read: SELECT, WITH, SHOW, DESCRIBE or EXPLAIN. Values are exact: " +
			"DECIMAL and integers beyond 2^53 come as strings, binary as \"0x...\", dates as the server's text.",
		Effect: toolkit.ReadOnly,
	}, func(ctx context.Context, args selectArgs) (selectReply, error) {
		response, err := s.Select(ctx, contracts.QueryRequest{
			Database: args.Database, Query: args.Query, Params: args.Params, MaxRows: args.MaxRows, Format: args.Format,
		})
		return selectReply(response), err
	})
}

// selectReply encodes itself, as its rows are already JSON.
type selectReply contracts.QueryResponse

func (r selectReply) AppendJSON(dst []byte) []byte {
	if r.Columns == nil {
		dst = append(dst, `{"data":`...)
	} else {
		dst = append(append(append(dst, `{"columns":`...), r.Columns...), `,"rows":`...)
	}
	dst = append(dst, r.Rows...)
	dst = strconv.AppendInt(append(dst, `,"row_count":`...), int64(r.RowCount), 10)
	dst = strconv.AppendFloat(append(dst, `,"execution_ms":`...), float64(r.Elapsed.Microseconds())/1000, 'f', -1, 64)
	if len(r.Masked) > 0 {
		dst, _ = reply.Append(append(dst, `,"masked":`...), r.Masked) // texts always encode
	}
	if r.Cut != "" {
		dst = reply.AppendString(append(dst, `,"truncated":true,"truncated_note":`...), r.Cut)
	}
	return append(dst, '}')
}
