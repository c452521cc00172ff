package contracts

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// TaskStatus is where a task stands in its life.
type TaskStatus string

// The statuses of a task.
const (
	TaskPending    TaskStatus = "pending"
	TaskInProgress TaskStatus = "in_progress"
	TaskCompleted  TaskStatus = "completed"
	TaskFailed     TaskStatus = "failed"
	TaskCancelled  TaskStatus = "cancelled"
)

// Enum lists the valid values.
func (TaskStatus) Enum() []string {
	return []string{"pending", "in_progress", "completed", "failed", "cancelled"}
}

// Open reports whether work is still expected. A failed task is open: it
// waits to be retried or cancelled.
func (s TaskStatus) Open() bool { return s != TaskCompleted && s != TaskCancelled }

// TaskType says who is meant to do a task.
type TaskType string

// The types of a task.
const (
	HumanTask TaskType = "human_task"
	AITask    TaskType = "ai_task"
	MixedTask TaskType = "mixed"
)

// Enum lists the valid values.
func (TaskType) Enum() []string { return []string{"human_task", "ai_task", "mixed"} }

// AuthorType says whether a person or an agent made a task or an assignment.
type AuthorType string

// The types of an author.
const (
	ByHuman AuthorType = "human"
	ByAI    AuthorType = "ai"
)

// Enum lists the valid values.
func (AuthorType) Enum() []string { return []string{"human", "ai"} }

// ExecutorType is the kind of an assignee or of a result's executor.
type ExecutorType string

// The types of an executor.
const (
	ExecutorHuman        ExecutorType = "human"
	ExecutorOllama       ExecutorType = "ollama"
	ExecutorClaude       ExecutorType = "claude"
	ExecutorAnthropicAPI ExecutorType = "anthropic_api"
	// ExecutorAgent is any other program.
	ExecutorAgent ExecutorType = "agent"
)

// Enum lists the valid values.
func (ExecutorType) Enum() []string {
	return []string{"human", "ollama", "claude", "anthropic_api", "agent"}
}

// AssignmentStatus follows the status of the assignment's task.
type AssignmentStatus string

// The statuses of an assignment. Rejected also marks one that was superseded.
const (
	AssignmentPending    AssignmentStatus = "pending"
	AssignmentAccepted   AssignmentStatus = "accepted"
	AssignmentRejected   AssignmentStatus = "rejected"
	AssignmentInProgress AssignmentStatus = "in_progress"
	AssignmentCompleted  AssignmentStatus = "completed"
)

// Enum lists the valid values.
func (AssignmentStatus) Enum() []string {
	return []string{"pending", "accepted", "rejected", "in_progress", "completed"}
}

// ResultStatus says how an attempt at a task ended.
type ResultStatus string

// The statuses of a result.
const (
	ResultSuccess ResultStatus = "success"
	ResultError   ResultStatus = "error"
	ResultPartial ResultStatus = "partial"
)

// Enum lists the valid values.
func (ResultStatus) Enum() []string { return []string{"success", "error", "partial"} }

// FileType is the part that a related file plays in a task.
type FileType string

// The types of a related file.
const (
	FileToModify   FileType = "TO_MODIFY"
	FileReference  FileType = "REFERENCE"
	FileDependency FileType = "DEPENDENCY"
	FileOutput     FileType = "OUTPUT"
	FileCreate     FileType = "CREATE"
	FileOther      FileType = "OTHER"
)

// Enum lists the valid values.
func (FileType) Enum() []string {
	return []string{"TO_MODIFY", "REFERENCE", "DEPENDENCY", "OUTPUT", "CREATE", "OTHER"}
}

// RelatedFile is a file that a task reads, changes or produces.
type RelatedFile struct {
	Path        string   `json:"path"`
	Type        FileType `json:"type"`
	Description string   `json:"description,omitempty"`
	LineStart   int      `json:"lineStart,omitempty"`
	LineEnd     int      `json:"lineEnd,omitempty"`
}

