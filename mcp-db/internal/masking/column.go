package masking

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"mcp-servers/mcp-db/internal/domain"
)

// family is a class of types whose values are compared without being converted.
type family uint8

const (
	computed family = iota // the result of an expression, whatever its type
	text                   // and bytes
	number
	temporal
	anyFamily // NULL, a string, which the server converts to the other side's type, or a column that isn't known yet
)

func familyOf(kind domain.Kind) family {
	switch kind {
	case domain.Text, domain.Binary, domain.JSON, domain.Enum, domain.Set:
		return text
	case domain.Date, domain.DateTime, domain.Time:
		return temporal
	}
	return number
}

// column is a column of a table, or of a query's result.
type column struct {
	name   string // empty if the server makes one up
	origin string // the masked table.column that its values come from
	mask   domain.Mask
	family family
	place  *place // of a masked column whose values come from one table

	invisible bool // left out of *
	null      bool // the literal NULL
	// from is the table of the query that it is read from, and field its name there.
	from  *source
	field string
}

// answersTo reports whether the server could take a name for the column's. In wide
// tables it finds columns by a hash that ignores accents, so a masked one must too.
func (c column) answersTo(name string) bool {
	return strings.EqualFold(c.name, name) ||
		c.mask != domain.Unmasked && (!isPlain(name) || !isPlain(c.name)) && fold(c.name) == fold(name)
}

func isPlain(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf || r == ' ' })
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsMark(r):
			return -1
		case r == 'ß':
			return 'S'
		}
		return unicode.ToUpper(unicode.ToLower(r))
	}, norm.NFD.String(strings.TrimSpace(name)))
}

// stronger returns the column with the greater mask, or the first.
func stronger(a, b column) column {
	if b.mask > a.mask {
		return b
	}
	return a
}

// relation is the columns of a table or of a query's result.
type relation struct {
	columns []column
	key     []string // the columns that identify a row of a stored table
	indexes []domain.Index
	base    bool // it is a stored table, and no view
	// unknown, if set, gives a column that is not listed, of a relation that is not fully known.
	unknown func(name string) column
	// unordered says that the places of the columns are not known, as after * over a join with USING.
	unordered bool
	starred   bool // some come from a *, so a change to a table changes them
}

// strongest returns the first column with the greatest mask.
func (r *relation) strongest() (found column) {
	for _, c := range r.columns {
		found = stronger(found, c)
	}
	return found
}

// byPlace is called before a relation's columns are matched by their places. It returns false if they can't be.
func (t *trace) byPlace(r *relation) bool {
	t.doubtful = t.doubtful || r.starred
	if r.unordered {
		t.misuse(r.strongest(), "part of a * whose columns can't be told by their places; list the columns")
	}
	return !r.unordered
}

// renamed gives a relation's columns other names, by their places.
func (t *trace) renamed(r *relation, names []string) *relation {
	known := t.byPlace(r) && len(names) == len(r.columns)
	result := &relation{columns: make([]column, len(names))}
	for i, name := range names {
		if result.columns[i] = r.strongest(); known {
			result.columns[i] = r.columns[i]
		}
		result.columns[i].name = name
	}
	t.note(result.columns...)
	return result
}

// note remembers the names of masked columns.
func (t *trace) note(columns ...column) {
	for _, c := range columns {
		if c.mask != domain.Unmasked &&
			!slices.ContainsFunc(t.masked, func(m column) bool { return m.name == c.name }) {
			t.masked = append(t.masked, c)
		}
	}
}
