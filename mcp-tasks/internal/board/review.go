package board

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

type reviewView struct {
	*service.Detail
	*service.Glance
	// Summary is the result that stands for the work, or nil.
	Summary *contracts.TaskResult
	// Submission identifies the work that the page shows.
	Submission string
	Rewrites   []service.Rewrite
	Diff       diffView
}

func (b *board) review(r *http.Request) (_ page, err error) {
	var view reviewView
	if view.Detail, err = b.tasks.Detail(r.Context(), refOf(r), listedRows); err != nil {
		return page{}, err
	}
	if view.Glance, err = b.tasks.Glance(r.Context(), refOf(r)); err != nil {
		return page{}, err
	}
	if view.Rewrites, err = b.tasks.RewrittenTerms(r.Context(), refOf(r)); err != nil {
		return page{}, err
	}
	for _, result := range view.Results {
		if result.Status != contracts.ResultError && !result.Superseded {
			view.Summary = &result
			break
		}
	}
	// A refused form stays bound to the work that it was about.
	view.Submission = cmp.Or(r.PostForm.Get("submission"), submissionOf(&view.Task))
	view.Diff = b.diff(r, view.Evidence)
	title := fmt.Sprintf("Review #%d %s", view.Task.ID, view.Task.Title)
	return page{Template: "review", Title: title, Section: "Inbox", Data: view, Fixed: true}, nil
}

func (b *board) decide(r *http.Request) (page, error) {
	person := b.person
	person.Expect = func(task *contracts.Task, _ string) error {
		if task.InReview() && submissionOf(task) != r.Form.Get("submission") {
			return contracts.Errorf(contracts.Conflict,
				"task %d has changed since you opened this page, so nothing was done; "+
					"reload it and look again", task.ID)
		}
		return nil
	}
	decide := b.tasks.Return
	if r.Form.Get("verdict") == "approve" {
		decide = b.tasks.Approve
	}
	moved, err := decide(r.Context(), person, refOf(r), unixLines(r.Form.Get("text")))
	if err != nil {
		p, _ := b.review(r) // If that fails too, the refusal comes with the typed text alone.
		return p, err
	}
	if moved.AwaitsMerge {
		return page{Redirect: b.taskAddress(r)}, nil // which says what is left to do
	}
	return page{Redirect: b.address("/inbox")}, nil
}

// submissionOf changes whenever a task is edited, moved, handed in again or given another result in review.
func submissionOf(task *contracts.Task) string {
	if task.UpdatedAt == nil {
		return ""
	}
	return strconv.FormatInt(task.UpdatedAt.UnixMicro(), 10)
}
