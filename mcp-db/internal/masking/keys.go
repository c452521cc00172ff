package masking

import (
	"cmp"
	"slices"

	"mcp-servers/mcp-db/internal/config"
	"mcp-servers/mcp-db/internal/domain"
	"mcp-servers/mcp-db/internal/lexer"
)

// place is the column of a table that stores masked values. The table's keys and constraints compare those values
// with others, and a caller who may write can supply the others.
type place struct {
	domain.Description
	column *domain.Column
}

// keying is how much a table's keys can tell of a column's values. Each level tells more than the one before.
type keying uint8

const (
	unkeyed  keying = iota
	indexed         // their order, to a query that uses the index
	matched         // whether one equals a given value, by a unique or foreign key
	rowKey          // their order, to any query
	prefixed        // the same of their first characters
)

func (p *place) keying() (level keying) {
	if p == nil {
		return unkeyed
	}
	for _, index := range p.Table.Indexes {
		for _, part := range index.Parts {
			switch {
			case part.Column != p.column.Name:
			case part.Prefix > 0:
				return prefixed
			case slices.Contains(p.Table.Key(), p.column):
				level = rowKey
			case index.Unique, len(p.parents()) > 0:
				level = max(level, matched)
			default:
				level = max(level, indexed)
			}
		}
	}
	return level
}

// isUnique reports whether a unique key holds the column, or something that may be computed from it.
func (p *place) isUnique() bool {
	holds := func(part domain.IndexPart) bool {
		c := p.Table.Column(part.Column)
		return c == nil || c == p.column || c.Generated()
	}
	return slices.ContainsFunc(p.Table.Indexes, func(index domain.Index) bool {
		return index.Unique && slices.ContainsFunc(index.Parts, holds)
	})
}

// parent is a column that a foreign key refers to.
type parent struct {
	table  domain.Name
	column string
}

func (p *place) parents() (parents []parent) {
	for _, key := range p.Table.ForeignKeys {
		if i := slices.Index(key.Columns, p.column.Name); i >= 0 {
			parents = append(parents, parent{key.Parent, key.ParentColumns[i]})
		}
	}
	return parents
}

// parentMask is the strongest mask among the columns that a column refers to.
func (t *trace) parentMask(p *place) (mask domain.Mask) {
	for _, parent := range p.parents() {
		mask = max(mask, t.maskOf(parent, p.column.Type.Kind.HoldsText()))
	}
	return mask
}

// maskOf describes a parent's table only if the names leave its mask open.
func (t *trace) maskOf(p parent, holdsText bool) domain.Mask {
	if holdsText && config.IsSessionColumn(p.table.Name, p.column) {
		if d, _ := t.Catalog.Describe(p.table, t.Fresh); d.Table != nil && d.Table.Column(p.column) != nil {
			return t.Policy.MaskIn(d.Table, *d.Table.Column(p.column))
		}
	}
	return t.Policy.MaskOf(p.table, p.column, holdsText)
}

// checkGuess notes a value for a secret column that its keys would compare with the stored secrets.
//
// A plain write into a unique key is let through, as tokens are set that way. It fails on a duplicate, which tells that
// some row has that very value. Forms that go on after a duplicate would tell which row, and of many guesses at once.
func (t *trace) checkGuess(target, value column) {
	if target.mask != domain.Secret || target.place == nil {
		return
	}
	if t.verdict.SetsSecret = true; value.null {
		return
	}
	isUnique := target.place.isUnique()
	t.verdict.SetsUniqueSecret = t.verdict.SetsUniqueSecret || isUnique
	switch {
	case isUnique && t.survivesDuplicates:
		t.expose(target, "compared with the given values by its unique key, under IGNORE, REPLACE or "+
			"ON DUPLICATE KEY UPDATE (a plain INSERT or UPDATE can set it)")
	case value.mask != domain.Secret && t.parentMask(target.place) == domain.Secret:
		t.expose(target, "compared with the given values by its foreign key")
	}
}

// checkCopy notes a masked value that goes where the server would cut it, or test it more than where it comes from.
func (t *trace) checkCopy(target, value column) {
	to, from := target.place, value.place
	if to == nil || to == from {
		return
	}
	told := from.keying()
	if value.mask == domain.Personal { // which anyone may test for equality
		told = max(told, matched)
	}
	sameType := from != nil && from.column.Type.Declared == to.column.Type.Declared
	isText := value.family == text && to.column.Type.Kind.HoldsText()
	into := "copied into " + domain.QuoteName(target.name)
	switch {
	case config.IsSessionColumn(to.Table.Name, target.name): // whose mask depends on the table's other columns
		t.expose(value, into+", which is not masked alike")
	case !sameType && (t.ignoresErrors || !isText):
		t.expose(value, into+", whose type may keep only a part of it")
	case to.keying() > min(told, rowKey), t.computesWith(target):
		t.expose(value, into+", which a key or an expression of that table tests")
	}
}

// computesWith reports whether a CHECK, a generated column, a default or the partitioning uses a stored column.
func (t *trace) computesWith(c column) bool {
	tr, all, _ := t.readDefinition(c.place.Table.Database, c.place.Definition)
	tr.definition(all, &scope{sources: []*source{{relation: &relation{columns: []column{c}}}}})
	return len(tr.misuses) > 0
}

// newKeys checks the keys that DDL adds, for the masked columns of a scope and for those that they refer to.
func (t *tracer) newKeys(s span, sc *scope) {
	for _, clause := range t.split(s) {
		has := func(keys ...string) bool {
			return t.find(clause, func(i int) bool { return t.isAny(i, keys...) }) < clause.last
		}
		switch {
		case has("DROP", "RENAME", "VISIBLE", "IGNORED"):
		case has("KEY", "INDEX", "UNIQUE", "REFERENCES"):
			t.newKey(clause, sc, has("UNIQUE", "PRIMARY"))
		case has("("):
			t.newKeys(t.inside(t.find(clause, func(i int) bool { return t.key(i) == "(" })), sc)
		}
	}
}

func (t *tracer) newKey(clause span, sc *scope, unique bool) {
	for i := clause.first; i < clause.last; i++ {
		if t.key(i-1) == "REFERENCES" {
			parent, _ := t.objectName(i)
			sc = &scope{sources: []*source{{relation: t.stored(parent)}}}
		}
		// Before ON or any other bracket stands the name of a key or a table.
		isPrefix := t.key(i+1) == "(" && t.token(i+2).Kind == lexer.Number
		if !t.isName(i) || t.isAny(i-1, "TABLE", "CONSTRAINT", "AFTER") || t.isAny(i+1, "(", "ON") && !isPrefix {
			continue
		}
		for _, s := range sc.sources {
			s.find(t.name(i), func(c column) {
				if (c.mask == domain.Secret || c.mask == domain.Personal && unique && isPrefix) && t.holdsValues(c) {
					t.misuse(c, "compared with other values by a new key")
				}
			})
		}
	}
}

// holdsValues is false for an empty column, such as the one that a migration adds just before its index.
func (t *trace) holdsValues(c column) bool {
	if c.place == nil || t.Moved {
		return true
	}
	holds, err := t.Catalog.HoldsValues(c.place.Table.ID(), c.place.column.Name)
	t.err = cmp.Or(t.err, err)
	return holds
}
