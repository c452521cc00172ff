package board

import (
	"fmt"
	"net/http"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
)

// A task's page shows the start of its latest records. The pages here show each of them whole.
const recordsPerPage = 20

type recordsView struct {
	Task     domain.Ref
	Comments []domain.Comment
	History  []domain.LogEntry
	// Older is the address of the next page, if there is one.
	Older string
}

func (b *board) comments(r *http.Request) (page, error) {
	d, err := b.tasks.Rows(r.Context(), refOf(r), "comments", pageOf(r, recordsPerPage+1))
	if err != nil {
		return page{}, err
	}
	view := recordsView{Comments: d.Comments[:min(len(d.Comments), recordsPerPage)]}
	return recordsPage(r, "Comments", view, len(d.Comments)), nil
}

func (b *board) history(r *http.Request) (page, error) {
	entries, _, err := b.tasks.Log(r.Context(), service.LogQuery{Task: refOf(r)}, pageOf(r, recordsPerPage+1))
	if err != nil {
		return page{}, err
	}
	view := recordsView{History: entries[:min(len(entries), recordsPerPage)]}
	return recordsPage(r, "History", view, len(entries)), nil
}

func recordsPage(r *http.Request, name string, view recordsView, found int) page {
	if view.Task = refOf(r); found > recordsPerPage {
		view.Older = queryWith(r.Form, "offset", pageOf(r, recordsPerPage).Offset+recordsPerPage)
	}
	title := fmt.Sprintf("%s of #%s", name, view.Task)
	return page{Template: "records", Title: title, Section: "Board", Data: view, Fixed: true}
}

func (b *board) result(r *http.Request) (page, error) {
	id, err := numberIn("result", r.PathValue("result"))
	if err != nil {
		return page{}, err
	}
	result, err := b.tasks.Result(r.Context(), refOf(r), id)
	if err != nil {
		return page{}, err
	}
	title := fmt.Sprintf("Result of #%d", result.TaskID)
	return page{Template: "result", Title: title, Section: "Board", Data: result}, nil
}
