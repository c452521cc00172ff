package board

import (
	"fmt"
	"net/http"

	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/contracts"
)

type reviewView struct {
	*service.Profile
	// Summary is the result that stands for the work, or nil.
	Summary  *contracts.TaskResult
	Rewrites []service.Rewrite
	Diff     diffView
}

func (b *board) review(r *http.Request) (_ page, err error) {
	var view reviewView
	if view.Profile, err = b.profile(r); err != nil {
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
	view.Diff = b.diff(r, view.Evidence)
	title := fmt.Sprintf("Review #%d %s", view.Task.ID, view.Task.Title)
	return page{Template: "review", Title: title, Section: "Inbox", Data: view, Fixed: true}, nil
}

func (b *board) decide(r *http.Request) (page, error) {
	decide := b.tasks.Return
	if r.Form.Get("verdict") == "approve" {
		decide = b.tasks.Approve
	}
	moved, err := decide(r.Context(), b.deciding(r), refOf(r), unixLines(r.Form.Get("text")))
	if err != nil {
		p, _ := b.review(r) // If that fails too, the refusal comes with the typed text alone.
		return p, err
	}
	if moved.AwaitsMerge {
		return page{Redirect: b.taskAddress(r)}, nil // which says what is left to do
	}
	return page{Redirect: b.address("/inbox")}, nil
}
