package board

import (
	"net/http"
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// A column shows its first cards beside the others, and pages through all of them when it is alone.
const cardsBeside, cardsAlone = 25, 100

type columnsView struct {
	Columns []service.Column
	// Named is the task whose number was typed as the search.
	Named *contracts.Task
	Pager *pager
}

func (b *board) columns(r *http.Request) (page, error) {
	filter, err := filterOf(r)
	if err != nil {
		return page{}, err
	}
	shown := domain.Page{Limit: cardsBeside}
	if filter.Status != "" {
		shown = pageOf(r, cardsAlone)
	}
	var view columnsView
	if view.Columns, err = b.tasks.Columns(r.Context(), filter, shown); err != nil {
		return page{}, err
	}
	if filter.Status != "" {
		view.Pager = new(pagerOf(r.Form, shown, view.Columns[0].Total))
	}
	// Most searches name no task, which is no fault.
	view.Named, _ = b.tasks.Task(r.Context(), domain.Ref(filter.Search))
	return page{Template: "columns", Title: "Board", Section: "Board", Data: view}, nil
}

func filterOf(r *http.Request) (filter domain.Filter, err error) {
	filter = domain.Filter{
		Search: strings.TrimSpace(r.Form.Get("search")), Label: r.Form.Get("label"), Assignee: strings.TrimSpace(r.Form.Get("assignee")),
		Status: contracts.TaskStatus(r.Form.Get("status")), Type: contracts.TaskType(r.Form.Get("type")), Parent: domain.Ref(r.Form.Get("parent")),
	}
	if ready := r.Form.Get("ready"); ready != "" {
		filter.Ready = new(ready == "yes")
	}
	if filter.Status != "" {
		err = validators.OneOf("status", filter.Status)
	}
	return filter, err
}
