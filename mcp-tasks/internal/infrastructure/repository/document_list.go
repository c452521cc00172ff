package repository

import (
	"fmt"
	"time"

	"mcp-servers/mcp-tasks/internal/domain"
)

// DocumentHead is as much of a document as a list shows.
type DocumentHead struct {
	ID string `json:"doc_id"`
	// Title is the document's first line.
	Title     string    `json:"title"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Documents gives a page of the documents whose id or content holds search, in any letter case,
// the latest change first, and how many there are.
func (tx *Tx) Documents(search string, page Page) ([]DocumentHead, int, error) {
	where := &conditions{}
	where.add("project = ?", tx.project)
	if search = domain.Fold(search); search != "" {
		where.add("("+fmt.Sprintf(tx.dialect.contains, "doc_id")+" OR "+fmt.Sprintf(tx.dialect.contains, "content")+")", search, search)
	}
	source := " FROM mcp_task_documents WHERE " + where.String()
	total, err := value[int](tx, "SELECT COUNT(*)"+source, where.args...)
	if err != nil {
		return nil, 0, err
	}
	heads, err := collect(tx, func(d *DocumentHead) []any {
		return []any{&d.ID, tx.timeIn(&d.UpdatedAt), scanner(func(start string) error {
			d.Title = domain.FirstLine(start)
			return nil
		})}
	}, "SELECT doc_id, updated_at, SUBSTR(content, 1, 400)"+source+" ORDER BY updated_at DESC, doc_id LIMIT ? OFFSET ?", where.with(page.Limit, page.Offset)...)
	return heads, total, err
}
