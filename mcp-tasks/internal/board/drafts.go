package board

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// A browser's storage belongs to one port, so the board keeps the drafts. Each is a JSON object that only
// static/drafts.js looks into.

// drafts serves the saved drafts as a module, so that they are there before the page's script runs.
func (b *board) drafts(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	saved, _ := json.Marshal(b.tasks.Memos("drafts").All()) // Texts always encode.
	_, _ = fmt.Fprintf(w, "export default %s ?? [];", saved)
}

// keepDraft stores the draft of one form, or drops it if it is empty.
func (b *board) keepDraft(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	if err == nil {
		err = b.tasks.Memos("drafts").Put(r.PostForm.Get("form"), r.PostForm.Get("draft"))
	}
	w.WriteHeader(statusOf(err))
}
