package domain

import (
	"bytes"
	"encoding/json"
	"time"

	"mcp-servers/shared/contracts"
)

// The mark and the version of the archive format.
const (
	ArchiveFormat  = "mcp-tasks"
	ArchiveVersion = 1
)

// Archive is the one format of backups, exports and imports. It is the same on
// every store. Its ids refer to its own rows and, in a backup, to tasks that
// stayed in the store of origin.
type Archive struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Origin identifies the store that the ids belong to. It is empty for a
	// file of another tool, whose ids need only be positive and distinct.
	Origin    string    `json:"origin"`
	Project   string    `json:"project"`
	CreatedAt time.Time `json:"created_at"`

	Tasks        []ArchivedTask       `json:"tasks"`
	Dependencies []Link               `json:"dependencies,omitempty"`
	Assignments  []ArchivedAssignment `json:"assignments,omitempty"`
	Results      []ArchivedResult     `json:"results,omitempty"`
	Claims       []Claim              `json:"claims,omitempty"`
	// Orphans are the subtasks that stayed behind when their parent went.
	Orphans []Orphan `json:"orphans,omitempty"`
	// Tables holds the rows of other programs' tables that go with the tasks.
	Tables    []ArchivedTable `json:"tables,omitempty"`
	Documents []Document      `json:"documents,omitempty"`
	Log       []LogEntry      `json:"log,omitempty"`
}

// ArchivedTask is a task with the columns that other programs added.
type ArchivedTask struct {
	contracts.Task
	// MetadataText is the column as another program spelt it, where that is not compact JSON. Only backups have it.
	MetadataText *string `json:"metadata_text,omitempty"`
	Extra        Row     `json:"extra_columns,omitempty"`
}

// UnmarshalJSON gives a task without a priority the default one, where 0 would be the highest.
func (t *ArchivedTask) UnmarshalJSON(data []byte) error {
	type fields ArchivedTask
	t.Priority = DefaultPriority
	return json.Unmarshal(data, (*fields)(t))
}

// ImportMarks is the part of an imported task's metadata by which a later import knows the task, after the
// other tool renamed or renumbered it. Tasks with one parent and a mark in common are the same.
type ImportMarks struct {
	Marks []string `json:"marks,omitempty"`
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

// ParseArchive reads a backup or an export. It refuses a newer version before
// it looks at anything else, since the rest may have changed its shape.
func ParseArchive(data []byte) (*Archive, error) {
	var archive Archive
	err := json.Unmarshal(data, &archive)
	switch {
	case archive.Version > ArchiveVersion && archive.Format == ArchiveFormat:
		return nil, contracts.Errorf(contracts.Invalid,
			"the backup has format version %d and this mcp-tasks reads up to %d; upgrade mcp-tasks", archive.Version, ArchiveVersion)
	case err != nil:
		return nil, contracts.Errorf(contracts.Invalid, "the backup is damaged: %w", err)
	case archive.Format != ArchiveFormat || archive.Version < 1:
		return nil, contracts.Errorf(contracts.Invalid, `this is not an mcp-tasks backup: it lacks "format": %q and a version`, ArchiveFormat)
	}
	return &archive, nil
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

// Restoration reports what an archive added to a project.
type Restoration struct {
	// Tasks were added, in the archive's order, under these ids.
	Tasks []Brief
	// Present counts the archive's tasks that the project had already, and Deleted those that stay deleted.
	Present, Deleted int
	// Renumbered counts added tasks whose id is not the archive's.
	Renumbered int

	Parents, Dependencies, Assignments, Results, Documents, LogEntries, OtherRows int

	// Warnings name what could not be put back, and why.
	Warnings []string
}
