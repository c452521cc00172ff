package board

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

// heldError refuses a change to a task that an agent is working on, until the person agrees to take it.
type heldError struct{ Holder string }

func (e heldError) Error() string { return e.Holder + " is working on it" }

// stateOf is the status, but for work that awaits review: there the same moves are verdicts.
func stateOf(task contracts.Task) string {
	if task.InReview() {
		return "awaiting_review"
	}
	return string(task.Status)
}

// seenOf is what a page sends back as "from": the state and, after a space, any submission.
func seenOf(card service.Card) string {
	return strings.TrimSpace(stateOf(card.Task) + " " + card.Submission)
}

// deciding is the person, bound to the task as their page showed it: in the state "from", and held by nobody
// but the holder in "take_from".
func (b *board) deciding(r *http.Request) service.Actor {
	person := b.person
	if !r.Form.Has("from") {
		return person
	}
	from, submission, _ := strings.Cut(r.Form.Get("from"), " ")
	person.Submission = submission
	person.Expect = func(task *contracts.Task, holder string) error {
		if stateOf(*task) != from {
			return contracts.Errorf(contracts.Conflict, "task %d is %s now, and was %.20s when you chose that, "+
				"so nothing was done; look at it again", task.ID, stateOf(*task), from)
		}
		if holder != "" && holder != r.Form.Get("take_from") {
			return contracts.Errorf(contracts.Conflict,
				"nothing was done to task %d, because %w", task.ID, heldError{holder})
		}
		return nil
	}
	return person
}

func (b *board) move(r *http.Request) (page, error) {
	to, result := contracts.TaskStatus(r.Form.Get("status")), unixLines(r.Form.Get("result"))
	if to == contracts.TaskInProgress && r.Form.Get("from") == string(to) {
		return b.backToTask(r, b.tasks.TakeOver(r.Context(), b.deciding(r), refOf(r), result))
	}
	moved, err := b.tasks.SetStatus(r.Context(), b.deciding(r), refOf(r), to, result)
	if err == nil && !moved.Changed && result != "" {
		err = contracts.Errorf(contracts.Conflict,
			"the task is %s already, so your text was not stored; it is still in the form", to)
	}
	return b.backToTask(r, err)
}

func (b *board) assign(r *http.Request) (page, error) {
	_, err := b.tasks.Assign(r.Context(), b.person, refOf(r), contracts.TaskAssignment{
		Assignee: r.Form.Get("assignee"), AssigneeType: contracts.ExecutorType(r.Form.Get("assignee_type")),
		ModelName: domain.Nullable(r.Form.Get("model_name")),
	})
	return b.backToTask(r, err)
}

func (b *board) comment(r *http.Request) (page, error) {
	_, err := b.tasks.Comment(r.Context(), b.person, refOf(r), unixLines(r.Form.Get("text")), false)
	return b.backToTask(r, err)
}

// backToTask ends a change that was made on the task's page, or shows there why it was refused.
func (b *board) backToTask(r *http.Request, refusal error) (page, error) {
	if refusal == nil {
		return page{Redirect: b.taskAddress(r), Stay: true}, nil
	}
	if contracts.CodeOf(refusal) == contracts.Unavailable {
		return page{}, refusal
	}
	p, err := b.task(r)
	return p, cmp.Or(refusal, err)
}

func (b *board) taskAddress(r *http.Request) string {
	return b.address("/tasks/", url.PathEscape(r.PathValue("id")))
}

// remove deletes a task without asking, since the board then offers to undo that.
func (b *board) remove(r *http.Request) (page, error) {
	removal, err := b.tasks.Delete(r.Context(), b.deciding(r), refOf(r), true)
	if err != nil {
		return b.backToTask(r, err)
	}
	undo := url.Values{"deleted": {r.PathValue("id")}, "backup": {strconv.FormatInt(removal.Backup, 10)}}
	return page{Redirect: b.address("/?", undo.Encode())}, nil
}

func (b *board) restore(r *http.Request) (page, error) {
	backup, err := numberIn("backup", r.Form.Get("backup"))
	if err != nil {
		return page{}, err
	}
	restored, err := b.tasks.Restore(r.Context(), b.person, backup)
	if err != nil {
		return page{}, err
	}
	if len(restored.Tasks) == 0 {
		return page{Redirect: b.address("/")}, nil
	}
	return page{Redirect: b.address("/tasks/", restored.Tasks[0].ID)}, nil
}

// numberIn reads the id of a row, which the board itself put into an address or a form.
func numberIn(what, text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, contracts.Errorf(contracts.Invalid, "%.40q is not a %s's number; start from the task's page", text,
			what)
	}
	return id, nil
}
