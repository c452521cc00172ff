package contracts

import (
	"bytes"
	"encoding/json"
)

// ExecuteContract holds the terms that every write is made under.
type ExecuteContract struct {
	Database string // empty is the default database
	DryRun   bool   // report what would happen, and change nothing
	Confirm  bool   // go ahead although data is destroyed, or the change cannot be undone
}

// Cells maps column names to JSON, exactly as the caller wrote it.
type Cells = map[string]json.RawMessage

// RepeatedKey returns a key that a JSON object has twice. Decoding keeps only the last value,
// which would drop a condition and so widen a write.
func RepeatedKey(object json.RawMessage) (key string, found bool) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	seen := map[string]bool{}
	var value json.RawMessage
	for _, err := decoder.Token(); err == nil && decoder.More(); err = decoder.Decode(&value) {
		token, _ := decoder.Token() // the Decode that follows fails too
		if key, _ = token.(string); seen[key] {
			return key, true
		}
		seen[key] = true
	}
	return "", false
}

// InsertRequest adds Rows, or else the rows of the query Select.
type InsertRequest struct {
	ExecuteContract
	Table  string
	Rows   []Cells
	Select string
}

// MatchRequest picks the rows to update or delete.
type MatchRequest struct {
	ExecuteContract
	Table string
	Where Cells
	Limit int // 0 takes every match, if there are few
}

// UpdateRequest gives columns a value, or the result of an SQL expression.
type UpdateRequest struct {
	MatchRequest
	Data        Cells
	Expressions map[string]string
}

// StatementRequest runs one schema change.
type StatementRequest struct {
	ExecuteContract
	Statement string
	Params    []json.RawMessage
}

// WriteResponse is the result of a write or its dry run. What does not apply to the call is nil or empty.
type WriteResponse struct {
	Table        string          `json:"table,omitempty"`
	InsertedID   json.RawMessage `json:"inserted_id,omitempty"`
	AffectedRows *int64          `json:"affected_rows,omitempty"`
	DeletedRows  *int64          `json:"deleted_rows,omitempty"`
	RestoredRows *int64          `json:"restored_rows,omitempty"`
	*Preview
	Remaining   *int64    `json:"remaining,omitempty"`
	Cascades    []Cascade `json:"cascades,omitempty"`
	UndoID      int64     `json:"undo_id,omitempty"`
	Note        string    `json:"note,omitempty"`
	ExecutionMS float64   `json:"execution_ms"`
}

// Preview is what a dry run finds.
type Preview struct {
	DryRun       bool    `json:"dry_run"`
	MatchedRows  int64   `json:"matched_rows"`
	Undoable     bool    `json:"undoable"`
	NeedsConfirm bool    `json:"needs_confirm,omitempty"`
	Reason       string  `json:"reason,omitempty"` // why it cannot be undone
	Sample       *Sample `json:"sample,omitempty"`
}

// Sample is the first few rows of a change, as arrays of objects.
type Sample struct {
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
	// Truncated says that rows or cells of the sample did not fit the reply.
	Truncated bool `json:"truncated,omitempty"`
}

// Cascade counts the rows of a table that foreign keys delete or update along with a change.
type Cascade struct {
	Table   string `json:"table"`
	Deleted int    `json:"deleted,omitempty"`
	Updated int    `json:"updated,omitempty"`
}

// Change is an entry of the undo journal.
type Change struct {
	UndoID    int64  `json:"undo_id"`
	At        string `json:"at"` // RFC 3339, in UTC
	Operation string `json:"operation"`
	Database  string `json:"database"`
	Table     string `json:"table"`
	Rows      int64  `json:"rows"`
	Undone    bool   `json:"undone"`
}
