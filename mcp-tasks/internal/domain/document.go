package domain

import (
	"strings"

	"mcp-servers/shared/contracts"
)

// FirstLine gives the start of a document's first line of text, without the marks of a Markdown heading.
func FirstLine(content string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(content, "#- \t\r\n"), "\n")
	return Excerpt(line, 100)
}

// Edit replaces an exact piece of a document.
type Edit struct {
	Old, New string
	All      bool
}

// Matches counts the places that the edit changes. It refuses none, and several unless All is set.
func (e Edit) Matches(d *Document) (int, error) {
	first := strings.Index(d.Content, e.Old)
	switch {
	case e.Old == "":
		return 0, contracts.Errorf(contracts.Invalid,
			"old_string is empty; give the text to replace. To append, repeat the last line in both strings")
	case first < 0:
		return 0, contracts.Errorf(contracts.Invalid,
			"old_string %.80q does not occur in document %q, and nothing was changed. It must match exactly, with "+
				"spaces and line ends; read_doc_contents gives the present text",
			contracts.Private(e.Old), d.ID)
	// Count alone would miss a second match that overlaps the first.
	case !e.All && strings.Contains(d.Content[first+1:], e.Old):
		return 0, contracts.Errorf(contracts.Invalid,
			"old_string %.80q occurs %d times in document %q, and nothing was changed. Add text around it until it "+
				"is unique, or set replace_all",
			contracts.Private(e.Old), max(2, strings.Count(d.Content, e.Old)), d.ID)
	}
	return strings.Count(d.Content, e.Old), nil
}
