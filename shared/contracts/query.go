package contracts

import (
	"encoding/json"
	"time"
)

// RowFormat is the shape of a query's rows in a reply.
type RowFormat string

// The row formats.
const (
	FormatObjects RowFormat = "objects" // an object for each row, by column name
	FormatTable   RowFormat = "table"   // the column names once, and an array for each row
)

// Enum lists the formats for tool schemas.
func (RowFormat) Enum() []string { return []string{string(FormatObjects), string(FormatTable)} }

// QueryRequest asks for one read.
type QueryRequest struct {
	Database string // empty is the default database
	Query    string
	Params   []json.RawMessage // a scalar for each placeholder
	MaxRows  int
	Format   RowFormat
}

// QueryResponse is the result of a read. Its rows are already JSON.
type QueryResponse struct {
	Columns  json.RawMessage // the names, in FormatTable only
	Rows     json.RawMessage
	RowCount int
	Masked   []string // the columns whose values are markers
	Elapsed  time.Duration
	Cut      string // what was left out, and how to get it; empty if the result is whole
}
