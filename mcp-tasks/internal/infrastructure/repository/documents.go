package repository

import (
	"strings"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const (
	documentColumns = "doc_id, content, created_by, created_at, updated_at"
	documents       = "SELECT " + documentColumns + " FROM mcp_task_documents WHERE project = ?"
)

type documentRow struct {
	domain.Document
	DocID                string
	CreatedAt, UpdatedAt dbTime
}

func (tx *Tx) documentOf(r *documentRow) domain.Document {
	r.ID, r.Document.CreatedAt, r.Document.UpdatedAt = r.DocID, tx.timeOf(r.CreatedAt), tx.timeOf(r.UpdatedAt)
	return r.Document
}

// Document finds a document of the project, or says that there is none.
func (tx *Tx) Document(id string) (*domain.Document, error) {
	row, err := selectOne[documentRow](tx, documents+" AND doc_id = ?", tx.project, id)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, contracts.Errorf(contracts.NotFound, "document %.255q not found in project %q; %w", id, tx.project,
			domain.NextStep{ForAgent: "list_documents shows the documents", ForPerson: "the Documents page lists them"})
	}
	return new(tx.documentOf(row)), nil
}

// InsertDocument stores a document whose id is free.
func (tx *Tx) InsertDocument(d *domain.Document) error {
	return tx.send("INSERT INTO mcp_task_documents (project, "+documentColumns+") VALUES (?, ?, ?, ?, ?, ?)",
		tx.project, d.ID, d.Content, d.CreatedBy, tx.stamp(d.CreatedAt), tx.stamp(d.UpdatedAt))
}

// UpdateDocument stores a document's new content, and sets its time of change.
func (tx *Tx) UpdateDocument(document *domain.Document) error {
	document.UpdatedAt = tx.Now()
	return tx.send("UPDATE mcp_task_documents SET content = ?, updated_at = ? WHERE project = ? AND doc_id = ?",
		document.Content, tx.stamp(document.UpdatedAt), tx.project, document.ID)
}

// Documents gives a page of the documents whose id or content holds each word of search, in any letter case,
// the latest change first, and how many there are.
func (tx *Tx) Documents(search string, page domain.Page) ([]domain.DocumentHead, int, error) {
	where := &conditions{}
	where.add("project = ?", tx.project)
	for word := range strings.FieldsSeq(search) {
		tx.addMatch(where, word, "doc_id", "content")
	}
	source := " FROM mcp_task_documents WHERE " + where.String()
	total, err := value[int](tx, "SELECT COUNT(*)"+source, where.args...)
	if err != nil {
		return nil, 0, err
	}
	rows, err := selectAll[documentRow](tx, "SELECT doc_id, updated_at, SUBSTR(content, 1, 400) AS content"+source+
		" ORDER BY updated_at DESC, doc_id LIMIT ? OFFSET ?", where.with(page.Limit, page.Offset)...)
	return convert(rows, func(r *documentRow) domain.DocumentHead {
		return domain.DocumentHead{ID: r.DocID, Title: domain.FirstLine(r.Content), UpdatedAt: tx.timeOf(r.UpdatedAt)}
	}), total, err
}
