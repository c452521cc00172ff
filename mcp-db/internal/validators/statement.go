package validators

import "mcp-servers/mcp-db/internal/domain"

// mention is a name in the place of a table, from one token up to another.
type mention struct {
	tableRead
	first, last int
}

// text returns the whole statement to send, with the places of its tables. Its parameters must be bound.
func (w *walker) text() domain.StatementText {
	text := domain.StatementText{SQL: w.Sent()}
	offset, token := 0, 0 // where in the text the token starts
	for _, m := range w.mentions {
		if m.first < token || !w.isStored(m.tableRead) {
			continue
		}
		length := len(w.Render(m.first, m.last))
		offset += len(w.Render(token, m.last)) - length
		token = m.first
		text.Mentions = append(text.Mentions, domain.Mention{Table: m.Name, Start: offset, End: offset + length})
	}
	return text
}
