package journal

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

func (e *entry) moves() bool { return e.oldKey != "" && e.newKey != "" && e.oldKey != e.newKey }

// groupAlike gathers the rows that one statement can restore. Those whose key moves stay together, and in order.
func groupAlike(entries []*entry) (groups [][]*entry) {
	type kind struct {
		restores          string
		returning, moving bool
	}
	places := map[kind]int{}
	for _, e := range entries {
		k := kind{restores: e.restores, returning: e.newKey == ""}
		if e.moves() {
			k = kind{moving: true}
		}
		at, known := places[k]
		if !known {
			at, places[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	return groups
}

// size is about half the bytes that a row takes in a statement. A large value counts in full,
// as the server holds each one that a statement names until its end.
func (u *setUndo) size(e *entry) int {
	const perValue, perStatement = 6, 150
	bytes := len(e.place())
	if e.moves() {
		bytes += perStatement
	}
	for i, cell := range e.old {
		if !u.writes(e, i) {
			continue
		}
		if bytes += cell.Length + perValue; e.newKey != "" {
			bytes += len(e.newKey)
		}
	}
	return bytes
}

// statements restore rows that are alike. They are empty if there is nothing to write.
func (u *setUndo) statements(entries []*entry) string {
	first := entries[0]
	keys := changes.ImagesOf(entries, (*entry).place)
	if first.oldKey == "" {
		return "DELETE FROM " + u.table.Quoted() + " WHERE " + u.span.Any(u.Key, keys) + changes.ForceRange(len(keys))
	}
	if first.moves() && len(entries) > 1 {
		return strings.Join(changes.BatchOf(entries, func(e *entry) string { return u.statements([]*entry{e}) }), ";")
	}
	var fields []int
	for i := range u.Fields {
		if u.writes(first, i) {
			fields = append(fields, i)
		}
	}
	names := changes.BatchOf(fields, func(i int) string { return u.Fields[i].Name })
	if first.newKey == "" {
		tuples := changes.BatchOf(entries, func(e *entry) string {
			return strings.Join(changes.BatchOf(fields, func(i int) string { return u.Fields[i].Literal(e.old[i]) }),
				",")
		})
		slices.Reverse(tuples) // the server adds rows faster in the order of their key
		return "INSERT INTO " + u.table.Quoted() + " (" + domain.QuoteAll(names) + ") VALUES (" +
			strings.Join(tuples, "),(") + ")"
	}
	if len(fields) == 0 {
		return ""
	}
	terms := changes.BatchOf(fields, func(i int) string {
		cells := make([]changes.Cell, len(entries))
		for j, e := range entries {
			cells[j] = e.old[i]
		}
		return u.Fields[i].Quoted() + "=" + u.Key.ChooseValue(keys, u.Fields[i], cells)
	})
	for i := range u.table.Columns { // left out, these would take the present time
		if c := &u.table.Columns[i]; c.OnUpdate() && !domain.HasName(names, c.Name) {
			terms = append(terms, domain.QuoteName(c.Name)+"="+domain.QuoteName(c.Name))
		}
	}
	return "UPDATE " + u.table.By(u.Key) + " SET " + strings.Join(terms, ",") + " WHERE " + u.span.Any(u.Key, keys)
}
