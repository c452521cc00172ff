package masking

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// quoteNoValues lists the server's errors that quote only names, or the caller's own SQL.
var quoteNoValues = []uint16{
	1005, 1025, 1044, 1048, 1049, 1050, 1051, 1052, 1054, 1055, 1060, 1061, 1064, 1067, 1072, 1091, 1093, 1142, 1143,
	1146, 1170, 1176, 1193, 1227, 1232, 1235, 1264, 1265, 1305, 1347, 1364, 1406, 1451, 1452, 1553, 1822, 1826, 1828,
	1829, 1830,
	1832, 1833, 3730, 3780, 3819, 3822,
}

// WithoutValues returns the message of a server's error without the values that it may quote.
func WithoutValues(number uint16, message string) string {
	const unknownError, noPartition, signalled = 1105, 1526, 1644
	first, last := strings.IndexAny(message, `'"`), len(message)
	switch {
	case number == unknownError, number == noPartition, number == signalled:
		return "the message is withheld, as it may hold a masked value"
	case first < 0, slices.Contains(quoteNoValues, number):
		return message
	}
	if _, place, found := placeOf(message); found && place > first {
		last = place
	}
	return message[:first] + Marker + message[last:]
}

// placeOf finds the end of a message that says for which key or column its value was, and returns that name.
func placeOf(message string) (name string, at int, found bool) {
	at = max(strings.LastIndex(message, "' for key "), strings.LastIndex(message, "' for column "))
	if at < 0 {
		return "", 0, false
	}
	name, _, _ = strings.Cut(message[at+1:], " at row ")
	name = strings.TrimRight(name, "'`")
	return name[strings.LastIndexAny(name, ".'`")+1:], at + 1, true
}

// Redactor returns WithoutValues for the errors of statements on these tables, unless none of them has a masked column.
// A message keeps its value if it names a key or column that is not masked, unless values may have moved there.
func (c Checker) Redactor(tables []domain.Name, moved bool) func(number uint16, message string) string {
	t := &trace{Checker: c}
	for _, name := range tables {
		t.stored(name)
	}
	return func(number uint16, message string) string {
		if t.err == nil && (len(t.masked) == 0 || !moved && t.isOpenPlace(message)) {
			return message
		}
		return WithoutValues(number, message)
	}
}

// isOpenPlace reports whether a message names a key or column that the tables have, and have only without masks.
func (t *trace) isOpenPlace(message string) (open bool) {
	place, _, found := placeOf(message)
	for name, r := range t.relations {
		for _, columns := range r.columnsOf(place) {
			isMasked := func(column string) bool { return t.table(name).column(column).mask != domain.Unmasked }
			if open = found; slices.ContainsFunc(columns, isMasked) {
				return false
			}
		}
	}
	return open
}

// columnsOf returns the columns of each index and column that has a name.
func (r *relation) columnsOf(name string) (lists [][]string) {
	for _, c := range r.columns {
		if strings.EqualFold(c.name, name) {
			lists = append(lists, []string{c.name})
		}
	}
	for _, index := range r.indexes {
		if !strings.EqualFold(index.Name, name) {
			continue
		}
		var columns []string
		for _, part := range index.Parts {
			if columns = append(columns, part.Column); part.Column == "" { // an expression, of any column
				columns = append(columns, r.strongest().name)
			}
		}
		lists = append(lists, columns)
	}
	return lists
}
