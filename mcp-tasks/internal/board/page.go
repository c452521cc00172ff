package board

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"mcp-servers/shared/contracts"
)

// page is the answer to a request: a template with its data, or the address to go to after a change.
type page struct {
	Template, Title string
	// Section is the entry of the menu that the page belongs to.
	Section string
	Data    any
	// Fixed keeps live updates away from a page on which a person judges or edits one version.
	Fixed bool

	Redirect string
	// Stay tells the board's script to update the page that it is on, and not to follow Redirect.
	Stay bool

	// The rest is filled in by respond. Form holds the request's query and form, to fill the page's fields with.
	Form     url.Values
	Problem  error
	Override *override
	// Waiting counts the inbox.
	Waiting int
}

// override is a refused change that the person may send again, to take the task from its holder.
type override struct {
	Address, Holder string
	Fields          url.Values
}

// handler may give a page with its error, so that a refused form comes back as it was typed.
type handler func(r *http.Request) (page, error)

func (b *board) respond(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var p page
		err := r.ParseForm()
		if err != nil {
			err = contracts.Errorf(contracts.Invalid, "the form could not be read (%w); shorten it", err)
		} else {
			p, err = handle(r)
		}
		switch {
		case err != nil || p.Redirect == "":
			b.render(w, r, p, err)
		case r.Header.Get("Prefer") != "return=minimal":
			http.Redirect(w, r, p.Redirect, http.StatusSeeOther)
		default:
			if !p.Stay {
				w.Header().Set("Location", p.Redirect)
			}
			w.WriteHeader(http.StatusNoContent)
		}
	}
}

func (b *board) render(w http.ResponseWriter, r *http.Request, p page, problem error) {
	if p.Template == "" {
		p = page{Template: "problem", Title: "Problem", Data: typedText(r)}
	}
	if p.Problem = problem; p.Form == nil {
		p.Form = r.Form
	}
	if held, ok := errors.AsType[heldError](problem); ok {
		r.PostForm.Del("take_from")
		p.Override = &override{b.address(r.URL.EscapedPath()), held.Holder, r.PostForm}
	}
	if contracts.CodeOf(problem) != contracts.Unavailable {
		if inbox, err := b.tasks.Inbox(r.Context(), 0); err == nil {
			p.Waiting = inbox.Total
		} else {
			p.Problem = cmp.Or(problem, err)
		}
	}
	var html bytes.Buffer
	if err := b.templates.ExecuteTemplate(&html, p.Template+".html", p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(statusOf(p.Problem))
	_, _ = html.WriteTo(w)
}

// typedText gives the free text of a posted form, so that an answer without that form can hand it back.
func typedText(r *http.Request) (texts []string) {
	for _, name := range []string{"title", "description", "notes", "criteria", "result", "text"} {
		if text := r.PostFormValue(name); strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	return texts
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

// frame is a page with nothing on it. A fixed page fetches it to keep the inbox's count current.
func frame(*http.Request) (page, error) { return page{Template: "problem"}, nil }
