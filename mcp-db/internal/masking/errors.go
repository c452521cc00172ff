package masking

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// quoteNoValues lists the server's errors that quote only names, or the caller's own SQL.
var quoteNoValues = []uint16{
	1005, 1025, 1044, 1048, 1049, 1050, 1051, 1052, 1054, 1055, 1060, 1061, 1064, 1067, 1072, 1091, 1093, 1142, 1143,
	1146, 1170, 1176, 1227, 1235, 1264, 1265, 1305, 1347, 1364, 1406, 1451, 1452, 1553, 1822, 1826, 1828, 1829, 1830,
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

// MayQuote reports whether the message of a server's error, from a statement on these tables, could quote a masked value.
func (c Checker) MayQuote(message string, tables []domain.Name) bool {
	name, _, hasPlace := placeOf(message)
	masked, placed := false, false
	for _, table := range tables {
		masks, err := c.Table(table)
		if err != nil {
			return true
		}
		masked = masked || masks.HasMasks()
		for _, columns := range masks.relation.columnsOf(name) {
			if slices.ContainsFunc(columns, func(column string) bool { return masks.Mask(column) != domain.Unmasked }) {
				return true
			}
			placed = hasPlace
		}
	}
	return masked && !placed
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
