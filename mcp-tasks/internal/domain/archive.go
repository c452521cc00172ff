package domain

import (
	"bytes"
	"encoding/json"
	"time"

	"mcp-servers/shared/contracts"
)

// ArchivedTask is a task with the columns that other programs added.
type ArchivedTask struct {
	contracts.Task
	// MetadataText is the column as another program spelt it, if that is not compact JSON. Only backups have it.
	MetadataText *string `json:"metadata_text,omitempty"`
	Extra        Row     `json:"extra_columns,omitempty"`
}

// ArchivedAssignment is an assignment with the columns that other programs added.
type ArchivedAssignment struct {
	contracts.TaskAssignment
	Extra Row `json:"extra_columns,omitempty"`
}

// ArchivedResult is a result with the columns that other programs added.
type ArchivedResult struct {
	contracts.TaskResult
	Extra Row `json:"extra_columns,omitempty"`
}

// Orphan is a subtask and the parent that it lost.
type Orphan struct {
	Task   int64 `json:"task_id"`
	Parent int64 `json:"parent_task_id"`
}

// ArchivedTable is what a deletion does to one table of another program.
type ArchivedTable struct {
	Name string `json:"name"`
	// Rows are deleted by ON DELETE CASCADE.
	Rows []Row `json:"rows,omitempty"`
	// Unlinked rows stay, and lose a reference by ON DELETE SET NULL.
	Unlinked []UnlinkedRow `json:"unlinked,omitempty"`
}

// UnlinkedRow holds the columns that find a row, and the reference that it had.
type UnlinkedRow struct {
	Key       Row `json:"key"`
	Reference Row `json:"reference"`
}

// Row holds columns that the product knows nothing about, by name.
type Row map[string]Cell

// Cell is a column's value: nil, int64, float64, string or []byte.
type Cell struct{ Value any }

type binaryCell struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON writes bytes as {"base64": ...}, to tell them from text.
func (c Cell) MarshalJSON() ([]byte, error) {
	if data, ok := c.Value.([]byte); ok {
		return json.Marshal(binaryCell{data})
	}
	return json.Marshal(c.Value)
}

// UnmarshalJSON keeps integers exact.
func (c *Cell) UnmarshalJSON(data []byte) error {
	var integer int64
	switch {
	case bytes.HasPrefix(data, []byte("{")):
		var cell binaryCell
		err := json.Unmarshal(data, &cell)
		c.Value = append([]byte{}, cell.Base64...)
		return err
	case bytes.HasPrefix(data, []byte("[")):
		return contracts.Errorf(contracts.Invalid, "a column's value is a list")
	case string(data) != "null" && json.Unmarshal(data, &integer) == nil:
		c.Value = integer
		return nil
	default:
		return json.Unmarshal(data, &c.Value)
	}
}

// DeletionReason starts the reason of the backup of one task that was deleted by name.
const DeletionReason = "delete #"

// Backup describes an archive that is kept in the store.
type Backup struct {
	ID        int64     `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
	Reason    string    `json:"reason"`
	Tasks     int       `json:"tasks"`
}
