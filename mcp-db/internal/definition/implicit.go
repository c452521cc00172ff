package definition

import (
	"slices"
	"strings"

	"mcp-servers/mcp-db/internal/domain"
)

// An index is implicit if the server made it for a foreign key. It is printed like any other, but the server drops it
// as soon as another index can do its job. Only adding a foreign key makes one.

// KeyServedBy returns the foreign key for which the server could have made an index: it has that key's columns, and
// is named after the key or its first column.
func (t *Table) KeyServedBy(name string) (ForeignKey, bool) {
	index, found := find(t.Indexes, name)
	i := slices.IndexFunc(t.ForeignKeys, func(key ForeignKey) bool {
		return found && index.plain() && slices.Equal(key.Columns, index.Columns) &&
			(name == key.Name || name == key.Columns[0])
	})
	if i < 0 {
		return ForeignKey{}, false
	}
	return t.ForeignKeys[i], true
}

// MakeImplicit returns the clauses of two ALTER TABLEs, which make indexes implicit again that were so in an earlier
// definition. They add nameless twins of the foreign keys, so that each key holds throughout; see WithoutTwins.
func MakeImplicit(now, before *Table, names []string) (first, second string) {
	var freeing, adding []string
	plain := slices.DeleteFunc(slices.Clone(now.Indexes), func(i Index) bool { return !i.plain() })
	for _, index := range plain { // all are declared again, to keep their order
		key, serves := before.KeyServedBy(index.Name)
		switch {
		case !serves || !slices.Contains(names, index.Name) || !slices.Equal(index.Columns, key.Columns) ||
			!slices.ContainsFunc(now.ForeignKeys, key.isTwin):
			adding = append(adding, "ADD "+index.SQL)
		case index.Name != key.Name:
			adding = append(adding, "ADD "+key.rule())
		default:
			adding = append(adding, "ADD "+key.SQL())
			if _, taken := find(now.ForeignKeys, key.Name); taken {
				freeing = append(freeing, "DROP FOREIGN KEY "+domain.QuoteName(key.Name), "ADD "+key.rule())
			}
		}
	}
	return strings.Join(freeing, ", "), strings.Join(append(replaceIndexes(plain, nil), adding...), ", ")
}

// WithoutTwins is the definition without the new foreign keys that only repeat one of an earlier definition.
func (t *Table) WithoutTwins(before *Table) *Table {
	added := Missing(t.ForeignKeys, before.ForeignKeys)
	originals := Missing(t.ForeignKeys, added)
	t = t.Clone()
	t.ForeignKeys = append(originals, slices.DeleteFunc(added, func(key ForeignKey) bool {
		return slices.ContainsFunc(originals, key.isTwin)
	})...)
	return t
}

func (k ForeignKey) isTwin(other ForeignKey) bool { return k.rule() == other.rule() }
