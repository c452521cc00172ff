package board

import "net/http"

func (b *board) inbox(r *http.Request) (page, error) {
	inbox, err := b.tasks.Inbox(r.Context(), listedRows)
	if err != nil {
		return page{}, err
	}
	return page{Template: "inbox", Title: "Inbox", Section: "Inbox", Data: inbox}, nil
}
