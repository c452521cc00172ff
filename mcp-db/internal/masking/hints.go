package masking

import (
	"cmp"
	"regexp"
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
	end := t.token(tokens.last - 1).End
	avoided := t.avoidedIndexes(s)
	for _, index := range avoided {
		t.hints = append(t.hints, hint{end, " IGNORE INDEX (" + domain.QuoteName(index.Name) + ")"})
		if t.optimizerPicksIndex(s) {
			t.misuse(s.strongestIn(index), "used to order rows, if a /*+ hint */ picks its table's index; "+
				"write FORCE INDEX instead")
		}
	}
	switch {
	case avoided != nil, t.Fresh, t.isAny(tokens.last, "USE", "FORCE", "IGNORE"):
	case sc.outer != nil, slices.ContainsFunc(t.Tokens, formsGroups): // a subquery's text can be a column's name
		t.doubtful = true
	default:
		t.hints = append(t.hints, hint{end, tableOnly})
	}
}

func formsGroups(t lexer.Token) bool { return t.Key == "GROUP" || strings.HasPrefix(t.Key, "DISTINCT") }

// avoidedIndexes returns the secondary indexes that would give rows in the order of a secret. It spares one such as
// (user_id, token) if the query names user_id and no other index starts with it, as the table would be scanned.
func (t *tracer) avoidedIndexes(s *source) (avoided []domain.Index) {
	isUsable := func(index domain.Index) bool { return index.Type == "BTREE" && !index.Ignored }
	isSecret := func(part domain.IndexPart) bool {
		return s.strongestIn(domain.Index{Parts: []domain.IndexPart{part}}).mask == domain.Secret
	}
	for _, index := range s.indexes {
		secret := slices.IndexFunc(index.Parts, isSecret)
		if index.Name == "PRIMARY" || !isUsable(index) || secret < 0 {
			continue
		}
		open := index.Parts[:secret]
		replaces := func(other domain.Index) bool {
			return isUsable(other) && !slices.ContainsFunc(other.Parts, isSecret) &&
				slices.Equal(other.Parts[:min(len(open), len(other.Parts))], open)
		}
		if len(open) == 0 || !t.mentions(open[0].Column) || slices.ContainsFunc(s.indexes, replaces) {
			avoided = append(avoided, index)
		}
	}
	return avoided
}

func (t *tracer) mentions(name string) bool {
	return slices.ContainsFunc(t.Tokens, func(token lexer.Token) bool {
		return token.IsName() && strings.EqualFold(t.Name(token), name)
	})
}

var optimizerHint = regexp.MustCompile(`/\*\+[^*]*`)

// optimizerPicksIndex reports whether a comment may choose a table's index. MySQL then disregards IGNORE INDEX.
func (t *tracer) optimizerPicksIndex(s *source) bool {
	plain := func(text string) string { return fold(strings.ReplaceAll(text, "`", "")) }
	return slices.ContainsFunc(optimizerHint.FindAllString(t.Text, -1), func(comment string) bool {
		_, arguments, found := strings.Cut(plain(comment), "INDEX")
		return found && strings.Contains(arguments, plain(s.alias))
	})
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

// withHints returns the text that was traced, with the hints in their places, and those that the server may quote.
func (t *tracer) withHints() (_ string, texts []string) {
	slices.SortFunc(t.hints, func(a, b hint) int { return cmp.Compare(a.offset, b.offset) })
	var sql strings.Builder
	from := 0
	for _, h := range t.hints {
		sql.WriteString(t.Text[from:h.offset])
		sql.WriteString(h.text)
		if from = h.offset; h.text != tableOnly {
			texts = append(texts, h.text)
		}
	}
	sql.WriteString(t.Text[from:])
	return sql.String(), texts
}
