package service

import (
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"mcp-servers/mcp-tasks/internal/domain"
	"mcp-servers/mcp-tasks/internal/infrastructure/repository"
	"mcp-servers/mcp-tasks/internal/validators"
	"mcp-servers/shared/contracts"
)

// Document gives a whole document.
func (s *Service) Document(ctx context.Context, id string) (*domain.Document, error) {
	return read(ctx, s, func(tx *repository.Tx) (*domain.Document, error) { return tx.Document(strings.TrimSpace(id)) })
}

// Documents gives a page of the documents whose id or content holds search, the latest change first, and how many
// there are. It makes no embedded store, because clients list resources at every start, in any folder.
func (s *Service) Documents(
	ctx context.Context, search string, page domain.Page,
) (heads []domain.DocumentHead, total int, err error) {
	if err := validators.Criteria(search, "", ""); err != nil {
		return nil, 0, err
	}
	if !s.HasStore() {
		return []domain.DocumentHead{}, 0, nil
	}
	err = s.store.Read(ctx, func(tx *repository.Tx) (err error) {
		heads, total, err = tx.Documents(search, page)
		return err
	})
	return heads, total, err
}

// CreateDocument stores a document under an id that is free.
func (s *Service) CreateDocument(ctx context.Context, by Actor, id, content string) (*domain.Document, error) {
	document := &domain.Document{ID: strings.TrimSpace(id), Content: content}
	if err := validators.Document(document); err != nil {
		return nil, err
	}
	return document, s.write(ctx, by, func(c *change) error {
		if _, err := c.tx.Document(document.ID); contracts.CodeOf(err) != contracts.NotFound {
			return cmp.Or(err, contracts.Errorf(contracts.Conflict,
				"document %q exists already; change it with edit_document, or choose another doc_id", document.ID))
		}
		document.CreatedAt, document.UpdatedAt = c.tx.Now(), c.tx.Now()
		document.CreatedBy, _ = c.author()
		return cmp.Or(c.tx.InsertDocument(document), c.log(0, "Created document %q", document.ID))
	})
}

// EditDocument gives the number of places that it changed. It reads under the project's write lock,
// so an edit applies to the outcome of every earlier one.
func (s *Service) EditDocument(ctx context.Context, by Actor, id string, edit domain.Edit) (int, error) {
	return written(ctx, s, by, func(c *change) (int, error) {
		document, err := c.tx.Document(strings.TrimSpace(id))
		if err != nil {
			return 0, err
		}
		matches, err := edit.Matches(document)
		if err = cmp.Or(err, validators.Text("new_string", edit.New, validators.MaxLongText)); err != nil {
			return 0, err
		}
		// The length is worked out first, since many long replacements would not fit in memory.
		growth := utf8.RuneCountInString(edit.New) - utf8.RuneCountInString(edit.Old)
		if length := utf8.RuneCountInString(document.Content) + matches*growth; length > validators.MaxLongText {
			return 0, contracts.Errorf(contracts.Invalid,
				"document %q would have %d characters and the limit is %d; go on in another with create_document",
				document.ID, length, validators.MaxLongText)
		}
		document.Content = strings.ReplaceAll(document.Content, edit.Old, edit.New)
		if err := c.tx.UpdateDocument(document); err != nil {
			return 0, err
		}
		replaced := []domain.ReplacedText{{Field: "content", Text: edit.Old, DocID: document.ID}}
		return matches, c.logEdit(0, replaced, "Edited document %q", document.ID)
	})
}
