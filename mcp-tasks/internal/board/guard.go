package board

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

// contentPolicy lets a page load the board's own style sheet, script and icon, and nothing inline or remote.
const contentPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxFormBytes holds the longest description and notes, in any script, percent-encoded.
const maxFormBytes = 4 << 20

// guard admits requests that name a loopback host, start their path with the token and come from the board's own
// pages. The token is in the path because a cookie would be sent to every other port of the same host.
func guard(token string, next http.Handler) http.Handler {
	next = http.MaxBytesHandler(http.StripPrefix("/"+token, next), maxFormBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		given, _, hasPage := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case !isLoopbackName(r.Host):
			http.Error(w, "The board answers only as 127.0.0.1 or localhost. "+openPrinted, http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			refuseOldAddress(w, r)
		case !hasOwnOrigin(r):
			http.Error(w, "The request's Origin is not this board. Use the board's own pages.", http.StatusForbidden)
		case !hasPage:
			http.Redirect(w, r, "/"+token+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

const openPrinted = "Open the address that `mcp-tasks board` printed."

// refuseOldAddress hands back the text of a form that was sent from a page of the board's last run.
func refuseOldAddress(w http.ResponseWriter, r *http.Request) {
	message := "This address lacks the board's token, which changes at each start. " + openPrinted
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.Header.Get("Prefer") != "" {
		message += " What you typed is kept."
	} else if typed := typedText(r); len(typed) > 0 && hasOwnOrigin(r) {
		message += "\n\nNothing was saved. You typed:\n\n" + strings.Join(typed, "\n\n")
	}
	http.Error(w, message, http.StatusForbidden)
}

// isLoopbackName stops DNS rebinding. Any port passes, so that the board works through an SSH tunnel.
func isLoopbackName(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return host == "127.0.0.1" || host == "::1" || strings.EqualFold(host, "localhost")
}

// hasOwnOrigin requires an Origin of anything but a read; browsers always send one there.
func hasOwnOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return r.Method == http.MethodGet || r.Method == http.MethodHead
	}
	return strings.EqualFold(origin, "http://"+r.Host)
}
