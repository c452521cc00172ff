package board

import (
	"fmt"
	"net/http"
	"strconv"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/service"
	"mcp-servers/shared/mcplog"
)

const usageDays = 30

type usageView struct {
	*service.Usage
	Tables []shareTable
}

type shareTable struct {
	Title, Heading string
	Rows           []shareRow
}

type shareRow struct {
	service.Share
	// Percent compares the row's tokens with the most in its table.
	Percent int64
}

func (b *board) usage(r *http.Request) (page, error) {
	usage, err := b.tasks.Usage(r.Context(), usageDays)
	if err != nil {
		return page{}, err
	}
	return page{Template: "usage", Title: "Usage", Section: "Usage", Data: usageView{usage, []shareTable{
		{"By model, all time", "Model", shareRows(usage.ByModel)},
		{fmt.Sprintf("By day, the last %d", usageDays), "Day", shareRows(usage.ByDay)},
	}}}, nil
}

func shareRows(shares []service.Share) (rows []shareRow) {
	most := int64(1)
	for _, share := range shares {
		most = max(most, share.TokensInput+share.TokensOutput)
	}
	for _, share := range shares {
		rows = append(rows, shareRow{share, (100*(share.TokensInput+share.TokensOutput) + most - 1) / most})
	}
	return rows
}

type documentsView struct {
	Documents []domain.DocumentHead
	Pager     pager
}

func (b *board) documents(r *http.Request) (page, error) {
	shown := pageOf(r, listedRows)
	heads, total, err := b.tasks.Documents(r.Context(), r.Form.Get("search"), shown)
	if err != nil {
		return page{}, err
	}
	view := documentsView{heads, pagerOf(r.Form, shown, total)}
	return page{Template: "documents", Title: "Documents", Section: "Documents", Data: view}, nil
}

// document takes its id from the query, because a path would not keep one such as "a/../b".
func (b *board) document(r *http.Request) (page, error) {
	document, err := b.tasks.Document(r.Context(), r.Form.Get("id"))
	if err != nil {
		return page{}, err
	}
	return page{Template: "document", Title: document.ID, Section: "Documents", Data: document}, nil
}

type logView struct {
	Rows []mcplog.Row
	// Older is the address of the next page, if there is one.
	Older string
}

func (b *board) log(r *http.Request) (page, error) {
	before, _ := strconv.ParseInt(r.Form.Get("before"), 10, 64)
	rows, err := b.calls.Recent(r.Context(), mcplog.Filter{
		Limit: listedRows + 1, Status: mcplog.Status(r.Form.Get("status")), BeforeID: before,
	})
	if err != nil {
		return page{}, err
	}
	view := logView{Rows: rows[:min(len(rows), listedRows)]}
	if len(rows) > listedRows {
		view.Older = queryWith(r.Form, "before", rows[listedRows-1].ID)
	}
	return page{Template: "log", Title: "Log", Section: "Log", Data: view}, nil
}
