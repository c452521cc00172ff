// Package domain holds the rules of the task list that need no store: status
// moves, the waiting graph, dates, complexity and the backup format.
package domain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"mcp-servers/shared/contracts"
)

// Priorities run from 0, the highest, to LowestPriority.
const (
	DefaultPriority = 2
	LowestPriority  = 4
)

// Ref names a task as a caller wrote it: by number or by UUID.
type Ref string

// RefTo names the task with the given number.
func RefTo(id int64) Ref { return Ref(strconv.FormatInt(id, 10)) }

// UnmarshalText lets a tool argument be a JSON number or a string.
func (r *Ref) UnmarshalText(text []byte) error {
	*r = Ref(text)
	return nil
}

// Parse gives either the number or the UUID that r holds.
func (r Ref) Parse() (id int64, uuidText string, err error) {
	text := strings.TrimSpace(string(r))
	// Clients that keep every number as a float send 5.0.
	if id, err := strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(text, "#"), ".0"), 10, 64); err == nil {
		return id, "", nil
	}
	if parsed, err := uuid.Parse(text); err == nil {
		return 0, parsed.String(), nil
	}
	return 0, "", contracts.Errorf(contracts.Invalid, "%.80q is not a task's number or UUID; %w", text,
		NextStep{ForAgent: "tasks_list shows the ids", ForPerson: "`mcp-tasks list` shows the numbers"})
}

// Brief is as much of a task as a list of links shows.
type Brief struct {
	ID     int64                `json:"id"`
	Title  string               `json:"title"`
	Status contracts.TaskStatus `json:"status"`
}

// BriefOf shortens a task.
func BriefOf(task *contracts.Task) Brief { return Brief{task.ID, task.Title, task.Status} }

// String names the task in a message. It leaves out the title, since messages go to mcp_log.
func (b Brief) String() string { return fmt.Sprintf("#%d (%s)", b.ID, b.Status) }

// DeferredTask names a task with its deferral.
type DeferredTask struct {
	ID       int64
	Deferral *contracts.Deferral
}

// String names the task in a message.
func (d DeferredTask) String() string { return fmt.Sprintf("#%d (until %s)", d.ID, d.Deferral) }

// Blocker is an unfinished dependency of a task or of one of its ancestors.
type Blocker struct {
	Brief
	// Via is the ancestor that has the dependency, or 0 for the task's own.
	Via int64 `json:"via_ancestor,omitempty"`
}

// String names the blocker in a message.
func (b Blocker) String() string {
	if b.Via != 0 {
		return fmt.Sprintf("%s through its ancestor #%d", b.Brief, b.Via)
	}
	return b.Brief.String()
}

// Stuck reports whether waiting will not help: nobody is going to complete it.
func (b Blocker) Stuck() bool {
	return b.Status == contracts.TaskFailed || b.Status == contracts.TaskCancelled
}

// StuckRemedy tells how to get past a failed or cancelled dependency.
var StuckRemedy = NextStep{
	ForAgent: "A failed or cancelled dependency keeps blocking: set it to pending with tasks_status and " +
		"complete it, or drop the link with tasks_update remove_depends_on",
	ForPerson: "A failed or cancelled dependency keeps blocking: on the board, set it back to pending and " +
		"complete it, or edit the task to drop the link",
}

// Remedy gives StuckRemedy if one of the blockers needs it, and otherwise "".
func Remedy(blockers []Blocker) string {
	if slices.ContainsFunc(blockers, Blocker.Stuck) {
		return StuckRemedy.ForAgent
	}
	return ""
}

// Claim records which process works on an in-progress task.
type Claim struct {
	TaskID int64 `json:"task_id"`
	// Process identifies the holder among all processes that ever ran.
	Process string `json:"-"`
	// Holder names that process to people: agent, client, host and process id.
	Holder    string    `json:"holder"`
	ExpiresAt time.Time `json:"expires_at"`
	// Released is set when the holder has exited, or did not renew the claim after it ran out.
	Released bool `json:"released"`
}

