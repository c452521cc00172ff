package board

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// A browser's storage belongs to one port, so the board keeps the drafts. Each is a JSON object that only
// static/drafts.js looks into.

// drafts serves the saved drafts as a module, so that they are there before the page's script runs.
func (b *board) drafts(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	// One damaged file would otherwise stop the script of every page.
	all := b.tasks.Memos("drafts").All()
	whole := slices.DeleteFunc(all, func(text string) bool { return !json.Valid([]byte(text)) })
	saved, _ := json.Marshal(whole) // Texts always encode.
	_, _ = fmt.Fprintf(w, "export default %s ?? [];", saved)
}

// keepDraft stores a draft, or drops it if its text is empty. With was, it does so only if that is the draft's text.
func (b *board) keepDraft(w http.ResponseWriter, r *http.Request) {
	err := r.ParseForm()
	drafts, id, was := b.tasks.Memos("drafts"), r.PostForm.Get("id"), r.PostForm.Get("was")
	if err == nil && (was == "" || was == drafts.Get(id)) {
		err = drafts.Put(id, r.PostForm.Get("text"))
	}
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
	}
}
