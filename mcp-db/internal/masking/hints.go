package masking

import (
	"cmp"
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// tableOnly is an index hint that changes nothing in a query that forms no groups. The server refuses any index hint
// on a view. So a read with it fails if a view has taken the place of the table, and that costs no round trip.
const tableOnly = " USE INDEX FOR GROUP BY ()"

// hint is text to put into a read.
type hint struct {
	offset int
	text   string
}

// addHints gives a stored table, which has these tokens in a FROM clause, the hints that keep it as it was traced.
// Without tableOnly, the verdict is in doubt.
func (t *tracer) addHints(s *source, tokens span, sc *scope) {
	if !t.takesHints || !s.base || t.key(tokens.first-1) == "TABLE" {
		t.doubtful = true
		return
	}
	text := ""
	// Rows that are read through an index come in its order, which must not be that of a secret.
	if names := s.secretIndexes(); names != nil {
		text = " IGNORE INDEX (" + domain.QuoteAll(names) + ")"
	}
	switch {
	case text != "", t.Fresh, t.isAny(tokens.last, "USE", "FORCE", "IGNORE"):
	case sc.outer != nil, slices.ContainsFunc(t.Tokens, formsGroups): // a subquery's text can be a column's name
		t.doubtful = true
	default:
		text = tableOnly
	}
	if text != "" {
		t.hints = append(t.hints, hint{t.token(tokens.last - 1).End, text})
	}
}

func formsGroups(t lexer.Token) bool { return t.Key == "GROUP" || strings.HasPrefix(t.Key, "DISTINCT") }

// secretIndexes names the secondary indexes that hold a secret.
func (s *source) secretIndexes() (names []string) {
	for _, index := range s.indexes {
		if index.Name != "PRIMARY" && index.Type == "BTREE" && !index.Ignored &&
			s.strongestIn(index).mask == domain.Secret {
			names = append(names, index.Name)
		}
	}
	return names
}

// checkHint refuses a caller's hint that names an index of a secret.
func (t *trace) checkHint(s *source, names []string) {
	for _, index := range s.indexes {
		// MySQL also takes the start of an index's name.
		named := func(name string) bool { return strings.HasPrefix(fold(index.Name), fold(name)) }
		c := s.strongestIn(index)
		if c.mask == domain.Secret && index.Name != "PRIMARY" && slices.ContainsFunc(names, named) {
			t.misuse(c, "used to order rows, by a hint for its index")
		}
	}
}

// strongestIn returns the most strongly masked column of an index. A part that is an expression may hold any.
func (r *relation) strongestIn(index domain.Index) (found column) {
	for _, part := range index.Parts {
		for _, c := range r.columns {
			if c.mask > found.mask && (c.name == part.Column || part.Column == "") {
				found = c
			}
		}
	}
	return found
}

// withHints returns the text that was traced, with the hints in their places.
func (t *tracer) withHints() (_ string, texts []string) {
	slices.SortFunc(t.hints, func(a, b hint) int { return cmp.Compare(a.offset, b.offset) })
	var sql strings.Builder
	from := 0
	for _, h := range t.hints {
		sql.WriteString(t.Text[from:h.offset])
		sql.WriteString(h.text)
		from, texts = h.offset, append(texts, h.text)
	}
	sql.WriteString(t.Text[from:])
	return sql.String(), texts
}
