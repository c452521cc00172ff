package board

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"

	"mcp-servers/mcp-tasks/internal/domain"
)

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
