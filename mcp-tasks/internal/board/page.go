package board

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

// page is the answer to a request: a template with its data, or the address to go to after a change.
type page struct {
	Template, Title string
	// Section is the entry of the menu that the page belongs to.
	Section string
	Data    any
	// Form holds the request's query and form, to fill the page's fields with.
	Form     url.Values
	Problem  error
	Redirect string
}

// handler may give a page with its error, so that a refused form comes back as it was typed.
type handler func(r *http.Request) (page, error)

func (b *board) respond(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var p page
		err := r.ParseForm()
		if err != nil {
			err = contracts.Errorf(contracts.Invalid, "the form could not be read (%w); go back and shorten it", err)
		} else {
			p, err = handle(r)
		}
		if err == nil && p.Redirect != "" {
			http.Redirect(w, r, p.Redirect, http.StatusSeeOther)
			return
		}
		if p.Template == "" {
			p = page{Template: "problem", Title: "Problem"}
		}
		if p.Problem = err; p.Form == nil {
			p.Form = r.Form
		}
		var html bytes.Buffer
		if err := b.templates.ExecuteTemplate(&html, p.Template+".html", p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(statusOf(err))
		_, _ = html.WriteTo(w)
	}
}

func statusOf(err error) int {
	if err == nil {
		return http.StatusOK
	}
	return cmp.Or(map[contracts.Code]int{
		contracts.Invalid:     http.StatusBadRequest,
		contracts.Denied:      http.StatusConflict,
		contracts.Conflict:    http.StatusConflict,
		contracts.NotFound:    http.StatusNotFound,
		contracts.Unavailable: http.StatusServiceUnavailable,
	}[contracts.CodeOf(err)], http.StatusInternalServerError)
}

func pageOf(r *http.Request, size int) domain.Page {
	offset, _ := strconv.ParseInt(r.Form.Get("offset"), 10, 32)
	return domain.Page{Limit: size, Offset: max(0, int(offset))}
}

// pager holds the links to the parts of a long list that come before and after the one shown.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

func pagerOf(query url.Values, shown domain.Page, total int) pager {
	p := pager{First: min(shown.Offset+1, total), Last: min(shown.Offset+shown.Limit, total), Total: total}
	if shown.Offset > 0 {
		p.Previous = queryWith(query, "offset", max(0, min(shown.Offset, total)-shown.Limit))
	}
	if p.Last < total {
		p.Next = queryWith(query, "offset", p.Last)
	}
	return p
}

// queryWith gives the address of the same page with one parameter changed, from the start of its list.
func queryWith(query url.Values, name string, value any) string {
	changed := maps.Clone(query)
	changed.Del("offset")
	changed.Set(name, fmt.Sprint(value))
	return "?" + changed.Encode()
}
