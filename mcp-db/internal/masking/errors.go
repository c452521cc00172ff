package masking

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcp-servers/mcp-db/internal/domain"
)

// quoteOwnSQL lists the server's errors that quote only the caller's own SQL or account.
var quoteOwnSQL = []uint16{1044, 1052, 1054, 1064, 1067, 1091, 1142, 1143, 1227, 1235}

// quotedNames matches the start of a message for as long as all that it quotes are names, by the word before each.
var quotedNames = sync.OnceValue(func() *regexp.Regexp {
	const nouns = "variable|table|view|database|column|field|key|index|constraint|function|trigger|partition|" +
		"engine|collation|character set"
	return regexp.MustCompile(`^(?i:\b(?:` + nouns + `):?(?: name)? '[^']*'|n't |[^'"])*`)
})

// WithoutValues returns the message of a server's error without the values that it may quote. A value may hold quotes
// itself, so all that follows its start goes too, up to the key or column that it was for.
func WithoutValues(number uint16, message string) string {
	const unknownError, noPartition, signalled = 1105, 1526, 1644
	first, last := len(quotedNames().FindString(message)), len(message)
	switch {
	case number == unknownError, number == noPartition, number == signalled:
		return "the message is withheld, as it may hold a masked value"
	case first == last, slices.Contains(quoteOwnSQL, number):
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
func (t *trace) isOpenPlace(message string) bool {
	name, _, found := placeOf(message)
	var named []column
	for _, r := range t.relations {
		(&source{relation: r}).find(name, func(c column) { named = append(named, c) })
		for _, index := range r.indexes {
			if strings.EqualFold(index.Name, name) {
				named = append(named, r.strongestIn(index))
			}
		}
	}
	return found && named != nil && (&relation{columns: named}).strongest().mask == domain.Unmasked
}
