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

// ScriptRequest runs statements as a caller wrote them, all or none.
type ScriptRequest struct {
	ExecuteContract
	SQL     string
	Params  []json.RawMessage
	MaxRows int // that any one statement may change
}

// UndoRequest takes a change back.
type UndoRequest struct {
	ID            int64
	DryRun        bool
	Confirm       bool // go ahead although newer data is destroyed
	SkipConflicts bool // restore the rows that can be, and leave the others undoable
}

// WriteResponse is the result of a write or its dry run. What does not apply to the call is nil or empty.
type WriteResponse struct {
	Table        string          `json:"table,omitempty"`
	InsertedID   json.RawMessage `json:"inserted_id,omitempty"`
	AffectedRows *int64          `json:"affected_rows,omitempty"`
	DeletedRows  *int64          `json:"deleted_rows,omitempty"`
	RestoredRows *int64          `json:"restored_rows,omitempty"`
	SkippedRows  *int64          `json:"skipped_rows,omitempty"`
	Conflicts    []RowConflict   `json:"conflicts,omitempty"` // the first few of the skipped rows
	Steps        []StepResult    `json:"steps,omitempty"`
	MoreSteps    int             `json:"more_steps,omitempty"` // that did not fit the reply
	*Preview
	Remaining   *int64    `json:"remaining,omitempty"`
	Cascades    []Cascade `json:"cascades,omitempty"`
	UndoID      int64     `json:"undo_id,omitempty"`
	Note        string    `json:"note,omitempty"`
	ExecutionMS float64   `json:"execution_ms"`
}

// StepResult is what one statement of a script did, or would do.
type StepResult struct {
	Step         int             `json:"step"`
	Operation    string          `json:"operation"`
	Table        string          `json:"table,omitempty"`
	AffectedRows *int64          `json:"affected_rows,omitempty"`
	InsertedID   json.RawMessage `json:"inserted_id,omitempty"`
	Cascades     []Cascade       `json:"cascades,omitempty"`
	Sample       *Sample         `json:"sample,omitempty"`
	RowCount     *int            `json:"row_count,omitempty"` // of a query
	Data         json.RawMessage `json:"data,omitempty"`
	Masked       []string        `json:"masked,omitempty"` // the columns of Data that hold markers
	Note         string          `json:"note,omitempty"`
}

// RowConflict is a row that an undo cannot put back.
type RowConflict struct {
	Table   string           `json:"table"`
	Key     json.RawMessage  `json:"key"`
	Reason  string           `json:"reason"`
	Columns []ColumnConflict `json:"columns,omitempty"`
}

// ColumnConflict is a value that someone has changed since it was written. An inserted row has no Old.
type ColumnConflict struct {
	Column  string          `json:"column"`
	Old     json.RawMessage `json:"old,omitempty"`
	Written json.RawMessage `json:"written"`
	Present json.RawMessage `json:"present"`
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
	By        string `json:"by,omitempty"`    // the client or person that made it
	Where     string `json:"where,omitempty"` // the host and folder of the process
	// Columns are those that it updated, with their table if it wrote several.
	Columns []string `json:"columns,omitempty"`
	Tables  []string `json:"tables,omitempty"` // if it wrote several
	// Standing says what is left of a change that was interrupted, or is partly undone.
	Standing string `json:"standing,omitempty"`
}
