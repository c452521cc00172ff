package repository

import (
	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/shared/contracts"
)

const documentColumns = "doc_id, content, created_by, created_at, updated_at"

func (tx *Tx) documentFields(d *domain.Document) []any {
	return []any{&d.ID, &d.Content, &d.CreatedBy, tx.timeIn(&d.CreatedAt), tx.timeIn(&d.UpdatedAt)}
}

// Document finds a document of the project, or says that there is none.
func (tx *Tx) Document(id string) (*domain.Document, error) {
	document, err := first(tx, tx.documentFields, "SELECT "+documentColumns+" FROM mcp_task_documents WHERE project = ? AND doc_id = ?", tx.project, id)
	if err == nil && document == nil {
		err = contracts.Errorf(contracts.NotFound, "document %.255q not found in project %q; %w", id, tx.project, domain.NextStep{
			ForAgent:  "list_documents shows the documents",
			ForPerson: "the Documents page lists them",
		})
	}
	return document, err
}

// InsertDocument stores a document whose id is free.
func (tx *Tx) InsertDocument(document *domain.Document) error {
	return tx.send("INSERT INTO mcp_task_documents (project, "+documentColumns+") VALUES (?, ?, ?, ?, ?, ?)",
		tx.project, document.ID, document.Content, document.CreatedBy, tx.stamp(document.CreatedAt), tx.stamp(document.UpdatedAt))
}

// UpdateDocument stores a document's new content, and sets its time of change.
func (tx *Tx) UpdateDocument(document *domain.Document) error {
	document.UpdatedAt = tx.Now()
	return tx.send("UPDATE mcp_task_documents SET content = ?, updated_at = ? WHERE project = ? AND doc_id = ?",
		document.Content, tx.stamp(document.UpdatedAt), tx.project, document.ID)
}

func (tx *Tx) allDocuments() ([]domain.Document, error) {
	return collect(tx, tx.documentFields, "SELECT "+documentColumns+" FROM mcp_task_documents WHERE project = ? ORDER BY doc_id", tx.project)
}
