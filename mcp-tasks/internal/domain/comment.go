package domain

import (
	"time"

	"mcp-servers/shared/contracts"
)

// Comment is a remark on a task. It is never changed, and goes only with its task.
type Comment struct {
	ID         int64                `json:"id"`
	TaskID     int64                `json:"task_id"`
	Kind       CommentKind          `json:"kind"`
	Author     string               `json:"author"`
	AuthorType contracts.AuthorType `json:"author_type"`
	Text       string               `json:"text"`
	CreatedAt  time.Time            `json:"created_at"`
}

// CommentKind says what a comment did to its task.
type CommentKind string

// The kinds of comment.
const (
	PlainComment CommentKind = "comment"
	// Question parks its task until a person comments.
	Question CommentKind = "question"
	// Approved and Returned are a person's verdicts on work that awaited review.
	Approved CommentKind = "approved"
	Returned CommentKind = "returned"
)

// Inbox is what waits for a person, the most urgent first.
type Inbox struct {
	Reviews   []InboxItem `json:"reviews"`
	Questions []InboxItem `json:"questions"`
	// ForPeople are the human_tasks, and the tasks assigned to a human, that are ready or in progress.
	ForPeople []InboxItem `json:"for_people"`
	// Total counts all, also those that the lists leave out.
	Total int `json:"total"`
}

// EmptyInbox has lists that encode as [].
func EmptyInbox() *Inbox {
	return &Inbox{Reviews: []InboxItem{}, Questions: []InboxItem{}, ForPeople: []InboxItem{}}
}

// Listed counts the items in the lists.
func (i *Inbox) Listed() int { return len(i.Reviews) + len(i.Questions) + len(i.ForPeople) }

// InboxItem is a task with the start of the summary to review, or with its unanswered questions.
type InboxItem struct {
	Brief
	Text string `json:"text,omitempty"`
	// Verdict and Submission are those of the work to review.
	Verdict    Verdict `json:"verdict,omitempty"`
	Submission string  `json:"-"`
}
