package domain

import (
	"time"

	"mcp-servers/shared/contracts"
)

// Page selects a part of a list.
type Page struct {
	Limit, Offset int
	// Only, if not 0, picks the assignment, result or comment with that id.
	Only int64
}

// Filter selects tasks. Zero fields select all.
type Filter struct {
	Status contracts.TaskStatus
	Type   contracts.TaskType
	// Search is a part of any text of the task, or of one of its results or comments. Label is a whole label, and
	// LabelPart a part of one. All three match in any letter case.
	Search, Label, LabelPart string
	// Assignee is the name or the type of the current assignee.
	Assignee string
	Parent   Ref
	Ready    *bool
}

// QueueFilter narrows the tasks that the queue offers.
type QueueFilter struct {
	Label string
	// Assignee is a name or a type. Without it, tasks assigned to a human or to ollama are left to them.
	Assignee string
	// Agent is the name of whoever asks, if it has one. Tasks assigned to another agent by name are left to that one.
	Agent string
}

// Relation is a way in which tasks are linked to a given one.
type Relation string

// The relations of a task.
const (
	Subtasks  Relation = "subtasks"
	DependsOn Relation = "depends_on"
	Blocks    Relation = "blocks"
)

// Outcome is a task with what came of it.
type Outcome struct {
	Brief
	// Summary is the start of its latest result that counts: one that is neither an error nor superseded.
	Summary *string `json:"summary"`
	// Cut is set if the result goes on.
	Cut bool `json:"-"`
	// Evidence is the record of its latest work. Only a briefing has it.
	Evidence *Evidence `json:"evidence,omitempty"`
}

// DocumentHead is as much of a document as a list shows.
type DocumentHead struct {
	ID string `json:"doc_id"`
	// Title is the document's first line.
	Title     string    `json:"title"`
	UpdatedAt time.Time `json:"updated_at"`
}

// CardTask is a task without its long texts, and with what a glance at it should tell.
type CardTask struct {
	contracts.Task
	Assignee               string
	Subtasks, OpenSubtasks int
	// Ready is set if the task can be worked on now.
	Ready bool
}