// Task is a row of the tasks table. Nil is SQL's NULL.
type Task struct {
	ID            int64           `json:"id"`
	UUID          string          `json:"uuid"`
	Title         string          `json:"title"`
	Description   *string         `json:"description"`
	Type          TaskType        `json:"type"`
	Status        TaskStatus      `json:"status"`
	CreatedBy     string          `json:"created_by"`
	CreatedByType AuthorType      `json:"created_by_type"`
	ParentTaskID  *int64          `json:"parent_task_id"`
	DueDate       *time.Time      `json:"due_date"`
	CreatedAt     *time.Time      `json:"created_at"`
	UpdatedAt     *time.Time      `json:"updated_at"`
	CompletedAt   *time.Time      `json:"completed_at"`
	Metadata      json.RawMessage `json:"metadata"`
	// Priority runs from 0, the highest, to 4.
	Priority             int           `json:"priority"`
	Labels               []string      `json:"labels"`
	Notes                *string       `json:"notes"`
	VerificationCriteria *string       `json:"verification_criteria"`
	RelatedFiles         []RelatedFile `json:"related_files"`
	// DocID names the plan whose split made the task.
	DocID *string `json:"doc_id"`
	// DeferUntil keeps the task and its subtasks out of the queue.
	DeferUntil *Deferral `json:"defer_until,omitempty"`
	// Review asks that a person accept an agent's completion, and AwaitingReview says that one waits for that.
	Review         bool `json:"review,omitempty"`
	AwaitingReview bool `json:"awaiting_review,omitempty"`
	// AwaitingAnswer is set while a question on the task waits for a person.
	AwaitingAnswer bool `json:"awaiting_answer,omitempty"`
	// DiscoveredFrom is the task during which this one was found. It may have been deleted since.
	DiscoveredFrom *int64 `json:"discovered_from,omitempty"`
}

// InReview reports whether an agent's work on the task waits for a person's verdict.
func (t *Task) InReview() bool { return t.AwaitingReview && t.Status.Open() }

// TaskAssignment is a row of task_assignments. A task's latest one is current.
type TaskAssignment struct {
	ID             int64            `json:"id"`
	TaskID         int64            `json:"task_id"`
	Assignee       string           `json:"assignee"`
	AssigneeType   ExecutorType     `json:"assignee_type"`
	ModelName      *string          `json:"model_name"`
	AssignedBy     string           `json:"assigned_by"`
	AssignedByType AuthorType       `json:"assigned_by_type"`
	Status         AssignmentStatus `json:"status"`
	AssignedAt     *time.Time       `json:"assigned_at"`
	AcceptedAt     *time.Time       `json:"accepted_at"`
	CompletedAt    *time.Time       `json:"completed_at"`
	Notes          *string          `json:"notes"`
}

// TaskResult is a row of task_results.
type TaskResult struct {
	ID           int64        `json:"id"`
	TaskID       int64        `json:"task_id"`
	AssignmentID *int64       `json:"assignment_id"`
	Executor     string       `json:"executor"`
	ExecutorType ExecutorType `json:"executor_type"`
	ModelName    *string      `json:"model_name"`
	Request      *string      `json:"request"`
	Response     *string      `json:"response"`
	TokensInput  *int64       `json:"tokens_input"`
	TokensOutput *int64       `json:"tokens_output"`
	CostUSD      *Cost        `json:"cost_usd"`
	Status       ResultStatus `json:"status"`
	ErrorMessage *string      `json:"error_message"`
	DurationMS   *int64       `json:"duration_ms"`
	CreatedAt    *time.Time   `json:"created_at"`
	// Superseded is set once the task has been reopened. The result then no longer counts for its completion.
	Superseded bool `json:"superseded,omitempty"`
}

// Cost is an amount in millionths of a US dollar, so that sums are exact. In
// JSON it is a number of dollars.
type Cost int64

// CostOf rounds dollars to the nearest millionth.
func CostOf(dollars float64) Cost { return Cost(math.Round(dollars * 1e6)) }

// String gives the exact number of dollars, without trailing zeros.
func (c Cost) String() string {
	sign, millionths := "", int64(c)
	if c < 0 {
		sign, millionths = "-", -millionths
	}
	text := fmt.Sprintf("%s%d.%06d", sign, millionths/1e6, millionths%1e6)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

// MarshalJSON implements json.Marshaler.
func (c Cost) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (c *Cost) UnmarshalJSON(data []byte) error {
	dollars, err := strconv.ParseFloat(string(data), 64)
	if err != nil || math.Abs(dollars) > 1e9 {
		return fmt.Errorf("cost_usd %.40s is not a number of dollars", data)
	}
	*c = CostOf(dollars)
	return nil
}