// Live reports whether the claim keeps other processes away. A nil one doesn't.
func (c *Claim) Live(now time.Time) bool { return c != nil && !c.Released && c.ExpiresAt.After(now) }

// The longest name and summary of a log entry, in characters.
const MaxWho, MaxSummary = 255, 500

// LogEntry is a line of the conversation log.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Who     string    `json:"who"`
	TaskID  *int64    `json:"task_id"`
	Summary string    `json:"summary"`
	// Replaced holds the texts that an edit overwrote.
	Replaced []ReplacedText `json:"replaced,omitempty"`
}

// ReplacedText is what a field of a task, or a piece of a document, said before an edit.
type ReplacedText struct {
	Field string `json:"field"`
	Text  string `json:"text"`
	// DocID names the document, if it is one's text.
	DocID string `json:"doc_id,omitempty"`
}

// Document is a plan, a specification or a note.
type Document struct {
	ID        string    `json:"doc_id"`
	Content   string    `json:"content"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Moves lists the statuses that a task may go to from the given one.
func Moves(from contracts.TaskStatus) []contracts.TaskStatus {
	switch from {
	case contracts.TaskCompleted, contracts.TaskCancelled:
		return []contracts.TaskStatus{contracts.TaskPending}
	case contracts.TaskFailed:
		return []contracts.TaskStatus{contracts.TaskPending, contracts.TaskInProgress, contracts.TaskCancelled}
	default:
		return slices.DeleteFunc(Statuses(), func(to contracts.TaskStatus) bool { return to == from })
	}
}

// Reopens reports whether a move takes up again a task that had come to an end.
func Reopens(from, to contracts.TaskStatus) bool {
	ended := from == contracts.TaskCompleted || from == contracts.TaskCancelled || from == contracts.TaskFailed
	return ended && (to == contracts.TaskPending || to == contracts.TaskInProgress)
}

// UnknownStatus is shown for a task that another program left with a NULL or empty status. It is never stored.
// Such a task is open, and the queue does not offer it until someone gives it a status.
const UnknownStatus contracts.TaskStatus = "unknown"

// Statuses lists every status, in the order of a task's life.
func Statuses() []contracts.TaskStatus {
	return []contracts.TaskStatus{
		contracts.TaskPending, contracts.TaskInProgress, contracts.TaskCompleted, contracts.TaskFailed,
		contracts.TaskCancelled,
	}
}

// AssignmentStatusFor gives the status of the current assignment of a task.
func AssignmentStatusFor(status contracts.TaskStatus) contracts.AssignmentStatus {
	switch status {
	case contracts.TaskInProgress:
		return contracts.AssignmentInProgress
	case contracts.TaskCompleted:
		return contracts.AssignmentCompleted
	case contracts.TaskFailed, contracts.TaskCancelled:
		return contracts.AssignmentRejected
	default:
		return contracts.AssignmentPending
	}
}

// FollowTask gives an assignment the status and the times that go with its task's status.
func FollowTask(assignment *contracts.TaskAssignment, status contracts.TaskStatus, now time.Time) {
	assignment.Status, assignment.CompletedAt = AssignmentStatusFor(status), nil
	if status == contracts.TaskCompleted {
		assignment.CompletedAt = &now
	}
	if status == contracts.TaskInProgress && assignment.AcceptedAt == nil {
		assignment.AcceptedAt = &now
	}
}

// SetOf turns a list into a set.
func SetOf[T comparable](list []T) map[T]bool {
	set := make(map[T]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// CleanLabels trims labels, and drops blank ones and those that repeat another in any letter case.
func CleanLabels(labels []string) []string {
	clean, seen := []string{}, map[string]bool{"": true}
	for _, label := range labels {
		if label = strings.TrimSpace(label); !seen[Fold(label)] {
			seen[Fold(label)], clean = true, append(clean, label)
		}
	}
	return clean
}
